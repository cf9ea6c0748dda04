#pragma once

#include "linalg/sparse/triangle.hpp"

namespace mf {

// Eliminates the pivots in place, as L D⁻¹ Uᵀ with the diagonal D in both L and U. `sides` holds
// the lower triangle and the transpose of the upper one, or only the former if they are equal.
void eliminate_pivots(ConstSpan<Triangle> sides, double* inverse_pivots);

}  // namespace mf
