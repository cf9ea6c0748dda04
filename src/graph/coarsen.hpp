// Graph coarsening by aggregation.
#pragma once

#include "base/array.hpp"

namespace mf {

// Gathers the points of a symmetric graph of affinities into small groups along heavy edges, and
// returns how many there are. Only a point without edges stays alone.
Index group_points(SparseRows<float> graph, Span<std::int32_t> groups);

// The graph among the groups, in which weights add up and inner edges become self-loops. Its
// columns are not sorted. `columns` and `values` need room for as many entries as `graph` has.
void contract_groups(SparseRows<float> graph, ConstSpan<std::int32_t> groups,
                     Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<float> values);

}  // namespace mf
