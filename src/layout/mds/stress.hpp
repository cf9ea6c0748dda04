// The stress of a layout: the sum over pairs of w (d - t)^2, for the distance d in the layout, the
// target t and the weight w. The force on a point is minus half its gradient.
#pragma once

#include "base/array.hpp"

namespace mf {

// The layout has a row for each coordinate and a column for each point. `sums` has the rows of the
// force and then two more, which add up to the stress and to the sum of w d^2. Targets are
// multiplied by `scale`. Empty weights stand for ones. A target may be NaN where its weight is 0.
template <class T>
void stress_forces(ConstMatrix<T> targets, double scale, ConstMatrix<T> weights,
                   ConstMatrix<double> layout, Matrix<double> sums);

}  // namespace mf
