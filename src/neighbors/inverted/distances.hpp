// Reduced distances from one sparse query to all the rows, through the inverted index. Where the
// sums over shared columns cancel, the distance comes from merging the two rows.
#pragma once

#include "neighbors/exact.hpp"
#include "neighbors/inverted/index.hpp"

namespace mf {

class SparseDistances {
 public:
  SparseDistances(const Table& rows, const Metric& metric);

  Index size() const { return rows_.table.rows; }
  const Metric& metric() const { return metric_; }

  // Whether `all_rdists` is as quick as `lower_bounds`.
  bool has_quick_rdists() const { return metric_.is_angular() || is_counted(); }

  // The reduced distance to each row, to at least eleven digits.
  void all_rdists(const MeasuredRows& queries, Index query, double* rdists) const;

  // For the other metrics: bounds that lie just below those, except under Chebyshev's,
  void lower_bounds(const MeasuredRows& queries, Index query, double* bounds) const;
  // and one of them to full precision.
  double exact_rdist(const MeasuredRows& queries, Index query, Index row) const;

 private:
  bool is_counted() const { return metric_.norm == Norm::hamming || metric_.is_boolean(); }
  void add_shared(const MeasuredRows& queries, Index query, double* sums) const;
  void estimate(const MeasuredRows& queries, Index query, double* rdists) const;

  Metric metric_;
  MeasuredRows rows_;
  InvertedIndex index_;
};

}  // namespace mf
