// Products of a dense symmetric matrix with a few vectors (SYMM), in double precision whatever the
// matrix is stored in. Only the upper triangle is read.
#pragma once

#include "base/array.hpp"

namespace mf {

// Multiplies each row of `vectors` by the squares of scale * distances, whose diagonal is zero.
template <class T>
void multiply_by_squares(ConstMatrix<T> distances, double scale, ConstMatrix<double> vectors,
                         Matrix<double> products);

// Multiplies each row of `vectors` by the matrix without its diagonal.
template <class T>
void multiply_off_diagonal(ConstMatrix<T> matrix, ConstMatrix<double> vectors,
                           Matrix<double> products);

}  // namespace mf
