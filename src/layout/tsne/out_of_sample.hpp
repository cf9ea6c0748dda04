// Out-of-sample extension of SNE and t-SNE: new points are optimised against a fixed map.
#pragma once

#include <optional>

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/tsne/barnes_hut.hpp"

namespace mf::tsne {

class OutOfSample {
 public:
  // A power of 0 stands for the Gaussian kernel. The layout is copied.
  OutOfSample(ConstMatrix<float> layout, float power);

  // Moves each new point to a minimum of its own row's divergence, where weights[i] says how
  // much it resembles the points neighbors[i], nearest first. Threads may call this at once.
  void place(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
             Matrix<float> placed) const;

 private:
  Index dimension_;
  float power_;
  Buffer<float> layout_;
  // The map repels through a tree where one applies, and otherwise point by point.
  std::optional<Tree> tree_;
  Buffer<float> all_points_;
};

}  // namespace mf::tsne
