// Dense algebra on many small matrices. Each row of an argument holds one matrix, row-major.
#pragma once

#include "base/array.hpp"

namespace mf {

// Solves (G + ridge * trace(G) * I) w = 1 for each k x k Gram matrix G, and scales w to sum to 1.
void barycentric_weights(ConstMatrix<double> grams, double ridge, Matrix<double> weights);

// The largest eigenvalues of each size x size symmetric matrix, descending, and their eigenvectors
// one after another. The width of `values` says how many.
void small_eigenpairs(ConstMatrix<double> matrices, Index size, Matrix<double> values,
                      Matrix<double> vectors);

// Makes each row's vectors of this length orthonormal, in order. One that depends on the earlier
// ones becomes zero.
void orthonormalize_vectors(Matrix<double> vectors, Index length);

}  // namespace mf
