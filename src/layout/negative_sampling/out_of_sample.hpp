#pragma once

#include "base/array.hpp"
#include "layout/negative_sampling/force_law.hpp"

namespace mf {

// Places each new point where the attractions of its weighted neighbours on a fixed map balance.
// Lengths on the map are divided by `unit` before the law applies.
template <class T>
void place_by_attraction(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                         ConstMatrix<T> map, ForceLaw law, double unit, Matrix<T> placed);

}  // namespace mf
