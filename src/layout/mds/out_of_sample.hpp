// Out-of-sample extension of metric MDS, by majorisation.
#pragma once

#include "base/array.hpp"

namespace mf {

// Moves each new point from where it stands to a minimum of its own stress against a fixed layout,
// which has a row for each coordinate. NaN targets are left out.
void minimize_own_stress(ConstMatrix<double> targets, ConstMatrix<double> layout, double tolerance,
                         int max_steps, Matrix<double> points);

}  // namespace mf
