// The coarse quantiser of an inverted file: k-means centroids, and the search for the nearest.
//
// Many centroids are themselves put in lists by a coarser quantiser, so that a row meets only a
// bounded number of them, and the assignment of all rows takes near-linear time.
#pragma once

#include "neighbors/approximate/pools.hpp"

namespace mf {

// Lists of rows, each laid out as a block.
class LoadedLists {
 public:
  LoadedLists() = default;
  LoadedLists(const CodesOf& codes_of, Grouping members);
  // All the rows, in their order.
  static LoadedLists in_blocks(const Codes& codes);

  const Grouping& members() const { return members_; }
  const Block& block(Index list) const { return *blocks_[list]; }

  // Offers each list to its visitors, which are numbers of queries. See offer_block.
  void offer(const Grouping& visitors, const Codes& queries, Index first_query, Pools& pools) const;

 private:
  Grouping members_;
  std::vector<std::unique_ptr<Block>> blocks_;
};

class Quantizer {
 public:
  // The mean of a diffuse list lies nearer to most rows than its members do, and would gather ever
  // more of them. A share of the members' variance is therefore added to the distances from it. On
  // text embeddings that gives the same recall from a quarter fewer pairs.
  static constexpr float kVarianceShare = 0.3f;

  // Trains about `n_lists` centroids by Lloyd's algorithm. A search will meet about `n_scanned`.
  static Quantizer train(const Codes& rows, Index n_lists, Index n_scanned,
                         float variance_share = kVarianceShare);
  // The two halves of `train`: the list of each row in a sample, and the centroids of those lists.
  static std::vector<std::int32_t> cluster_sample(const Codes& rows, Index n_lists, Index n_scanned,
                                                  float variance_share = kVarianceShare);
  static std::unique_ptr<Codes> sample_centroids(const CodesOf& codes_of, Index n_rows,
                                                 Ids sample_lists,
                                                 float variance_share = kVarianceShare);

  Quantizer(std::unique_ptr<Codes> centroids, Index n_scanned);

  Index size() const { return centroids_->size(); }
  const Codes& centroids() const { return *centroids_; }
  // The number that a centroid had among the given ones.
  std::int32_t given_number(std::int32_t list) const {
    return coarser_ ? given_numbers_[list] : list;
  }

  // Writes the nearest centroids of each row, nearest first. Ranks after the first may hold -1,
  // for none.
  void search(const Codes& rows, Matrix<std::int32_t> probes) const;
  std::vector<std::int32_t> assign(const Codes& rows) const;

 private:
  void search_batch(const Codes& rows, Index first, Matrix<std::int32_t> probes) const;

  std::unique_ptr<Codes> centroids_;
  std::unique_ptr<Quantizer> coarser_;
  Buffer<std::int32_t> given_numbers_;
  Index n_scanned_;
  LoadedLists lists_;
};

}  // namespace mf
