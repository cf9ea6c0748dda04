// Centres rows and projects them onto a few axes, in one pass and in double precision.
#pragma once

#include "base/array.hpp"

namespace mf {

// Writes the inner product of row - centre with each column of `axes`.
template <class T>
void project_rows(ConstMatrix<T> rows, ConstSpan<double> centre, ConstMatrix<double> axes,
                  Matrix<T> result);

}  // namespace mf
