// One level of greedy aggregation, as in algebraic multigrid. Both steps are one pass over the
// edges, and each level has under half of the points, which keeps a whole hierarchy cheap.
#include "graph/coarsen.hpp"

#include <bit>
#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "graph/close_gaps.hpp"
#include "graph/members.hpp"
#include "graph/prefetch_row.hpp"

namespace mf {
namespace {

constexpr std::int32_t kNone = -1;
constexpr Index kRowsPerChunk = 256, kGroupsPerBlock = 256;
// With this many batches, few points of a batch choose the same group.
constexpr Index kBatches = 64;
// How far ahead the scattered reads are started.
constexpr Index kAhead = 8;

// A group is named by its leader. Its mass is the sum of its points' degrees.
struct Node {
  std::int32_t leader;
  float mass;
};

// The group that a point would join, as it is now: itself, if it has no edges. Dividing by the mass
// keeps hubs and large groups from absorbing all their neighbours.
Node best_group(SparseRows<float> graph, const Node* nodes, Index i) {
  auto best = static_cast<std::int32_t>(i);
  float best_strength = 0;
  for (Index e = graph.begin(i); e < graph.end(i); ++e) {
    const std::int32_t leader = nodes[graph.columns[e]].leader;
    const float strength = leader == i ? 0 : graph.values[e] / nodes[leader].mass;
    best = strength > best_strength ? leader : best;
    best_strength = std::max(best_strength, strength);
  }
  return {best, nodes[best].mass};
}

// Adds up the entries of a row that share a column, and returns how many are left. `places` is the
// room for an open-addressing table.
Index merge_repeats(Span<std::int32_t> columns, float* values, Buffer<std::int32_t>& places) {
  const std::uint64_t size = std::bit_ceil(8 * columns.size());
  places.assign(size, kNone);
  std::int32_t count = 0;
  for (Index e = 0; e < std::ssize(columns); ++e) {
    const std::int32_t column = columns[count] = columns[e];
    const float value = values[e];
    values[count] = 0;
    std::uint64_t slot = std::uint32_t(column) * 0x9e3779b9u * size >> 32;
    // An empty slot stands for the new entry, which spares an unpredictable branch.
    const auto place = [&] { return std::min<std::uint32_t>(places[slot], count); };
    while (columns[place()] != column) slot = (slot + 1) & (size - 1);
    values[places[slot] = place()] += value;
    count += places[slot] == count;
  }
  return count;
}

}  // namespace

// The points of a batch choose side by side, and then join in turn. Masses only grow, so a choice
// stands unless its own group has changed meanwhile: the result is that of a serial pass.
Index group_points(SparseRows<float> graph, Span<std::int32_t> groups) {
  const Index n = graph.rows();
  Buffer<Node> nodes(n), choices(round_up(divide_up(n, kBatches), kRowsPerChunk));
  parallel_for(n, kRowsPerChunk, [&](Index begin, Index end) {
    for (auto i = static_cast<std::int32_t>(begin); i < end; ++i) {
      const float* values = graph.values.data();
      nodes[i] = {i, std::accumulate(values + graph.begin(i), values + graph.end(i), 0.0f)};
      groups[i] = kNone;
    }
  });

  std::int32_t n_groups = 0;
  for (Index first = 0; first < n; first += std::ssize(choices)) {
    const Index count = std::min<Index>(std::ssize(choices), n - first);
    parallel_for(count, kRowsPerChunk, [&](Index begin, Index end) {
      for (Index at = begin, i = first + begin; at < end; ++at, ++i) {
        choices[at] = groups[i] == kNone ? best_group(graph, nodes.data(), i) : nodes[i];
      }
    });
    for (Index at = 0, i = first; at < count; ++at, ++i) {
      const std::int32_t later = choices[std::min(at + 2 * kAhead, count - 1)].leader;
      prefetch(&nodes[later]);
      prefetch(&groups[later]);
      if (groups[i] != kNone) continue;
      std::int32_t best = choices[at].leader;
      if (nodes[best].leader != best || nodes[best].mass != choices[at].mass) {
        best = best_group(graph, nodes.data(), i).leader;
      }
      if (groups[best] == kNone) groups[best] = n_groups++;
      groups[i] = groups[best];
      nodes[i].leader = best;
      nodes[best].mass += nodes[i].mass;
    }
  }
  return n_groups;
}

void contract_groups(SparseRows<float> graph, ConstSpan<std::int32_t> groups,
                     Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<float> values) {
  const Index n = graph.rows(), n_groups = std::ssize(offsets) - 1;
  Buffer<std::int32_t> members(n);
  const auto starts = list_members(n_groups, [&](Index i) { return groups[i]; }, members);

  // Each block of groups gets a region with room for all the edges of its members.
  Buffer<Index> regions(divide_up(n_groups, kGroupsPerBlock) + 1, 0);
  parallel_for(n_groups, kGroupsPerBlock, [&](Index begin, Index end) {
    Index room = 0;
    for (Index at = starts[begin]; at < starts[end]; ++at) {
      room += graph.end(members[at]) - graph.begin(members[at]);
    }
    regions[begin / kGroupsPerBlock + 1] = room;
  });
  std::partial_sum(regions.begin(), regions.end(), regions.begin());

  parallel_for(
      n_groups, kGroupsPerBlock, [] { return Buffer<std::int32_t>(); },
      [&](Index begin, Index end, Buffer<std::int32_t>& places) {
        const Index region = regions[begin / kGroupsPerBlock];
        Index count = region;
        for (Index group = begin; group < end; ++group) {
          // The members' edges are listed first, so that their cache misses overlap.
          Index listed = count;
          for (Index at = starts[group]; at < starts[group + 1]; ++at) {
            prefetch(&graph.offsets[members[std::min(at + 2 * kAhead, n - 1)]]);
            prefetch_row(graph, members[std::min(at + kAhead, n - 1)]);
            for (Index e = graph.begin(members[at]); e < graph.end(members[at]); ++e, ++listed) {
              columns[listed] = groups[graph.columns[e]];
              values[listed] = graph.values[e];
            }
          }
          count +=
              merge_repeats(columns.subspan(count, listed - count), values.data() + count, places);
          offsets[group + 1] = count - region;
        }
      });
  close_gaps(regions, kGroupsPerBlock, offsets, columns, values);
}

}  // namespace mf
