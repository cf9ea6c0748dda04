// Lengths of shortest paths. A graph stores every edge in both directions, with one length that is
// not negative. A vertex that no path reaches is infinitely far.
#pragma once

#include "base/array.hpp"

namespace mf {

template <class T>
void all_pairs_paths(SparseRows<T> graph, Matrix<T> distances);

// Column j takes the distances from sources[j], and vertex v has the row row_of_vertex[v].
template <class T>
void paths_from_sources(SparseRows<T> graph, ConstSpan<std::int32_t> sources,
                        ConstSpan<std::int32_t> row_of_vertex, Matrix<T> distances);

// Lists the vertices by increasing distance from the root, each after its parent.
template <class T>
void shortest_path_tree(SparseRows<T> graph, std::int32_t root, Span<std::int32_t> order,
                        Span<std::int32_t> parents);

}  // namespace mf
