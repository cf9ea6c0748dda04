// Items sorted by the group that each belongs to, by a counting sort.
#pragma once

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace mf {

struct Grouping {
  std::vector<Index> offsets;
  Buffer<std::int32_t> items;  // within a group, in the order in which they were added

  Grouping() = default;

  // list(add) calls add(group, item) for every item, and is itself called twice.
  template <class List>
  Grouping(Index n_groups, List list) : offsets(n_groups + 2) {
    list([&](Index group, Index) { ++offsets[group + 2]; });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    items.resize(offsets.back());
    list([&](Index group, Index item) { items[offsets[group + 1]++] = std::int32_t(item); });
    offsets.pop_back();
  }

  // Item i is in group_of[i].
  Grouping(ConstSpan<std::int32_t> group_of, Index n_groups)
      : Grouping(n_groups, [&](auto add) {
          for (Index i = 0; i < std::ssize(group_of); ++i) add(group_of[i], i);
        }) {}

  // The same on all threads, for about `n_items`. list(i, add) adds those of source i. Each run of
  // sources has a cursor of its own in every group.
  template <class List>
  Grouping(Index n_groups, Index n_items, Index n_sources, List list) : offsets(n_groups + 1) {
    constexpr Index kItemsPerCursor = 2, kMinRunItems = 1 << 14, kMaxRuns = 64;
    const Index n_runs = std::clamp<Index>(
        n_items / std::max(kItemsPerCursor * n_groups, kMinRunItems), 1, kMaxRuns);
    const Index run = divide_up(n_sources, n_runs);
    Buffer<std::int32_t> cursors(divide_up(n_sources, run) * n_groups);
    parallel_for(n_sources, run, [&](Index begin, Index end) {
      std::int32_t* counts = &cursors[begin / run * n_groups];
      std::fill_n(counts, n_groups, 0);
      for (Index i = begin; i < end; ++i) list(i, [=](Index group, Index) { ++counts[group]; });
    });
    parallel_for(n_groups, chunk_size_for(n_runs), [&](Index begin, Index end) {
      for (Index first = 0; first < std::ssize(cursors); first += n_groups) {
        for (Index group = begin; group < end; ++group) {
          Index& total = offsets[group + 1];
          total += std::exchange(cursors[first + group], std::int32_t(total));
        }
      }
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    items.resize(offsets.back());
    parallel_for(n_sources, run, [&](Index begin, Index end) {
      std::int32_t* next = &cursors[begin / run * n_groups];
      const auto add = [&](Index group, Index item) {
        items[offsets[group] + next[group]++] = std::int32_t(item);
      };
      for (Index i = begin; i < end; ++i) list(i, add);
    });
  }

  // Numbers the items by their places, and returns their earlier numbers.
  Buffer<std::int32_t> renumber() {
    Buffer<std::int32_t> places(items.size());
    parallel_for(std::ssize(places), chunk_size_for(1), [&](Index begin, Index end) {
      std::iota(places.begin() + begin, places.begin() + end, std::int32_t(begin));
    });
    return std::exchange(items, std::move(places));
  }

  // The same groups, renumbered without the empty ones.
  Grouping without_empty() const {
    Grouping kept = *this;
    kept.offsets.erase(std::unique(kept.offsets.begin(), kept.offsets.end()), kept.offsets.end());
    return kept;
  }

  Index n_groups() const { return std::ssize(offsets) - 1; }
  Index size(Index group) const { return offsets[group + 1] - offsets[group]; }
  ConstSpan<std::int32_t> operator[](Index group) const {
    return ConstSpan<std::int32_t>(items).subspan(offsets[group], size(group));
  }
};

// One random number below n from each of `count` equal strata, ascending.
inline std::vector<std::int32_t> stratified_sample(Index n, Index count, std::uint64_t stream) {
  Random random(0, stream);
  std::vector<std::int32_t> sample(count);
  for (Index i = 0; i < count; ++i) {
    const Index begin = i * n / count, end = (i + 1) * n / count;
    sample[i] = static_cast<std::int32_t>(begin + random.below(std::uint32_t(end - begin)));
  }
  return sample;
}

}  // namespace mf
