#pragma once

#include "neighbors/search.hpp"

namespace mf {

// As rank_targets, but from the rows themselves, and without storing any distance. `coarse` is the
// rows less a centre, in a `unit` that is a power of two. The `points` ascend.
void rank_euclidean_targets(const Table& rows, ConstMatrix<float> coarse, double unit,
                            ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> targets,
                            Matrix<std::int32_t> n_nearer, Matrix<std::int32_t> n_tied);

}  // namespace mf
