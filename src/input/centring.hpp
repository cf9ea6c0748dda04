// Passes that measure and remove offsets, in double precision whatever the data's type.
//
// `groups` gives each row's group, and is empty when all rows are in group 0.
#pragma once

#include "base/array.hpp"

namespace mf {

// Adds row - origin to the sum of the row's group. Returns the largest difference in size.
template <class T>
double add_group_sums(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups, ConstSpan<double> origin,
                      Matrix<double> sums);

// Writes (row - the centre of its group) * scale.
template <class T, class Result>
void centre_rows(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups, ConstMatrix<double> centres,
                 double scale, Matrix<Result> result);

}  // namespace mf
