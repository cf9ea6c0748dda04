// Group means and centring, in double precision whatever the data's type.
//
// `groups` gives each row's group, and is empty when all rows are in group 0.
#pragma once

#include "base/array.hpp"

namespace mf {

inline Index group_of(ConstSpan<std::int32_t> groups, Index row) {
  return groups.empty() ? 0 : groups[row];
}

template <class T, class Result>
void centre_row(const T* row, const double* centre, Index length, double scale,
                Result* __restrict target) {
  for (Index j = 0; j < length; ++j) target[j] = static_cast<Result>((row[j] - centre[j]) * scale);
}

// Adds row - origin, times its weight unless `weights` is empty, to the sum of the row's group.
// Returns the largest absolute difference.
template <class T>
double add_group_sums(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups,
                      ConstSpan<double> weights, ConstSpan<double> origin, Matrix<double> sums);

// Adds the square of each entry to the sum of its column.
template <class T>
void add_column_squares(ConstMatrix<T> rows, Span<double> sums);

// Writes (row - the centre of its group) * scale.
template <class T, class Result>
void centre_rows(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups, ConstMatrix<double> centres,
                 double scale, Matrix<Result> result);

}  // namespace mf
