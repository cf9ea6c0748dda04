// Locality orders: numberings of a graph's vertices that keep neighbours close in memory.
#pragma once

#include "base/array.hpp"

namespace mf {

struct LevelShape {
  Index depth = 0;  // the most levels in one connected component
  Index width = 0;  // the most vertices in one level
};

// Breadth-first order, restarted at the first vertex that has not been reached.
LevelShape breadth_first_order(SparseRows<double> graph, Span<std::int32_t> order);

// Expands an order of groups into an order of their members, by a counting sort. Applied down a
// hierarchy of coarsenings, it makes every group of every level contiguous.
void refine_order(ConstSpan<std::int32_t> group_order, ConstSpan<std::int32_t> groups,
                  Span<std::int32_t> order);

// Writes the matrix with its rows and columns in the given order. Columns are left unsorted.
void permute_square(SparseRows<double> matrix, ConstSpan<std::int32_t> order,
                    Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<double> values);

}  // namespace mf
