// The checks run over all entries at once, since most rows are too short to fill the lanes. Short
// rows are sorted by counting the rank of each entry, which has no branch to mispredict.
#include "base/sparse_input.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kEntriesPerChunk = 1 << 16;
// Counting ranks takes time quadratic in the length. Above this, a comparison sort is quicker.
constexpr Index kLongestCounted = 256;

// Ranks by the number of smaller columns, so that equal ones collide. Returns false if any did.
// It reads up to a vector past the row.
template <class I, class T>
bool place_by_rank(const I* columns, const T* values, Index count, I* to_columns, T* to_values) {
  I ranks[kLongestCounted];
  for (Index first = 0; first < count; first += kLanes<I>) {
    const Lanes<I> own = load(columns + first);
    Lanes<I> below(0);
    for (Index e = 0; e < count; ++e) below = xsimd::incr_if(below, Lanes<I>(columns[e]) < own);
    store(ranks + first, below);
  }
  Index total = 0;
  for (Index e = 0; e < count; ++e) {
    to_columns[ranks[e]] = columns[e];
    to_values[ranks[e]] = values[e];
    total += ranks[e];
  }
  return total == count * (count - 1) / 2;
}

}  // namespace

template <class I>
bool are_indices_valid(ConstSpan<I> offsets, ConstSpan<I> columns, Index n_columns) {
  int n_falls = offsets.front() != 0 || offsets.back() > std::ssize(columns);
  for (Index i = 1; i < std::ssize(offsets); ++i) n_falls |= offsets[i] < offsets[i - 1];
  const auto is_outside = [&](Index begin, Index end) {
    I least = 0, most = 0;
    for (Index e = begin; e < end; ++e) {
      least = std::min(least, columns[e]);
      most = std::max(most, columns[e]);
    }
    return Index{least < 0 || most >= n_columns};
  };
  return n_falls == 0 && parallel_sum(std::ssize(columns), kEntriesPerChunk, is_outside) == 0;
}

template <class I>
bool are_columns_rising(ConstSpan<I> offsets, ConstSpan<I> columns) {
  const Index n_entries = std::ssize(columns);
  if (n_entries < 2) return true;
  Index n_falls = parallel_sum(n_entries - 1, kEntriesPerChunk, [&](Index begin, Index end) {
    int count = 0;
    for (Index e = begin; e < end; ++e) count += columns[e + 1] <= columns[e];
    return Index{count};
  });
  if (n_falls >= std::ssize(offsets)) return false;
  // Only the first entry of a row may fall.
  for (Index i = 1; i + 1 < std::ssize(offsets); ++i) {
    const Index e = offsets[i];
    if (e > 0 && e < offsets[i + 1]) n_falls -= columns[e] <= columns[e - 1];
  }
  return n_falls == 0;
}

template <class I, class T>
void sort_entries(ConstSpan<I> offsets, ConstSpan<I> columns, ConstSpan<T> values,
                  Span<I> sorted_columns, Span<T> sorted_values) {
  using Places = std::vector<std::pair<I, Index>>;
  const Index n_rows = std::ssize(offsets) - 1, n_entries = std::ssize(columns);
  const auto sort_row = [&](Index first, Index end, Places& places) {
    const Index count = end - first;
    if (count <= kLongestCounted && end + kLanes<I> <= n_entries &&
        place_by_rank(&columns[first], &values[first], count, &sorted_columns[first],
                      &sorted_values[first])) {
      return;
    }
    places.clear();
    for (Index e = first; e < end; ++e) places.emplace_back(columns[e], e);
    std::ranges::sort(places);
    for (Index e = 0; e < count; ++e) {
      sorted_columns[first + e] = places[e].first;
      sorted_values[first + e] = values[places[e].second];
    }
  };
  parallel_for(
      n_rows, chunk_size_for(16 * n_entries / std::max<Index>(n_rows, 1)), [] { return Places(); },
      [&](Index begin, Index end, Places& places) {
        for (Index i = begin; i < end; ++i) sort_row(offsets[i], offsets[i + 1], places);
      });
}

using Narrow = ConstSpan<std::int32_t>;
using Wide = ConstSpan<std::int64_t>;
template bool are_indices_valid(Narrow, Narrow, Index);
template bool are_indices_valid(Wide, Wide, Index);
template bool are_columns_rising(Narrow, Narrow);
template bool are_columns_rising(Wide, Wide);
template void sort_entries(Narrow, Narrow, ConstSpan<float>, Span<std::int32_t>, Span<float>);
template void sort_entries(Narrow, Narrow, ConstSpan<double>, Span<std::int32_t>, Span<double>);
template void sort_entries(Wide, Wide, ConstSpan<float>, Span<std::int64_t>, Span<float>);
template void sort_entries(Wide, Wide, ConstSpan<double>, Span<std::int64_t>, Span<double>);

}  // namespace mf
