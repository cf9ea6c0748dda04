// One thread's comparisons of rows with a block of rows, whose results go into the pools.
//
// A tile of estimates is tested against the pools' limits before anything is stored.
#pragma once

#include "neighbors/approximate/pools.hpp"

namespace mf {

// Offers the rows of a block, whose numbers are `members`, to the pool of each query. Query i of
// `queries` has pool i - first_query. `scratch` may have any size.
void offer_block(const Block& block, Ids members, const Codes& queries, Ids ids, Index first_query,
                 Pools& pools, Buffer<float>& scratch);

// Joins rows of one set of codes with each other. No row is offered to itself.
class Join {
 public:
  Join(const Codes& codes, Pools& pools);

  // Starts to bring into the cache rows that a later call will join.
  void prefetch(Ids ids) const;

  // Offers each member to each other one. It suits pools that are still empty.
  void within(Ids members);
  // Offers each visitor and each member to each other.
  void between(Ids members, Ids visitors);
  // The same for all pairs of members but those among the first `n_old`.
  void among(Ids members, Index n_old);

 private:
  void load(Ids members);
  void meet(Ids visitors, Index n_members, Index growth);

  const Codes& codes_;
  Pools& pools_;
  std::unique_ptr<Block> block_;
  Ids members_;
  Buffer<float> estimates_, member_limits_;
};

}  // namespace mf
