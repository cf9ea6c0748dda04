// The repulsive term of t-SNE's gradient, summed exactly or by Barnes-Hut.
//
// With c_ij = 1 / (1 + |y_i - y_j|^2), each function here and in multilevel_summation.hpp sets
// repulsion[i] = sum over j of c_ij^(power + 1) (y_i - y_j), and returns the sum of c_ij^power over
// all ordered pairs of different points.
#pragma once

#include "base/array.hpp"
#include "layout/tsne/barnes_hut.hpp"

namespace mf::tsne {

double exact_repulsion(ConstMatrix<float> layout, float power, Matrix<float> repulsion);

double barnes_hut_repulsion(const Tree& tree, float angle, float power, Matrix<float> repulsion);

}  // namespace mf::tsne
