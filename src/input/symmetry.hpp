#pragma once

#include "base/array.hpp"

namespace mf {

struct SquareScan {
  // The position of the first entry that differs from its mirror image beyond rounding, or -1.
  Index first_asymmetry;
  bool has_negative;
};

// One pass over a square matrix. Mirror images a and b agree when both are NaN, when
// |a - b| <= relative * |a|, or when |a - b| (|a| + |b|) <= floor^2 for the floor of either row.
template <class T>
SquareScan scan_square(ConstMatrix<T> matrix, double relative, ConstSpan<double> floors);

}  // namespace mf
