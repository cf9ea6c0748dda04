#pragma once

#include "base/array.hpp"

namespace mf {

// The lower triangle of a front, by columns. Pivot columns lie in the factor, where they stay; the
// square that is handed to the parent lies apart.
struct Triangle {
  // Vector operations may touch this many entries above the diagonal, which must be initialised.
  static constexpr Index kOverhang = 8;

  double* panel;
  double* remainder;
  Index size;
  Index n_pivots;

  Index first_row(Index column) const { return column < n_pivots ? 0 : n_pivots; }

  double* at(Index row, Index column) const {
    if (column < n_pivots) return panel + column * size + row;
    return remainder + (column - n_pivots) * (size - n_pivots) + (row - n_pivots);
  }
};

// Eliminates the pivots in place, as L D⁻¹ Uᵀ with the diagonal D in both L and U. `sides` holds
// the lower triangle and the transpose of the upper one, or only the former if they are equal.
void eliminate_pivots(ConstSpan<Triangle> sides, double* inverse_pivots);

}  // namespace mf
