// Paths from sources that lie far apart, which share no work: one Dijkstra search for each.
#include "graph/shortest_paths.hpp"

#include "base/transpose.hpp"
#include "graph/dijkstra.hpp"

namespace mf {

template <class T>
void paths_from_sources(SparseRows<T> graph, ConstSpan<std::int32_t> sources,
                        ConstSpan<std::int32_t> row_of_vertex, Matrix<T> distances) {
  // The searches of one round fill whole cache lines of the result.
  constexpr Index kSourcesPerRound = 32;
  const Index n = graph.rows(), n_sources = std::ssize(sources);
  const Index round_size = std::min(round_up(thread_count(), kSourcesPerRound), n_sources);
  Buffer<T> storage(round_size * n);
  const Matrix<T> found(storage.data(), round_size, n);

  for (Index first = 0; first < n_sources; first += round_size) {
    const Index count = std::min(round_size, n_sources - first);
    parallel_for(
        count, 1, [&] { return Dijkstra<T>(graph); },
        [&](Index j, Index, Dijkstra<T>& search) { search.run(sources[first + j], found.row(j)); });
    parallel_for(n, 256, [&](Index begin, Index end) {
      transpose<T>(
          count, end - begin, [&](Index j) { return &found(j, begin); },
          [&](Index v) { return &distances(row_of_vertex[begin + v], first); });
    });
  }
}

template <class T>
void shortest_path_tree(SparseRows<T> graph, std::int32_t root, Span<std::int32_t> order,
                        Span<std::int32_t> parents) {
  const Index n = graph.rows();
  Buffer<T> distances(n);
  std::ranges::fill(parents, root);
  Dijkstra<T>(graph).run(root, distances.data(), [&](std::int32_t vertex, std::int32_t parent) {
    parents[vertex] = parent;
  });
  std::vector<std::pair<T, std::int32_t>> by_distance(n);
  for (std::int32_t v = 0; v < n; ++v) by_distance[v] = {distances[v], v};
  std::sort(by_distance.begin(), by_distance.end());

  // A child can tie with its parent, so each vertex brings along its unlisted ancestors.
  std::vector<bool> is_listed(n);
  auto next = order.begin();
  for (auto [distance, vertex] : by_distance) {
    const auto lineage = next;
    for (; !is_listed[vertex]; vertex = parents[vertex]) {
      is_listed[vertex] = true;
      *next++ = vertex;
    }
    std::reverse(lineage, next);
  }
}

template void paths_from_sources(SparseRows<float>, ConstSpan<std::int32_t>,
                                 ConstSpan<std::int32_t>, Matrix<float>);
template void paths_from_sources(SparseRows<double>, ConstSpan<std::int32_t>,
                                 ConstSpan<std::int32_t>, Matrix<double>);
template void shortest_path_tree(SparseRows<double>, std::int32_t, Span<std::int32_t>,
                                 Span<std::int32_t>);

}  // namespace mf
