#pragma once

#include "base/array.hpp"

namespace mf {

// The constraints l <= b, or l = b, on the squared length l of each edge, with the multiplier w and
// the penalty s of an augmented Lagrangian. An edge pulls with the tension u = w + s (l - b), which
// an inequality keeps from falling below zero.
struct Springs {
  ConstMatrix<std::int32_t> ends;
  ConstSpan<double> limits, multipliers, penalties;
  bool is_equality;
};

// Minimises the sum of (u^2 - w^2) / 2s, less the layout's sum of squares about its mean, until a
// step promises a gain below `tolerance`. `stiffness` is a positive definite matrix that resembles
// the Hessian along one coordinate. The layout's columns come in eights.
void unfold(const Springs& springs, SparseRows<double> stiffness, double tolerance, int max_steps,
            Matrix<double> layout);

}  // namespace mf
