// Exact reduced distances between sparse rows, by merging their entries.
#pragma once

#include "neighbors/exact.hpp"

namespace mf {

// Sets the norm, mean and factor of row i.
void measure_sparse_row(const Metric& metric, MeasuredRows& rows, Index i);

// The fold of a row with the origin.
template <class Step>
double fold_with_origin(const Table& table, Index i, double factor, Step step) {
  double sum = 0;
  for (Index entry = table.begin(i); entry < table.begin(i + 1); ++entry) {
    sum = step(sum, table.value(entry) * factor, 0.0);
  }
  return sum;
}

double sparse_rdist(const Metric& metric, const MeasuredRows& left, Index i,
                    const MeasuredRows& right, Index j);

}  // namespace mf
