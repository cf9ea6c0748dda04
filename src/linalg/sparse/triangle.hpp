#pragma once

#include "base/array.hpp"

namespace mf {

// The lower triangle of a front, packed by columns. Pivot columns lie in the factor, where they
// stay; the contribution block lies apart.
struct Triangle {
  // Vector operations may touch this many entries above the diagonal, which must be initialised.
  static constexpr Index kOverhang = 7;

  double* panel;
  double* contribution;
  Index size;
  Index n_pivots;

  // The room for the first `n_columns` columns of a triangle with this side.
  static constexpr Index packed_size(Index side, Index n_columns) {
    return n_columns * (side + kOverhang) - n_columns * (n_columns - 1) / 2;
  }

  // The place of an entry in a triangle with this side.
  static constexpr Index offset(Index side, Index row, Index column) {
    return packed_size(side, column) + kOverhang + row - column;
  }

  double* at(Index row, Index column) const {
    if (column < n_pivots) return panel + offset(size, row, column);
    return contribution + offset(size - n_pivots, row - n_pivots, column - n_pivots);
  }
};

}  // namespace mf
