// The product of two sparse matrices, where the result is about full.
#pragma once

#include "base/array.hpp"

namespace mf {

void multiply_into_dense(SparseRows<double> left, SparseRows<double> right, Matrix<double> product);

}  // namespace mf
