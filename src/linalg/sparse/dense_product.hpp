// Sparse times sparse, and sparse times dense, both into a dense result.
#pragma once

#include "base/array.hpp"

namespace mf {

void multiply_into_dense(SparseRows<double> left, SparseRows<double> right, Matrix<double> product);

template <class T>
void multiply_by_dense(SparseRows<T> left, ConstMatrix<double> right, Matrix<double> product);

}  // namespace mf
