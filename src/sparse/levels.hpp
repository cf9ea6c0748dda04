#pragma once

#include "base/array.hpp"

namespace mf {

struct LevelShape {
  Index depth = 0;  // the most steps from a start
  Index width = 0;  // the most rows at one number of steps
};

// Orders the rows breadth first, starting anew at the first row that has not been reached.
LevelShape breadth_first_order(SparseRows<double> matrix, Span<std::int32_t> order);

// Writes the matrix with its rows and columns in the given order. Columns are left unsorted.
void permute_square(SparseRows<double> matrix, ConstSpan<std::int32_t> order,
                    Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<double> values);

}  // namespace mf
