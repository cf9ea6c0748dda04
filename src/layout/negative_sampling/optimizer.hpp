#pragma once

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/negative_sampling/force_law.hpp"

namespace mf {

// The numbers of positive and of negative samples are multiples of four.
struct Sampling {
  Index n_positives;  // the neighbours that attract a point in one epoch
  Index n_rounds;     // the epochs after which the same positive samples return
  Index n_negatives;  // the random points that repel a point in one epoch
  std::uint64_t seed;
};

// Moves each point by its mean attraction to neighbours drawn by their weights in `graph`, plus
// repulsion[i] times its mean repulsion from points drawn uniformly from `candidates`.
class NegativeSampling {
 public:
  // `order` is a locality order of the points. `candidates` should follow it.
  NegativeSampling(SparseRows<float> graph, ConstSpan<std::int32_t> order,
                   ConstSpan<std::int32_t> candidates, ConstSpan<float> repulsion,
                   ConstMatrix<float> initial, ForceLaw law, Sampling sampling);

  // One epoch for each step length.
  void run(ConstSpan<float> steps);

  void read(Matrix<float> layout) const;

 private:
  template <int kAxes>
  class Slice;

  void draw_positives(SparseRows<float> graph, ConstSpan<std::int32_t> order);
  void draw_for_point(SparseRows<float> graph, ConstSpan<std::int32_t> order, Index rank,
                      Span<std::int32_t> draws) const;
  std::int32_t* positives_of(Index round, Index slice);
  void draw_pool();
  template <int kAxes>
  void run_epoch(float step);

  ForceLaw law_;
  Sampling sampling_;
  Index n_axes_, stride_, n_slices_, pool_choices_, epoch_ = 0;
  Buffer<std::int32_t> ranks_, positives_, candidates_;
  Buffer<float> repulsion_, positions_, next_positions_, moments_, pool_;
};

}  // namespace mf
