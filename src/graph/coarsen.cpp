// One level of greedy aggregation, as in algebraic multigrid. Both steps are one pass over the
// edges, and each level has under half of the points, which keeps a whole hierarchy cheap.
#include "graph/coarsen.hpp"

#include <numeric>
#include <utility>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "graph/close_gaps.hpp"

namespace mf {
namespace {

constexpr std::int32_t kNone = -1;
constexpr Index kRowsPerPoll = 4096;
constexpr Index kGroupsPerBlock = 256;

struct Tally {
  std::int32_t seen_by;
  float weight;
};

// Adds up the entries of a row that share a column, and returns how many are left.
Index merge_repeats(std::int32_t row, Span<std::int32_t> columns, float* values,
                    Span<Tally> tallies) {
  Index count = 0;
  for (Index e = 0; e < std::ssize(columns); ++e) {
    Tally& tally = tallies[columns[count] = columns[e]];
    count += std::exchange(tally.seen_by, row) != row;
    tally.weight += values[e];
  }
  for (Index e = 0; e < count; ++e) values[e] = std::exchange(tallies[columns[e]].weight, 0.0f);
  return count;
}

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
    // Dividing by the mass keeps hubs and large groups from absorbing all their neighbours.
    std::int32_t best = leaders[i];
    float best_strength = 0;
    for (Index e = graph.begin(i); e < graph.end(i); ++e) {
      const std::int32_t leader = leaders[graph.columns[e]];
      const float strength = leader == i ? 0 : graph.values[e] / masses[leader];
      best = strength > best_strength ? leader : best;
      best_strength = std::max(best_strength, strength);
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
  // Each block of groups gets a region with room for all the edges of its members.
  Buffer<Index> regions(divide_up(n_groups, kGroupsPerBlock) + 1, 0);
  Buffer<std::int32_t> first_member(n_groups, kNone), next_member(graph.rows());
  for (auto i = static_cast<std::int32_t>(graph.rows()); i-- > 0;) {
    next_member[i] = std::exchange(first_member[groups[i]], i);
    regions[groups[i] / kGroupsPerBlock + 1] += graph.end(i) - graph.begin(i);
  }
  std::partial_sum(regions.begin(), regions.end(), regions.begin());

  parallel_for(
      n_groups, kGroupsPerBlock, [&] { return Buffer<Tally>(n_groups, {kNone, 0}); },
      [&](Index begin, Index end, Buffer<Tally>& tallies) {
        const Index region = regions[begin / kGroupsPerBlock];
        Index count = region;
        for (auto group = static_cast<std::int32_t>(begin); group < end; ++group) {
          // The members' edges are listed first, so that their cache misses overlap.
          const Index first = count;
          Index listed = first;
          for (std::int32_t i = first_member[group]; i != kNone; i = next_member[i]) {
            for (Index e = graph.begin(i); e < graph.end(i); ++e, ++listed) {
              columns[listed] = groups[graph.columns[e]];
              values[listed] = graph.values[e];
            }
          }
          count += merge_repeats(group, columns.subspan(first, listed - first),
                                 values.data() + first, tallies);
          offsets[group + 1] = count - region;
        }
      });
  close_gaps(regions, kGroupsPerBlock, offsets, columns, values);
}

}  // namespace mf
