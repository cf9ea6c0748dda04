#include "layout/negative_sampling/samples.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/simd.hpp"
#include "graph/prefetch_row.hpp"
#include "layout/negative_sampling/systematic_sample.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;
// How many different sets of negative samples an epoch offers. The pool must stay in the cache.
constexpr Index kMaxChoices = 64;

// A point's offsets, its edges and its neighbours' slots are three scattered reads in a row, so
// each is started some slots before the next.
void prefetch_later_slots(SparseRows<float> graph, const Slots& slots, Index slot) {
  constexpr Index kAhead = 4;
  if (slot + 3 * kAhead >= std::ssize(slots.free_points)) return;
  const std::int32_t* points = &slots.free_points[slot];
  prefetch(&graph.offsets[points[3 * kAhead]]);
  prefetch_row(graph, points[2 * kAhead]);
  for (Index e = graph.begin(points[kAhead]); e < graph.end(points[kAhead]); ++e) {
    prefetch(&slots.slot_of_point[graph.columns[e]]);
  }
}

// Padding, and a point without edges, draw themselves and so feel no attraction.
void draw_for_slot(SparseRows<float> graph, const Slots& slots, Index slot, std::uint64_t seed,
                   Span<std::int32_t> draws) {
  if (slot < std::ssize(slots.free_points)) {
    const Index point = slots.free_points[slot], begin = graph.begin(point);
    const auto weights = graph.values.subspan(begin, graph.end(point) - begin);
    if (systematic_sample(weights, Random(~seed, point).uniform(), draws)) {
      for (std::int32_t& draw : draws) draw = slots.slot_of_point[graph.columns[begin + draw]];
      return;
    }
  }
  std::ranges::fill(draws, slot);
}

// Rounds of consecutive draws are much alike, and the points would follow their slow drift. Taken
// at this stride, each round makes up for the last, and momentum averages them.
Index golden_stride(Index n_rounds) {
  Index stride = std::lround(n_rounds / std::numbers::phi);
  while (std::gcd(stride, n_rounds) > 1) ++stride;
  return stride;
}

}  // namespace

Slots::Slots(ConstSpan<std::int32_t> order, Index n_free)
    : n_slices(divide_up(n_free, kWidth)),
      n_slots(n_slices * kWidth + std::ssize(order) - n_free),
      free_points(order.begin(), order.begin() + n_free),
      slot_of_point(order.size()) {
  const Index padding = n_slices * kWidth - n_free;
  parallel_for(std::ssize(order), chunk_size_for(4), [&](Index begin, Index end) {
    for (Index rank = begin; rank < end; ++rank) {
      slot_of_point[order[rank]] = static_cast<std::int32_t>(rank < n_free ? rank : rank + padding);
    }
  });
}

EdgeSamples::EdgeSamples(SparseRows<float> graph, const Slots& slots, Index n_samples,
                         Index n_rounds, std::uint64_t seed)
    : n_rounds_(n_rounds),
      n_slices_(slots.n_slices),
      slice_length_(n_samples * kWidth),
      drawn_(n_rounds * n_slices_ * slice_length_) {
  const Index n_draws = n_samples * n_rounds, stride = golden_stride(n_rounds);
  parallel_for(
      n_slices_, chunk_size_for(4 * kWidth * n_draws),
      [&] { return Buffer<std::int32_t>(kWidth * (n_draws + 1)); },
      [&](Index begin, Index end, Buffer<std::int32_t>& room) {
        const Matrix<std::int32_t> draws(room.data(), kWidth, n_draws + 1);
        for (Index slice = begin; slice < end; ++slice) {
          for (Index lane = 0; lane < kWidth; ++lane) {
            prefetch_later_slots(graph, slots, slice * kWidth + lane);
            draw_for_slot(graph, slots, slice * kWidth + lane, seed,
                          {draws.row(lane), draws.row(lane + 1)});
          }
          // Consecutive draws go to different rounds, which makes each round an even sample too.
          for (Index round = 0; round < n_rounds; ++round) {
            std::int32_t* samples = &drawn_[start(round, slice)];
            for (Index draw = round * stride % n_rounds; draw < n_draws; draw += n_rounds) {
              for (Index lane = 0; lane < kWidth; ++lane) *samples++ = draws(lane, draw);
            }
          }
        }
      });
}

NegativePool::NegativePool(ConstSpan<std::int32_t> candidates, const Slots& slots, Index n_samples,
                           Index n_axes, std::uint64_t seed)
    : n_samples_(n_samples),
      n_axes_(n_axes),
      n_choices_(
          std::min(divide_up(std::max<Index>(std::ssize(slots.free_points), 1), 4 * n_samples),
                   kMaxChoices)),
      row_length_(n_choices_ + kWidth),
      seed_(seed),
      candidates_(candidates.size()),
      drawn_(n_samples * row_length_),
      pool_(n_samples * n_axes * row_length_) {
  parallel_for(std::ssize(candidates), chunk_size_for(4), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) candidates_[i] = slots.slot_of_point[candidates[i]];
  });
}

void NegativePool::draw(Index epoch, ConstMatrix<float> positions) {
  const auto n_candidates = static_cast<std::uint32_t>(candidates_.size());
  Random random(seed_ + epoch, positions.rows);
  for (Index row = 0; row < n_samples_; ++row) {
    for (Index choice = 0; choice < row_length_; ++choice) {
      const Index drawn = (row * n_candidates + random.below(n_candidates)) / n_samples_;
      drawn_[row * row_length_ + choice] = static_cast<std::int32_t>(drawn);
    }
  }
  // The scattered reads come apart from the draws, so that many are under way at once.
  for (std::int32_t& drawn : drawn_) drawn = candidates_[drawn];
  for (Index row = 0; row < n_samples_; ++row) {
    for (Index axis = 0; axis < n_axes_; ++axis) {
      for (Index choice = 0; choice < row_length_; ++choice) {
        pool_[(row * n_axes_ + axis) * row_length_ + choice] =
            positions(drawn_[row * row_length_ + choice], axis);
      }
    }
  }
}

const float* NegativePool::of(Index epoch, Index slice) const {
  return &pool_[Random(seed_ + epoch, slice).below(n_choices_)];
}

}  // namespace mf
