// Distances and forces for a list of pairs of points, in any order.
#pragma once

#include "base/array.hpp"

namespace mf {

// The distance within each listed pair. The layout has a row for each point.
void listed_distances(ConstMatrix<std::int32_t> pairs, ConstMatrix<double> layout,
                      Span<double> distances);

// The forces when the points of each listed pair repel by its strength times their difference.
// The layout has a row for each point, and the forces a row for each coordinate.
void listed_forces(ConstMatrix<std::int32_t> pairs, ConstSpan<double> strengths,
                   ConstMatrix<double> layout, Matrix<double> forces);

}  // namespace mf
