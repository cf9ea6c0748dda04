#pragma once

#include "base/array.hpp"

namespace mf {

// Row i of `grams` is the k x k matrix of inner products among the differences from centre i to its
// k neighbours among the points. Differences are taken first, in double precision, and are then
// multiplied by `scale`.
template <class T>
void neighborhood_grams(ConstMatrix<T> points, ConstMatrix<T> centres,
                        ConstMatrix<std::int32_t> neighbors, double scale, Matrix<double> grams);

void neighborhood_grams(SparseRows<double> points, SparseRows<double> centres, Index n_features,
                        ConstMatrix<std::int32_t> neighbors, double scale, Matrix<double> grams);

}  // namespace mf
