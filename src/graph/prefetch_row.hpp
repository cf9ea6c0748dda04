// For loops that visit the rows of a large graph out of order.
#pragma once

#include <algorithm>

#include "base/array.hpp"
#include "base/simd.hpp"

namespace mf {

// Starts to bring the first edges of a row into the cache. The processor follows a longer one.
inline void prefetch_row(SparseRows<float> graph, Index row) {
  constexpr Index kEdges = 48;
  const Index first = graph.begin(row),
              count = std::min<Index>(kEdges, std::ssize(graph.columns) - first);
  prefetch(graph.columns.data() + first, count);
  prefetch(graph.values.data() + first, count);
}

}  // namespace mf
