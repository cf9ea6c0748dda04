#pragma once

#include "base/array.hpp"

namespace mf {

// For each row of two blocks of distances, three numbers: the sum of after^2, the scale s that
// minimises the sum of (before - s * after)^2, and that least sum. The error at any other scale
// follows from them without cancellation.
void fit_distance_scales(ConstMatrix<double> before, ConstMatrix<double> after,
                         Matrix<double> sums);

}  // namespace mf
