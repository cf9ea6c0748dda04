#include "neighbors/approximate/join.hpp"

#include "base/parallel.hpp"
#include "base/top_k.hpp"

namespace mf {
namespace {

constexpr Index kTileRows = 8, kRowsPerPoll = 1024;

// A bit for each of the 64 estimates from `start` on, or those before `count`, that is within its
// limit once it is clean. limit_at(j) gives a vector of limits.
template <class LimitAt>
std::uint64_t mark_passing(const float* estimates, Index start, Index count, LimitAt limit_at) {
  std::uint64_t marks = 0;
  const Index size = std::min<Index>(count - start, 64);
  for (Index j = 0; j < size; j += kLanes<float>) {
    const auto passes = at_most_farthest(load(estimates + start + j)) <= limit_at(start + j);
    marks |= static_cast<std::uint64_t>(passes.mask()) << j;
  }
  return marks & ~std::uint64_t{0} >> (64 - size);
}

// Offers the members to one row. If many pass its limit, a selection spares most of the insertions.
void offer_members(Pools& pools, Index row, float* estimates, Ids members, Index skipped) {
  const Index count = std::ssize(members), wanted = pools.capacity() + (skipped >= 0);
  float limit = pools.limit(row);
  if (limit > Pools::kFarthest && count > wanted + wanted / 2) {
    clean_estimates(estimates, count);
    limit = cutoff(estimates, count, wanted);
  }
  for (Index start = 0; start < count; start += 64) {
    std::uint64_t marks =
        mark_passing(estimates, start, count, [=](Index) { return Floats(limit); });
    if (marks == 0) continue;
    limit = std::min(limit, pools.update(row, [&](auto offer) {
      for (; marks != 0; marks &= marks - 1) {
        const Index j = start + std::countr_zero(marks);
        if (members[j] != skipped) offer(estimates[j], members[j]);
      }
    }));
  }
}

// Calls body(place among the queries, estimates), where n_members(end) is how many of the block's
// rows the queries before place `end` need. Queries are prefetched if their pools are given.
template <class CountOf, class Body>
void for_each_query(const Block& block, const Codes& queries, Ids ids, Index first_query,
                    const Pools* cold_pools, Buffer<float>& scratch, CountOf n_members, Body body) {
  const Index n = std::ssize(ids), width = round_up(n_members(n), kLanes<float>) + kLanes<float>;
  if (std::ssize(scratch) < kTileRows * width) scratch.resize(kTileRows * width);
  for (Index first = 0; first < n; first += kTileRows) {
    const Index end = std::min(first + kTileRows, n);
    for (Index i = end; cold_pools && i < std::min(end + kTileRows, n); ++i) {
      queries.prefetch(ids[i]);
      cold_pools->prefetch(ids[i] - first_query);
    }
    const Matrix<float> estimates(scratch.data(), end - first, width);
    block.compare(queries, ids.subspan(first, end - first), n_members(end), estimates);
    for (Index i = first; i < end; ++i) body(i, estimates.row(i - first));
    if (end % kRowsPerPoll == 0) poll_interrupt();
  }
}

template <class Body>
void for_each_part(Ids ids, Index max_size, Body body) {
  const Index n = std::ssize(ids);
  for (Index first = 0; first < n; first += max_size) {
    body(first, ids.subspan(first, std::min(max_size, n - first)));
    if (first > 0) poll_interrupt();
  }
}

}  // namespace

void offer_block(const Block& block, Ids members, const Codes& queries, Ids ids, Index first_query,
                 Pools& pools, Buffer<float>& scratch) {
  for_each_query(
      block, queries, ids, first_query, &pools, scratch, [&](Index) { return std::ssize(members); },
      [&](Index i, float* estimates) {
        offer_members(pools, ids[i] - first_query, estimates, members, -1);
      });
}

Join::Join(const Codes& codes, Pools& pools)
    : codes_(codes),
      pools_(pools),
      block_(codes.make_block()),
      member_limits_(codes.max_block_rows() + kLanes<float>, 0.0f) {}

void Join::prefetch(Ids ids) const {
  for (const std::int32_t id : ids) {
    codes_.prefetch(id);
    pools_.prefetch(id);
  }
}

void Join::load(Ids members) {
  block_->load(codes_, members);
  members_ = members;
  for (Index j = 0; j < std::ssize(members); ++j) member_limits_[j] = pools_.limit(members[j]);
}

void Join::within(Ids members) {
  for_each_part(members, codes_.max_block_rows(), [&](Index, Ids part) {
    load(part);
    for_each_query(
        *block_, codes_, members, 0, &pools_, estimates_, [&](Index) { return std::ssize(part); },
        [&](Index i, float* estimates) {
          offer_members(pools_, members[i], estimates, part, members[i]);
        });
  });
}

void Join::between(Ids members, Ids visitors) {
  for_each_part(members, codes_.max_block_rows(), [&](Index, Ids part) {
    load(part);
    meet(visitors, std::ssize(part), 0);
  });
}

void Join::among(Ids members, Index n_old) {
  for_each_part(members, codes_.max_block_rows(), [&](Index first, Ids part) {
    const Index start = std::max(n_old, first + 1);
    if (start >= std::ssize(members)) return;
    load(part);
    meet(members.subspan(start), start - first, 1);
  });
}

// Visitor i meets the first n_members + i * growth members.
void Join::meet(Ids visitors, Index n_members, Index growth) {
  const auto count_before = [&](Index end) {
    return std::min<Index>(n_members + (end - 1) * growth, std::ssize(members_));
  };
  const auto exchange = [&](Index i, float* estimates) {
    const std::int32_t visitor = visitors[i];
    const Index count = count_before(i + 1);
    offer_members(pools_, visitor, estimates, members_.first(count), visitor);
    for (Index start = 0; start < count; start += 64) {
      std::uint64_t marks = mark_passing(estimates, start, count,
                                         [&](Index j) { return mf::load(&member_limits_[j]); });
      for (; marks != 0; marks &= marks - 1) {
        const Index j = start + std::countr_zero(marks);
        if (members_[j] == visitor) continue;
        member_limits_[j] =
            pools_.update(members_[j], [&](auto offer) { offer(estimates[j], visitor); });
      }
    }
  };
  for_each_query(*block_, codes_, visitors, 0, growth == 0 ? &pools_ : nullptr, estimates_,
                 count_before, exchange);
}

}  // namespace mf
