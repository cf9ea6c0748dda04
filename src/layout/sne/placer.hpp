// Puts new points on a finished map.
#pragma once

#include <optional>

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/sne/tree.hpp"

namespace mf::sne {

class Placer {
 public:
  // A power of 0 stands for the Gaussian kernel. The layout is copied.
  Placer(ConstMatrix<float> layout, float power);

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

}  // namespace mf::sne
