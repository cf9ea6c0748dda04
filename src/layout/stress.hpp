// The stress of a layout: the sum over pairs of w (d - t)^2, for the distance d in the layout, the
// target t and the weight w. The force on a point is minus half its gradient.
#pragma once

#include "base/array.hpp"

namespace mf {

// The layout has a row for each coordinate and a column for each point. `sums` has the rows of the
// force and then two more, which add up to the stress and to the sum of w d^2. Targets are
// multiplied by `scale`. Weights with no rows stand for ones, and a weight of zero excuses a NaN.
template <class T>
void stress_forces(ConstMatrix<T> targets, double scale, ConstMatrix<T> weights,
                   ConstMatrix<double> layout, Matrix<double> sums);

// The distance within each listed pair. Here the layout has a row for each point.
void listed_distances(ConstMatrix<std::int32_t> pairs, ConstMatrix<double> layout,
                      Span<double> distances);

// The forces when each listed pair pushes its points apart by its strength times their difference.
// The layout has a row for each point, and the forces a row for each coordinate.
void listed_forces(ConstMatrix<std::int32_t> pairs, ConstSpan<double> strengths,
                   ConstMatrix<double> layout, Matrix<double> forces);

// Moves each new point from where it stands to a minimum of its own stress against a fixed layout,
// which has a row for each coordinate. NaN targets are left out.
void minimize_own_stress(ConstMatrix<double> targets, ConstMatrix<double> layout, double tolerance,
                         int max_steps, Matrix<double> points);

}  // namespace mf
