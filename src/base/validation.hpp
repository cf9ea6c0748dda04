// Single passes that check the caller's data for non-finite values and for symmetry.
#pragma once

#include "base/array.hpp"

namespace mf {

// The position of the first NaN or infinity, or -1.
template <class T>
Index first_nonfinite(ConstSpan<T> values);

struct SquareScan {
  // The position of the first entry that differs from its transpose beyond rounding, or -1.
  Index first_asymmetry;
  bool has_negative;
};

// One pass over a square matrix. Entries a and b across the diagonal agree when both are NaN, when
// |a - b| <= relative * |a|, or when |a - b| (|a| + |b|) <= floor^2 for the floor of either row.
template <class T>
SquareScan scan_square(ConstMatrix<T> matrix, double relative, ConstSpan<double> floors);

}  // namespace mf
