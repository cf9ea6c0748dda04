#include "base/top_k.hpp"

#include <algorithm>
#include <array>

namespace mf {
namespace {

// Counting ranks is quadratic, but has no branches. It beats a comparison sort up to this size.
constexpr Index kMostRanked = 512;

Index spare_for(Index wanted) { return wanted / 8 + 1; }

}  // namespace

template <class T>
T cutoff(const T* values, Index count, Index least) {
  constexpr int kMostSteps = 12;
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  Lanes<T> lows(kInfinity), highs(-kInfinity);
  for (Index i = 0; i < count; i += kLanes<T>) {
    const Lanes<T> next = load(values + i);
    lows = xsimd::select(next < lows, next, lows);
    highs = xsimd::select(next > highs, next, highs);
  }
  T low = xsimd::reduce_min(lows), high = xsimd::reduce_max(highs);
  if (least == 1 && low < high) return low;
  const Index most = least + spare_for(least);
  Index n_low = 0, n_high = count;
  for (int step = 0; step < kMostSteps && n_high > most && low < high; ++step) {
    // Interpolates, but always gives up a fair part of the interval.
    const T share = static_cast<T>(least + most - 2 * n_low) / static_cast<T>(2 * (n_high - n_low));
    const T middle = low + (high - low) * std::clamp(share, T(0.2), T(0.8));
    const Index n_middle = count_at_most(values, count, middle);
    const bool is_enough = n_middle >= least;
    high = is_enough ? middle : high;
    n_high = is_enough ? n_middle : n_high;
    low = is_enough ? low : middle;
    n_low = is_enough ? n_low : n_middle;
  }
  return high;
}

template float cutoff(const float*, Index, Index);
template double cutoff(const double*, Index, Index);

void Shortlist::reset(Index wanted, double limit) {
  size_ = 0;
  wanted_ = next_cut_ = wanted;
  limit_ = limit;
  last_id_ = std::numeric_limits<std::int32_t>::max();
}

void Shortlist::grow(Index capacity) {
  keys_.resize(capacity + capacity / 2);
  ids_.resize(keys_.size());
}

void Shortlist::cut() {
  if (size_ < wanted_) return;
  double* keys = keys_.data();
  std::int32_t* ids = ids_.data();
  store(keys + size_, Doubles(kPadding));
  const double limit = cutoff(keys, size_, wanted_);
  Index kept = 0;
  for (Index i = 0, size = size_; i < size; ++i) {
    const double key = keys[i];
    keys[kept] = key;
    ids[kept] = ids[i];
    kept += key <= limit;
  }
  size_ = kept;
  if (limit < limit_) last_id_ = std::numeric_limits<std::int32_t>::max();
  limit_ = limit;
  next_cut_ = wanted_ + wanted_ / 4 + 6;
  if (size_ >= next_cut_) cut_exactly();
}

void Shortlist::cut_exactly() {
  if (size_ < wanted_) return;
  sort();
  limit_ = keys_[size_ - 1];
  last_id_ = ids_[size_ - 1];
}

void Shortlist::sort() {
  if (size_ <= kMostRanked) {
    sort_by_counting();
  } else {
    sort_by_comparing(std::min(size_, wanted_));
  }
  size_ = std::min(size_, wanted_);
}

// Places each pair by the rank of its key in single precision. Insertion then has only the ties
// left to order.
void Shortlist::sort_by_counting() {
  constexpr Index kPadded = kMostRanked + 2 * kLanes<float>;
  const Index size = size_;
  std::array<float, kPadded> rounded, ranks;
  std::array<double, kMostRanked> keys;
  std::array<std::int32_t, kMostRanked> ids, n_placed;
  for (Index i = 0; i < size; ++i) {
    keys[i] = keys_[i];
    ids[i] = ids_[i];
    rounded[i] = static_cast<float>(keys[i]);
    n_placed[i] = 0;
  }
  std::fill_n(&rounded[size], 2 * kLanes<float>, 0.0f);
  for (Index i = 0; i < size; i += 2 * kLanes<float>) {
    const Floats left = load(&rounded[i]), right = load(&rounded[i + kLanes<float>]);
    Floats left_ranks(0), right_ranks(0);
    for (Index j = 0; j < size; ++j) {
      left_ranks = xsimd::select(left > rounded[j], left_ranks + 1.0f, left_ranks);
      right_ranks = xsimd::select(right > rounded[j], right_ranks + 1.0f, right_ranks);
    }
    store(&ranks[i], left_ranks);
    store(&ranks[i + kLanes<float>], right_ranks);
  }
  bool has_ties = false;
  for (Index i = 0; i < size; ++i) {
    const int rank = static_cast<int>(ranks[i]), place = rank + n_placed[rank]++;
    has_ties |= place != rank;
    keys_[place] = keys[i];
    ids_[place] = ids[i];
  }
  if (!has_ties) return;
  const auto pair = [&](Index i) { return std::pair(keys_[i], ids_[i]); };
  for (Index i = 1; i < size; ++i) {
    for (Index j = i; j > 0 && pair(j) < pair(j - 1); --j) {
      std::swap(keys_[j], keys_[j - 1]);
      std::swap(ids_[j], ids_[j - 1]);
    }
  }
}

void Shortlist::sort_by_comparing(Index count) {
  std::vector<std::pair<double, std::int32_t>> pairs(size_);
  for (Index i = 0; i < size_; ++i) pairs[i] = {keys_[i], ids_[i]};
  std::nth_element(pairs.begin(), pairs.begin() + count - 1, pairs.end());
  std::sort(pairs.begin(), pairs.begin() + count);
  for (Index i = 0; i < count; ++i) std::tie(keys_[i], ids_[i]) = pairs[i];
}

}  // namespace mf
