#pragma once

#include <vector>

#include "linalg/sparse/square_matrix.hpp"

namespace mf {

// An elimination order that keeps fill low: the step at which each variable goes. Variables that
// share a step have the same neighbours by then.
std::vector<std::int32_t> minimum_degree_steps(const SquareMatrix& matrix);

}  // namespace mf
