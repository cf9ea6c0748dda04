// The scatter of centred rows over a graph, with no centred copy of the rows.
#pragma once

#include "base/array.hpp"

namespace mf {

// Writes X'WX for a symmetric W, or X'W'WX if `is_squared`, where X holds (row - centre) * scale.
template <class T>
void graph_scatter(ConstMatrix<T> rows, ConstSpan<double> centre, double scale,
                   SparseRows<double> weights, bool is_squared, Matrix<double> result);

}  // namespace mf
