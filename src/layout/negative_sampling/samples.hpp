// The partners that a term of the objective gives to each point in an epoch.
#pragma once

#include "base/array.hpp"
#include "base/buffer.hpp"

namespace mf {

// Where the optimiser keeps each point. Free points come first, in slices of one to a SIMD lane.
// Pinned points follow the last slice.
struct Slots {
  // `order` is a locality order of the points, whose first `n_free` may move.
  Slots(ConstSpan<std::int32_t> order, Index n_free);

  Index n_slices, n_slots;
  Buffer<std::int32_t> free_points, slot_of_point;
};

// Positive samples: neighbours drawn by their weights. They are drawn once, for a few rounds that
// then repeat. Every point has the same number, so the lanes never diverge and no weights are kept.
class EdgeSamples {
 public:
  EdgeSamples(SparseRows<float> graph, const Slots& slots, Index n_samples, Index n_rounds,
              std::uint64_t seed);

  // The slots of a slice's samples, as [sample][lane].
  const std::int32_t* of(Index epoch, Index slice) const { return &drawn_[start(epoch, slice)]; }

 private:
  Index start(Index epoch, Index slice) const {
    return (epoch % n_rounds_ * n_slices_ + slice) * slice_length_;
  }

  Index n_rounds_, n_slices_, slice_length_;
  Buffer<std::int32_t> drawn_;
};

// Negative samples, from a small pool that is drawn afresh in each epoch. The pool has a row for
// each stretch of the candidates, and a slice takes one contiguous vector from every row: a
// stratified sample of the map, with less noise than independent draws.
class NegativePool {
 public:
  NegativePool(ConstSpan<std::int32_t> candidates, const Slots& slots, Index n_samples,
               Index n_axes, std::uint64_t seed);

  // `positions` has a row for each slot.
  void draw(Index epoch, ConstMatrix<float> positions);

  // The coordinates of a slice's samples, as [sample][axis][lane] in rows of row_length().
  const float* of(Index epoch, Index slice) const;
  Index row_length() const { return row_length_; }

 private:
  Index n_samples_, n_axes_, n_choices_, row_length_;
  std::uint64_t seed_;
  Buffer<std::int32_t> candidates_, drawn_;
  Buffer<float> pool_;
};

}  // namespace mf
