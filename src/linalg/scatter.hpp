// Scatter matrices of centred rows, with no centred copy of the rows.
#pragma once

#include "base/array.hpp"

namespace mf {

// Writes X'X, where X holds (row - the centre of its group) * scale. `groups` is empty when all
// rows are in group 0. With `in_single`, short runs of rows are multiplied in single precision.
template <class T>
void group_scatter(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups, ConstMatrix<double> centres,
                   double scale, bool in_single, Matrix<double> result);

// Writes X'WX for a symmetric W, or X'W'WX if `is_squared`, where X holds (row - centre) * scale.
template <class T>
void graph_scatter(ConstMatrix<T> rows, ConstSpan<double> centre, double scale,
                   SparseRows<double> weights, bool is_squared, Matrix<double> result);

}  // namespace mf
