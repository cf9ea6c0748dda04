// The pull of a symmetric sparse affinity on each point.
#pragma once

#include <vector>

#include "base/array.hpp"
#include "base/buffer.hpp"

namespace mf::sne {

enum class Spring { kLinear, kSoftening };

class Attraction {
 public:
  // Weights lie in [0, 1]. An edge lighter than `lightest` is either dropped or raised to that
  // weight, with the odds that keep its expected pull, and alike in both directions.
  // Row p of a layout, and of all results, is the point order[p] of the affinity.
  Attraction(SparseRows<float> affinity, ConstSpan<std::int32_t> order, float lightest);

  Index n_blocks() const { return divide_up(std::ssize(points_), kBlockPoints); }

  // For the points of one block: stiffness[i] = sum of k_ij, and pull[i] = sum of
  // k_ij (y_i - y_j), where k_ij is the weight, over 1 + |y_i - y_j|^2 if the spring softens.
  void pull_block(Index block, Spring spring, ConstMatrix<float> layout, Matrix<float> pull,
                  Span<float> stiffness) const;

 private:
  static constexpr Index kBlockPoints = 256;

  template <int D, Spring kSpring>
  void pull_slices(Index block, ConstMatrix<float> layout, Matrix<float> pull,
                   Span<float> stiffness) const;

  int index_bits_;
  Buffer<std::int32_t> points_;
  std::vector<Index> slice_offsets_;
  Buffer<std::uint32_t> edges_;
};

// The sum over the edges of weight * log(weight * (1 + |y_i - y_j|^2)^power).
double edge_divergence(SparseRows<float> affinity, ConstMatrix<float> layout, float power);

}  // namespace mf::sne
