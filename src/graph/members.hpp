// The members of very many small groups, listed on all threads.
#pragma once

#include "base/buffer.hpp"
#include "base/counting_sort.hpp"

namespace mf {

// Sorts the points by group_of(point), stably, into `members`. Returns where each group starts,
// and then the number of points. The sort is by the leading digit first, and then by the rest.
template <class GroupOf>
Buffer<std::int32_t> list_members(Index n_groups, GroupOf group_of, Span<std::int32_t> members) {
  constexpr Index kGroupsPerBucket = 4096;
  struct Member {
    std::uint32_t group;
    std::int32_t point;
  };
  const Index n = std::ssize(members), n_buckets = divide_up(n_groups, kGroupsPerBucket);
  Buffer<Member> listed(n);
  const auto buckets = counting_sort(
      n, n_buckets, [&](Index i) { return std::uint32_t(group_of(i)) / kGroupsPerBucket; },
      [&](Index i, Index at) { listed[at] = {std::uint32_t(group_of(i)), std::int32_t(i)}; });

  Buffer<std::int32_t> starts(n_groups + 1);
  starts[0] = 0;
  parallel_for(n_groups, kGroupsPerBucket, [&](Index begin, Index end) {
    const Index bucket = begin / kGroupsPerBucket;
    const ConstSpan<Member> own(listed.data() + buckets[bucket],
                                listed.data() + buckets[bucket + 1]);
    // A group's cursor ends where the next group starts.
    std::int32_t* const cursors = starts.data() + 1;
    std::fill(cursors + begin, cursors + end, 0);
    for (const Member member : own) ++cursors[member.group];
    std::exclusive_scan(cursors + begin, cursors + end, cursors + begin,
                        static_cast<std::int32_t>(buckets[bucket]));
    for (const Member member : own) members[cursors[member.group]++] = member.point;
  });
  return starts;
}

}  // namespace mf
