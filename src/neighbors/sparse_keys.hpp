// Keys between sparse rows, through an index of the rows that use each column.
//
// Most keys are a term for each of the two rows, and a correction for each column that they share.
// One pass over the columns of a query thus gives its keys to all rows. Where those sums cancel, an
// exact key comes from merging the two rows.
#pragma once

#include "neighbors/column_index.hpp"

namespace mf {

class SparseKeys {
 public:
  SparseKeys(const Table& rows, const Metric& metric);

  Index size() const { return rows_.rows; }
  const Metric& metric() const { return metric_; }

  // Whether `all_keys` is as quick as `lower_bounds`.
  bool has_quick_keys() const { return is_angular() || is_counted(); }

  // The key from a query to each row, to at least eleven digits.
  void all_keys(const Table& queries, Index query, double* keys) const;

  // For the other metrics: bounds that lie just below the keys, except under Chebyshev's,
  void lower_bounds(const Table& queries, Index query, double* bounds) const;
  // and one key to full precision.
  double exact_key(const Table& queries, Index query, Index row) const;

 private:
  // What a row brings to each of its keys. Its values count times `factor`, a power of two.
  struct Profile {
    double factor;
    double term;  // the key to the origin, or under angles the length
    double mean;  // under correlation
  };

  bool is_angular() const {
    return metric_.norm == Norm::cosine || metric_.norm == Norm::correlation;
  }
  bool is_counted() const { return metric_.norm == Norm::hamming || metric_.norm == Norm::jaccard; }
  Profile profile_of(const Table& table, Index i) const;
  Profile angular_profile_of(const Table& table, Index i) const;
  template <class Correction>
  void add_shared(const Table& queries, Index query, double factor, Correction correction,
                  double* sums) const;
  double estimate(const Table& queries, Index query, double* keys) const;
  void angular_keys(const Table& queries, Index query, double* keys) const;
  double direct_angular_key(const Table& queries, Index query, const Profile& own, Index row) const;

  Metric metric_;
  Table rows_;
  std::vector<double> factors_, terms_, means_;
  ColumnIndex index_;
};

}  // namespace mf
