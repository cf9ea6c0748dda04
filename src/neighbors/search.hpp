// Neighbour search. Every index ranks its results by a reduced distance that it computes in double
// precision from the caller's own values; whatever is coarser only chooses the candidates.
#pragma once

#include <memory>
#include <vector>

#include "neighbors/matches.hpp"
#include "neighbors/metric.hpp"
#include "neighbors/table.hpp"

namespace mf {

// What to find for each query, and where to put it, ordered by distance and then by index.
struct Request {
  bool skip_self = false;  // query i is row i

  // Either this many neighbours,
  Index n_neighbors = 0;
  std::int32_t* indices = nullptr;
  void* distances = nullptr;
  bool is_single = false;

  // of which an approximate index must find the share `recall` among the `n_nearest` nearest, and
  // goes on towards `aim` while that is cheap,
  double recall = 1;
  double aim = 1;
  Index n_nearest = 0;
  // The queries come only once, and an approximate index is built and calibrated for them alone.
  bool is_batch = false;

  // or all within a radius.
  double radius = 0;
  Matches* matches = nullptr;
  bool is_ordered = true;  // if not, they come in any order
};

// The lists of an approximate index. Each centroid is the mean of some sampled rows.
struct Partition {
  std::vector<std::int32_t> sample_lists, row_lists;
};

// How far an approximate index searches for a new row, and the recall that this gives.
struct QuerySettings {
  Index n_reranked = 0;
  float max_score = 0;
  double recall = 0;
};

// What an approximate index works out for its first queries, and is then quick to rebuild from.
struct QueryPlan {
  int coding = -1;  // for no plan
  Partition partition;
  QuerySettings settings;
};

// An index of rows, which must outlive it. Any number of threads may search at once.
class Searcher {
 public:
  virtual ~Searcher() = default;
  // Returns the recall, as measured on a sample. An index that cannot reach the recall on these
  // rows writes nothing and returns 0.
  virtual double search(const Table& queries, const Request& request) const = 0;

  // The plan for queries that need this recall of their nearest few.
  virtual QueryPlan plan(Index /*n_nearest*/, double /*recall*/) const { return {}; }
  // Takes that plan from an earlier index of the same rows.
  virtual void adopt(Index /*n_nearest*/, double /*recall*/, const QueryPlan&) const {}
};

// How dense rows are reduced before they are coded. `centre` is a point amid the rows, or amid
// their directions under an angular metric. `axes` are orthonormal rows to project on, or none.
struct Reduction {
  ConstSpan<double> centre;
  ConstMatrix<float> axes;
};

// Exact, for dense float64 or float32 rows under Minkowski's norms and Hamming's.
std::unique_ptr<Searcher> make_kd_tree(const Table& rows, const Metric& metric);

// Exact, for dense rows under the quadratic metrics.
std::unique_ptr<Searcher> make_ivf(const Table& rows, const Metric& metric, Reduction reduction);

// Exact, for sparse rows under any metric that is not a ratio.
std::unique_ptr<Searcher> make_inverted_index(const Table& rows, const Metric& metric);

// Exact, for any rows and metric, by measuring every pair.
std::unique_ptr<Searcher> make_scan(const Table& rows, const Metric& metric);

// Approximate, for any rows and metric. It serves no radius, and no new sparse rows.
std::unique_ptr<Searcher> make_approximate_index(const Table& rows, const Metric& metric,
                                                 Reduction reduction);

// For queries that are themselves distances to the rows, dense or sparse. With `skip_self`, the
// first query is row `first_row`.
void select_given(const Table& distances, Index first_row, const Request& request);

// The distance from each of `left` to each of `right`, which have the same layout.
template <class T>
void pairwise_distances(const Table& left, const Table& right, const Metric& metric,
                        Matrix<T> distances);

}  // namespace mf
