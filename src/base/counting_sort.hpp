// A stable counting sort on all threads. Each run of items counts its own buckets first, and then
// has a cursor of its own in each.
#pragma once

#include <utility>
#include <vector>

#include "base/parallel.hpp"

namespace mf {

// Calls place(i, position) for each i below `count`, with the positions ascending by bucket_of(i).
// Returns where each bucket starts, and then `count`.
template <class BucketOf, class Place>
std::vector<Index> counting_sort(Index count, Index n_buckets, BucketOf bucket_of, Place place) {
  // A run is long enough that the cursors cost little beside the items.
  constexpr Index kLeastRun = 1 << 13, kItemsPerCursor = 32;
  const Index run = std::max(kLeastRun, kItemsPerCursor * n_buckets);
  const Index stride = round_up(n_buckets, 16);  // Runs share no cache line.
  std::vector<Index> cursors(divide_up(count, run) * stride), starts(n_buckets + 1);
  parallel_for(count, run, [&](Index begin, Index end) {
    Index* const counts = &cursors[begin / run * stride];
    for (Index i = begin; i < end; ++i) ++counts[bucket_of(i)];
  });
  for (Index bucket = 0, total = 0; bucket < n_buckets; ++bucket) {
    for (Index at = bucket; at < std::ssize(cursors); at += stride) {
      total += std::exchange(cursors[at], total);
    }
    starts[bucket + 1] = total;
  }
  parallel_for(count, run, [&](Index begin, Index end) {
    Index* const next = &cursors[begin / run * stride];
    for (Index i = begin; i < end; ++i) place(i, next[bucket_of(i)]++);
  });
  return starts;
}

}  // namespace mf
