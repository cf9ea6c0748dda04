// Sums and sums of products of the columns of sparse rows, in double precision.
//
// A stored value counts as value - origin[its column]. The columns of a row may be in any order.
#pragma once

#include "base/array.hpp"

namespace mf {

// Adds one to the count of each listed column.
void count_columns(ConstSpan<std::int32_t> columns, Span<std::int64_t> counts);

// As add_group_sums in centring.hpp.
template <class T>
double add_sparse_group_sums(SparseRows<T> rows, ConstSpan<std::int32_t> groups,
                             ConstSpan<double> weights, ConstSpan<double> origin,
                             Matrix<double> sums);

// Sets the sum of squares of each column about its centre, with the zeros that are not stored.
void sparse_column_squares(SparseRows<double> rows, ConstSpan<double> centre, Span<double> sums);

// Adds H to `half`, where H + H' = S'S and S is the rows times `scale`.
template <class T>
void add_half_scatter(SparseRows<T> rows, ConstSpan<double> origin, double scale,
                      Matrix<double> half);

}  // namespace mf
