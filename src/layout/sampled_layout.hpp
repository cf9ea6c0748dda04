#pragma once

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/force_law.hpp"

namespace mf {

// The numbers of links and of repellers are multiples of four.
struct Sampling {
  Index n_links;      // the neighbours that pull a point in one epoch
  Index n_rounds;     // the epochs after which the same neighbours pull again
  Index n_repellers;  // the random points that push a point in one epoch
  std::uint64_t seed;
};

// Moves each point by its mean attraction to neighbours drawn by their weights in `graph`, plus
// repulsion[i] times its mean repulsion from points drawn evenly from `repellers`.
class SampledLayout {
 public:
  // `order` lists the points so that neighbours are close. `repellers` should follow it.
  SampledLayout(SparseRows<float> graph, ConstSpan<std::int32_t> order,
                ConstSpan<std::int32_t> repellers, ConstSpan<float> repulsion,
                ConstMatrix<float> start, ForceLaw law, Sampling sampling);

  // One epoch for each step length.
  void run(ConstSpan<float> steps);

  void read(Matrix<float> layout) const;

 private:
  template <int kAxes>
  class Slice;

  void draw_links(SparseRows<float> graph, ConstSpan<std::int32_t> order);
  void draw_for_point(SparseRows<float> graph, ConstSpan<std::int32_t> order, Index place,
                      Span<std::int32_t> draws) const;
  std::int32_t* links_of(Index round, Index slice);
  void draw_pool();
  template <int kAxes>
  void run_epoch(float step);

  ForceLaw law_;
  Sampling sampling_;
  Index n_axes_, stride_, n_slices_, pool_choices_, epoch_ = 0;
  Buffer<std::int32_t> places_, links_, repellers_;
  Buffer<float> repulsion_, positions_, next_positions_, moments_, pool_;
};

}  // namespace mf
