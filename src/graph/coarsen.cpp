// One level of greedy aggregation, as in algebraic multigrid. Both steps are one pass over the
// edges, and each level has a third of the points or so, which keeps a whole hierarchy cheap.
#include "graph/coarsen.hpp"

#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

constexpr std::int32_t kNone = -1;
constexpr Index kRowsPerPoll = 4096;

}  // namespace

Index group_points(SparseRows<float> graph, Span<std::int32_t> groups) {
  const Index n = graph.rows();
  // A group is named by its leader. Its mass is the sum of its points' degrees.
  Buffer<std::int32_t> leaders(n);
  Buffer<float> masses(n);
  parallel_for(n, kRowsPerPoll, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const float* values = graph.values.data();
      masses[i] = std::accumulate(values + graph.begin(i), values + graph.end(i), 0.0f);
      leaders[i] = static_cast<std::int32_t>(i);
      groups[i] = kNone;
    }
  });

  std::int32_t n_groups = 0;
  for (Index i = 0; i < n; ++i) {
    if (i % kRowsPerPoll == 0) poll_interrupt();
    if (groups[i] != kNone) continue;
    // Dividing by the mass keeps hubs and full groups from swallowing their surroundings.
    std::int32_t best = leaders[i];
    float best_pull = 0;
    for (Index e = graph.begin(i); e < graph.end(i); ++e) {
      const std::int32_t leader = leaders[graph.columns[e]];
      const float pull = leader == i ? 0 : graph.values[e] / masses[leader];
      best = pull > best_pull ? leader : best;
      best_pull = std::max(best_pull, pull);
    }
    if (groups[best] == kNone) groups[best] = n_groups++;
    groups[i] = groups[best];
    leaders[i] = best;
    masses[best] += masses[i];
  }
  return n_groups;
}

void contract_groups(SparseRows<float> graph, ConstSpan<std::int32_t> groups,
                     Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<float> values) {
  const Index n_groups = std::ssize(offsets) - 1;
  Buffer<std::int32_t> first_member(n_groups, kNone), next_member(graph.rows());
  for (auto i = static_cast<std::int32_t>(graph.rows()); i-- > 0;) {
    next_member[i] = std::exchange(first_member[groups[i]], i);
  }

  struct Tally {
    std::int32_t seen_by;
    float weight;
  };
  Buffer<Tally> tallies(n_groups, {kNone, 0});
  Index count = offsets[0] = 0;
  for (std::int32_t group = 0; group < n_groups; ++group) {
    if (group % kRowsPerPoll == 0) poll_interrupt();
    for (std::int32_t i = first_member[group]; i != kNone; i = next_member[i]) {
      for (Index e = graph.begin(i); e < graph.end(i); ++e) {
        Tally& tally = tallies[columns[count] = groups[graph.columns[e]]];
        count += std::exchange(tally.seen_by, group) != group;
        tally.weight += graph.values[e];
      }
    }
    for (Index e = offsets[group]; e < count; ++e) {
      values[e] = std::exchange(tallies[columns[e]].weight, 0.0f);
    }
    offsets[group + 1] = count;
  }
}

}  // namespace mf
