// One thread's exact search of the IVF lists for a batch of queries.
//
// Two lower bounds stand before each exact distance: a plane rules out a whole list, and a
// quantised residual rules out a row. A query first searches the lists around its assigned
// centroid, which gives it a probe radius. It then probes each other list whose plane lies within
// that radius.
//
// A list is loaded once for all the queries that need it. What a query finds never depends on its
// batch.
#pragma once

#include "base/top_k.hpp"
#include "neighbors/ivf/residuals.hpp"

namespace mf {

struct IvfIndex {
  IvfIndex(const Table& table, const Metric& metric, Reduction reduction)
      : metric(metric),
        rows(table, metric),
        reducer(metric, reduction),
        reduced(reducer, rows),
        lists(reduced),
        residuals(reduced, lists) {}

  const Metric metric;
  const MeasuredRows rows;
  const Reducer reducer;
  const ReducedRows reduced;
  const IvfLists lists;
  const Residuals residuals;
};

struct Queries {
  const MeasuredRows& rows;
  const ReducedRows& reduced;
  const std::vector<std::int32_t>& assignments;
};

class Batch {
 public:
  Batch(const IvfIndex& index, const Queries& queries);

  // The members are numbers of queries, sorted by assigned centroid. Below, q is a place among
  // them.
  void search(ConstSpan<std::int32_t> members, const Request& request);

  Shortlist& shortlist(Index q) { return shortlists_[q]; }

 private:
  // A query's probe of a list, with its lower bound and its squared distance to the centroid.
  struct Probe {
    std::int32_t q;
    float bound, square;
  };

  Index size() const { return std::ssize(members_); }
  Index assigned(Index q) const { return queries_.assignments[members_[q]]; }
  const float* vector(Index q) const { return vectors_.data() + q * queries_.reduced.width(); }
  ConstSpan<std::int32_t> first_lists(Index q) const;

  void probe_first_lists(Index begin, Index end);
  void plan_probes();
  void scan(Index list);
  Matrix<float> score(ConstSpan<Probe> tile, Index list, Index begin, Index end);
  void filter(const Probe& probe, Span<float> scores, const std::int32_t* ids);
  void choose(const Probe& probe, Span<float> scores, const std::int32_t* ids, float limit);
  void rerank();
  void update_radius(Index q);

  const IvfIndex& index_;
  const Queries& queries_;
  ConstSpan<std::int32_t> members_;
  Index n_neighbors_ = 0;
  std::vector<Shortlist> shortlists_;
  Buffer<float> vectors_, lengths_, radii_, squares_, bounds_, scores_;
  Buffer<std::int32_t> codes_;

  std::vector<std::vector<Probe>> plans_;  // for each list
  std::vector<Probe> probes_;

  // Rows that await re-ranking, which goes faster in a long run. Each query has one stretch.
  struct Stretch {
    Index q, end;
  };
  std::vector<Stretch> stretches_;
  Buffer<Pair> pairs_;
  Buffer<double> rdists_;
  Index n_pairs_ = 0;
};

}  // namespace mf
