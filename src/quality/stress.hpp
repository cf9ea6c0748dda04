#pragma once

#include "base/array.hpp"

namespace mf {

// For each row of two blocks of distances, the sums of before^2, before * after and after^2.
void sum_distance_products(ConstMatrix<double> before, ConstMatrix<double> after,
                           Matrix<double> sums);

}  // namespace mf
