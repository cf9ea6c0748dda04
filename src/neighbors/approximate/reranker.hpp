// Measures a query's candidates exactly, and keeps the best.
#pragma once

#include "base/top_k.hpp"
#include "neighbors/approximate/codes.hpp"

namespace mf {

class Reranker {
 public:
  Reranker(const Metric& metric, const MeasuredRows& queries, const MeasuredRows& rows)
      : metric_(metric), queries_(queries), rows_(rows) {}

  // The reduced distances from a query to the rows id(0) to id(count - 1).
  template <class Id>
  ConstSpan<double> measure(Index query, Index count, Id id) {
    pairs_.resize(count);
    rdists_.resize(count);
    for (Index i = 0; i < count; ++i) pairs_[i] = {static_cast<std::int32_t>(query), id(i)};
    exact_rdists(metric_, queries_, rows_, pairs_, rdists_.data());
    return rdists_;
  }

  // Starts the answer to a request, from the candidates id(0) to id(count - 1).
  template <class Id>
  void begin(const Request& request, Index query, Index count, Id id) {
    query_ = query;
    n_neighbors_ = request.n_neighbors;
    measure(query, count, id);
    added_.clear();
  }

  // False once the query has a duplicate for each neighbour.
  bool may_improve() const { return std::ranges::count(rdists_, 0.0) < n_neighbors_; }
  // Adds a candidate, which may be one already.
  void add(std::int32_t row) { added_.push_back(row); }
  void finish(const Request& request);

 private:
  const Metric& metric_;
  const MeasuredRows &queries_, &rows_;
  Index query_ = 0, n_neighbors_ = 0;
  std::vector<std::int32_t> added_;
  Buffer<Pair> pairs_;
  Buffer<double> rdists_;
  Shortlist shortlist_;
};

}  // namespace mf
