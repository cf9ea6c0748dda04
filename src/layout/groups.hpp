// Passes between the points of a layout and groups of them: sums go up, and gradients come down.
// A point's share is its part in its group's gradient. Empty `shares` stand for ones.
#pragma once

#include "base/array.hpp"

namespace mf {

// Each row of `sums` gets the sum of a group's coordinates, and then that of its shares.
void sum_groups(ConstMatrix<float> layout, ConstSpan<std::int32_t> groups, ConstSpan<float> shares,
                Matrix<double> sums);

// Adds to each point's gradient its group's, times its share and max(1 - (r / reach)^2, 0), where
// r is its distance from the group's centroid.
void add_group_gradients(ConstMatrix<float> layout, ConstSpan<std::int32_t> groups,
                         ConstSpan<float> shares, ConstMatrix<float> centroids,
                         ConstMatrix<float> group_gradients, float reach, Matrix<float> gradients);

}  // namespace mf
