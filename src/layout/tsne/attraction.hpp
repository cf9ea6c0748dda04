// The attractive term of the gradient of SNE and t-SNE, from a symmetric sparse affinity.
#pragma once

#include <vector>

#include "base/array.hpp"
#include "base/buffer.hpp"

namespace mf::tsne {

enum class MapKernel { kGaussian, kStudent };

class Attraction {
 public:
  // There are under 2^28 points. Weights lie in [0, 1]. An edge below `min_weight` is either
  // dropped or raised to that weight, with the odds that keep its expected attraction, and alike in
  // both directions. Row p of a layout, and of all results, is the point order[p] of the affinity.
  Attraction(SparseRows<float> affinity, ConstSpan<std::int32_t> order, float min_weight);

  Index n_blocks() const { return divide_up(std::ssize(points_), kBlockPoints); }

  // For the points of one block: preconditioner[i] = sum of k_ij, and attraction[i] = sum of
  // k_ij (y_i - y_j), where k_ij is the weight, over 1 + |y_i - y_j|^2 for Student's kernel.
  void attract_block(Index block, MapKernel kernel, ConstMatrix<float> layout,
                     Matrix<float> attraction, Span<float> preconditioner) const;

 private:
  static constexpr Index kBlockPoints = 256;

  template <int D, MapKernel kKernel>
  void attract_slices(Index block, ConstMatrix<float> layout, Matrix<float> attraction,
                      Span<float> preconditioner) const;

  int index_bits_;
  Buffer<std::int32_t> points_;
  std::vector<Index> slice_offsets_;
  Buffer<std::uint32_t> edges_;
  Buffer<std::uint8_t> extras_;
};

// The sum over the edges of weight * log(weight * (1 + |y_i - y_j|^2)^power).
double edge_divergence(SparseRows<float> affinity, ConstMatrix<float> layout, float power);

}  // namespace mf::tsne
