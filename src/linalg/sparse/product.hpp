// Sparse matrix times a block of vectors (SpMM).
#pragma once

#include "base/array.hpp"

namespace mf {

// result = scale * matrix * block + shift * block + keep * result, which is one step of a
// three-term recurrence. The number of columns is a multiple of eight.
void multiply_add(SparseRows<double> matrix, ConstMatrix<double> block, double scale, double shift,
                  double keep, Matrix<double> result);

}  // namespace mf
