// For each row, a sorted pool of the best candidates that it has been offered.
//
// The best few by (estimate, id) do not depend on the order of the offers, so threads may offer to
// any row at any time and still give the same bits.
//
// An entry packs the estimate, the id and a flag into 64 bits that sort as positive doubles do.
// An insertion is then a minimum and a maximum for each vector, with no branch.
#pragma once

#include <atomic>
#include <bit>
#include <limits>

#include "base/buffer.hpp"
#include "base/simd.hpp"
#include "neighbors/approximate/codes.hpp"

namespace mf {

class Pools {
 public:
  // Estimates are clamped to this, which also stands for NaN.
  static constexpr float kFarthest = std::numeric_limits<float>::max();

  Pools(Index n_rows, Index capacity);

  Index size() const { return std::ssize(states_); }
  Index capacity() const { return capacity_; }

  // No greater estimate can enter the pool. It is infinite until the pool is full.
  float limit(Index row) const { return states_[row].limit.load(std::memory_order_relaxed); }
  bool is_full(Index row) const { return limit(row) <= kFarthest; }

  void prefetch(Index row) const {
    mf::prefetch(&states_[row]);
    mf::prefetch(entries(row), stride_);
  }

  // Offers the candidates that feed(offer) passes to offer(estimate, id), and returns the limit.
  template <class Feed>
  float update(Index row, Feed feed) {
    State& state = states_[row];
    while (state.is_locked.exchange(true, std::memory_order_acquire)) {
    }
    feed([&](float estimate, std::int32_t id) { insert(entries(row), estimate, id); });
    const float limit = estimate(row, capacity_ - 1);
    state.limit.store(limit, std::memory_order_relaxed);
    state.is_locked.store(false, std::memory_order_release);
    return limit;
  }

  // The rest is for when nobody offers to the row.

  // The id is -1 in an empty place.
  std::int32_t id(Index row, Index rank) const {
    return static_cast<std::int32_t>(bits(row, rank)) >> 1;
  }
  float estimate(Index row, Index rank) const {
    return std::bit_cast<float>(static_cast<std::uint32_t>(bits(row, rank) >> 32) - kBias);
  }
  // Whether the entry has come in since it was last marked as old.
  bool is_new(Index row, Index rank) const { return bits(row, rank) & 1; }
  void mark_old(Index row, Index rank) {
    entries(row)[rank] = std::bit_cast<double>(bits(row, rank) & ~std::uint64_t{1});
  }

 private:
  // Keeps entries clear of the subnormal doubles, which some processes treat as zero.
  static constexpr std::uint32_t kBias = 1 << 20;

  struct State {
    std::atomic<float> limit;
    std::atomic<bool> is_locked;
  };

  static std::uint64_t pack(float estimate, std::int32_t id) {
    return std::uint64_t{std::bit_cast<std::uint32_t>(estimate) + kBias} << 32 |
           static_cast<std::uint32_t>(id) << 1 | 1;
  }

  const double* entries(Index row) const { return &entries_[row * stride_]; }
  double* entries(Index row) { return &entries_[row * stride_]; }
  std::uint64_t bits(Index row, Index rank) const {
    return std::bit_cast<std::uint64_t>(entries(row)[rank]);
  }

  void insert(double* pool, float estimate, std::int32_t id) const {
    using Longs = Lanes<std::uint64_t>;
    const std::uint64_t packed =
        pack(estimate < kFarthest ? (estimate > 0 ? estimate : 0.0f) : kFarthest, id);
    const Index stride = stride_;
    auto is_listed = Longs::batch_bool_type(false);
    for (Index i = 0; i < stride; i += kLanes<double>) {
      const Longs held = xsimd::bitwise_cast<std::uint64_t>(load(pool + i));
      is_listed = is_listed | ((held | Longs(1)) == Longs(packed));
    }
    if (xsimd::any(is_listed)) return;

    const Doubles entry(std::bit_cast<double>(packed));
    const auto is_first_lane = Doubles::batch_bool_type::from_mask(1);
    Doubles last(0);
    for (Index i = 0; i < stride; i += kLanes<double>) {
      const Doubles held = load(pool + i), rotated = xsimd::rotate_right<1>(held);
      const Doubles before = xsimd::select(is_first_lane, last, rotated);
      store(pool + i, xsimd::min(held, xsimd::max(before, entry)));
      last = rotated;
    }
  }

  // The places between the two hold leftovers, which may depend on the order of the offers.
  Index capacity_, stride_;
  Buffer<double> entries_;
  std::vector<State> states_;
};

inline Floats at_most_farthest(Floats estimates) {
  return xsimd::select(estimates < Pools::kFarthest, estimates, Floats(Pools::kFarthest));
}

// Makes estimates fit for comparing with limits: finite, not negative, and followed by a vector of
// NaN.
inline void clean_estimates(float* estimates, Index count) {
  for (Index j = 0; j < count; j += kLanes<float>) {
    const Floats finite = at_most_farthest(load(estimates + j));
    store(estimates + j, xsimd::select(finite > 0.0f, finite, Floats(0)));
  }
  store(estimates + count, Floats(std::numeric_limits<float>::quiet_NaN()));
}

}  // namespace mf
