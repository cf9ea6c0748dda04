// The two halves of SNE's gradient, for the kernel exp(-squared distance), summed exactly.
#pragma once

#include "base/array.hpp"
#include "layout/sne/attraction.hpp"

namespace mf::sne {

// pull[i] = sum over j of weight_ij (y_i - y_j).
void pull_linearly(const Attraction& attraction, ConstMatrix<float> layout, Matrix<float> pull);

// log_totals[i] = log of the sum over j != i of exp(-|y_i - y_j|^2).
void gaussian_log_totals(ConstMatrix<float> layout, Span<float> log_totals);

// push[i] = sum over j of (q_ij + q_ji) (y_i - y_j), q_ij = exp(-|y_i - y_j|^2 - log_totals[i]).
void gaussian_push(ConstMatrix<float> layout, ConstSpan<float> log_totals, Matrix<float> push);

}  // namespace mf::sne
