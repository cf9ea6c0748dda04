// The push that all points give each other under Student's kernel.
//
// With c_ij = 1 / (1 + |y_i - y_j|^2), each function here and in mesh.hpp sets
// push[i] = sum over j of c_ij^(power + 1) (y_i - y_j), and returns the sum of c_ij^power over
// all ordered pairs of different points.
#pragma once

#include "base/array.hpp"
#include "layout/sne/tree.hpp"

namespace mf::sne {

double push_exactly(ConstMatrix<float> layout, float power, Matrix<float> push);

double push_by_tree(const Tree& tree, float angle, float power, Matrix<float> push);

}  // namespace mf::sne
