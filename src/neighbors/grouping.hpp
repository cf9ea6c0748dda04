// Items sorted by the group that each belongs to, by a counting sort.
#pragma once

#include <algorithm>
#include <atomic>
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

  // The same on all threads, which leaves each group in no fixed order. list(i, add) adds the items
  // of source i, which are about `n_each`.
  template <class List>
  static Grouping unordered(Index n_groups, Index n_sources, Index n_each, List list) {
    std::vector<std::atomic<Index>> cursors(n_groups);
    const auto next = [&](Index group) {
      return cursors[group].fetch_add(1, std::memory_order_relaxed);
    };
    const auto list_all = [&](auto add) {
      parallel_for(n_sources, chunk_size_for(n_each), [&](Index begin, Index end) {
        for (Index i = begin; i < end; ++i) list(i, add);
      });
    };
    list_all([&](Index group, Index) { next(group); });
    Grouping groups;
    groups.offsets.resize(n_groups + 1);
    for (Index group = 0; group < n_groups; ++group) {
      groups.offsets[group + 1] = groups.offsets[group] + cursors[group];
      cursors[group].store(groups.offsets[group], std::memory_order_relaxed);
    }
    groups.items.resize(groups.offsets.back());
    list_all([&](Index group, Index item) { groups.items[next(group)] = std::int32_t(item); });
    return groups;
  }

  void sort(Index group) {
    std::sort(items.begin() + offsets[group], items.begin() + offsets[group + 1]);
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
