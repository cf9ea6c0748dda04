// The local radii of densMAP (Narayan, Berger and Cho, 2021), and their gradient.
#pragma once

#include "base/array.hpp"
#include "layout/negative_sampling/force_law.hpp"

namespace mf {

// For each point, the sums over its edges of q and of q s, as the two columns of `sums`. Its radius
// is the logarithm of their quotient.
void radius_sums(SparseRows<float> graph, ConstMatrix<float> layout, ForceLaw law,
                 Matrix<float> sums);

// The gradient of the sum over the points of factors[i] . sums[i], in a symmetric graph. An edge's
// part is cut to its weight times the law's gradient clip.
void radius_gradient(SparseRows<float> graph, ConstMatrix<float> layout, ForceLaw law,
                     ConstMatrix<float> factors, Matrix<float> gradient);

}  // namespace mf
