// The two terms of SNE's gradient, for the kernel exp(-squared distance), summed exactly.
#pragma once

#include "base/array.hpp"
#include "layout/tsne/attraction.hpp"

namespace mf::tsne {

// attraction[i] = sum over j of weight_ij (y_i - y_j).
void gaussian_attraction(const Attraction& edges, ConstMatrix<float> layout,
                         Matrix<float> attraction);

// log_totals[i] = log of the sum over j != i of exp(-|y_i - y_j|^2).
void gaussian_log_totals(ConstMatrix<float> layout, Span<float> log_totals);

// repulsion[i] = sum over j of (q_ij + q_ji) (y_i - y_j), where
// q_ij = exp(-|y_i - y_j|^2 - log_totals[i]).
void gaussian_repulsion(ConstMatrix<float> layout, ConstSpan<float> log_totals,
                        Matrix<float> repulsion);

}  // namespace mf::tsne
