// Maximum variance unfolding in low rank (Burer-Monteiro): the augmented Lagrangian's inner solve.
#pragma once

#include "base/array.hpp"

namespace mf {

// The constraints l <= b, or l = b, on the squared length l of each edge, with the multiplier w and
// the penalty s of an augmented Lagrangian. An edge's updated multiplier is u = w + s (l - b),
// which an inequality keeps from falling below zero.
struct Constraints {
  ConstMatrix<std::int32_t> ends;
  ConstSpan<double> limits, multipliers, penalties;
  bool is_equality;
};

// Minimises the sum of (u^2 - w^2) / 2s, less the layout's sum of squares about its mean, until a
// step promises a gain below `tolerance`. `preconditioner` is positive definite, and approximates
// the Hessian along one coordinate. The layout's number of columns is a multiple of eight.
void unfold(const Constraints& constraints, SparseRows<double> preconditioner, double tolerance,
            int max_steps, Matrix<double> layout);

}  // namespace mf
