// Keys between sparse rows, through an index of the rows that use each column.
//
// Most keys are a term for each of the two rows, and a correction for each column that they share.
// One pass over the columns of a query thus estimates its keys to all rows. The estimates can
// cancel, so an exact key comes from merging the two rows.
#pragma once

#include "neighbors/exact_keys.hpp"

namespace mf {

class SparseKeys {
 public:
  SparseKeys(const Table& rows, const Metric& metric);

  Index size() const { return rows_.table.rows; }
  const Metric& metric() const { return metric_; }

  // A lower bound on the key from a query to each row, a few roundings below it except under
  // Chebyshev's metric.
  void lower_bounds(const MeasuredRows& queries, Index query, double* bounds) const;

  double exact_key(const MeasuredRows& queries, Index query, Index row) const;

  // The key to each row: the estimate where little has cancelled, and else the exact one.
  void all_keys(const MeasuredRows& queries, Index query, double* keys) const;

 private:
  double estimate(const MeasuredRows& queries, Index query, double* keys) const;
  double factor(const MeasuredRows& rows, Index i) const;
  double own_term(const MeasuredRows& rows, Index i) const;
  template <class Correction>
  void add_shared(const MeasuredRows& queries, Index query, Correction correction,
                  double* sums) const;

  Metric metric_;
  MeasuredRows rows_;
  std::vector<double> own_terms_;
  // The columns in use, ascending, and for each the rows that use it with their scaled values.
  std::vector<std::int32_t> columns_;
  std::vector<Index> offsets_;
  Buffer<std::int32_t> users_;
  Buffer<double> values_;
};

}  // namespace mf
