// Approximate search for new rows, in an inverted file of codes.
//
// A query first probes its nearest few lists, which gives it a radius r. Each other list then has
// its own test. Let the query lie at c from the list's centroid, and a member at s. By the law of
// cosines, the member is within r only if the cosine of their angle at the centroid is at least
//
//     (c^2 + s^2 - r^2) / (2 c s).
//
// The list is probed if that is below a threshold, which is calibrated on a sample of the rows.
// A query far from all rows needs a small cosine of many lists, and so probes more than a familiar
// one. Under other metrics the reduced distances stand in for the squares.
//
// A batch is calibrated on its own queries, so it needs no such guard. Its lists are scored by c^2
// over that of the last list probed at first, which finds as much from up to half as many pairs.
#pragma once

#include "neighbors/approximate/quantizer.hpp"
#include "neighbors/approximate/reference.hpp"

namespace mf {

class QueryIndex {
 public:
  using Settings = QuerySettings;

  // Lists for any number of queries, in which each row finds itself.
  static Partition train(const Codes& codes);
  // Lists for one batch. The fewer its queries, the less a fine partition is repaid.
  static Partition train_for_batch(const Codes& codes, Index n_queries);
  // It asks for the codes of one list at a time, so that there is never a second copy of all.
  QueryIndex(const CodesOf& codes_of, Partition partition);

  const Partition& partition() const { return partition_; }

  // The settings at which the reference's sample, whose codes are given, has the request's recall.
  // Unless it is a batch, they also serve queries that are unlike the sample.
  Settings calibrate(const Codes& sample, const Reference& reference, const Request& request) const;

  void search(const Metric& metric, const MeasuredRows& queries, const Codes& query_codes,
              const MeasuredRows& rows, Settings settings, const Request& request) const;

 private:
  struct Chunk;

  Index n_lists() const { return centroids_->size(); }
  Buffer<float> estimates_to(Index list, const Codes& queries, std::int32_t query) const;
  void probe_nearest(Chunk& chunk, const Codes& queries, Index begin, Index end, Index capacity,
                     bool by_ratio) const;
  void probe(Chunk& chunk, const Codes& queries, ConstSpan<float> limits) const;

  Partition partition_;
  std::unique_ptr<Codes> centroids_;
  LoadedLists centroid_blocks_, lists_;
  // For each list, the range of its members' distances from the centroid.
  Buffer<float> min_radii_, max_radii_;
};

}  // namespace mf
