// Dense products, in parts that the pool's threads hand to a BLAS that is held to one thread.
#pragma once

#include "base/array.hpp"

namespace mf {

// Sets `products` to left right', less the `offsets` of its columns if there are any. `gemm` is
// BLAS's Fortran routine for T. If both sides are the same matrix, half of the work is spared.
// No side is empty, or as long as 2^31.
template <class T>
void multiply_in_tiles(void* gemm, ConstMatrix<T> left, ConstMatrix<T> right, ConstSpan<T> offsets,
                       Matrix<T> products);

// Sets `scatter` to D'D, where D is the result of centre_rows in the type Product, for which `syrk`
// is BLAS's Fortran routine. Each row of `squares` is room for the product of one band of rows.
// These are added in double precision.
template <class T, class Product>
void scatter_in_bands(void* syrk, ConstMatrix<T> rows, ConstSpan<std::int32_t> groups,
                      ConstMatrix<double> centres, double scale, Matrix<Product> squares,
                      Matrix<double> scatter);

}  // namespace mf
