// Merges the neighbour lists that searches of different subsets of the rows have found.
#pragma once

#include <cstdint>

#include "base/array.hpp"

namespace mf {

// Offers list i of `indices` and `distances`, whose entry j stands for `names[j]`, to the list
// `owners[i]` of the best ones. Those are ordered by distance and then by index, hold no index
// twice, and are padded with -1. The owners are distinct. The order of the calls does not matter.
template <class T>
void merge_neighbors(ConstSpan<std::int32_t> owners, ConstSpan<std::int32_t> names,
                     ConstMatrix<std::int32_t> indices, ConstMatrix<T> distances,
                     Matrix<std::int32_t> best_indices, Matrix<T> best_distances);

}  // namespace mf
