#include "graph/ordering.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "graph/members.hpp"

namespace mf {

LevelShape breadth_first_order(SparseRows<double> graph, Span<std::int32_t> order) {
  const Index n = graph.rows();
  Buffer<std::uint8_t> reached(n, 0);
  LevelShape shape;
  Index head = 0, tail = 0;
  const auto reach = [&](std::int32_t row) {
    if (tail == n) return;
    order[tail] = row;  // kept only if it is new, which spares an unpredictable branch
    tail += !reached[row];
    reached[row] = 1;
  };

  for (std::int32_t start = 0; start < n; ++start) {
    reach(start);
    for (Index depth = 1; head < tail; ++depth) {
      shape = {std::max(shape.depth, depth), std::max(shape.width, tail - head)};
      for (const Index level_end = tail; head < level_end; ++head) {
        const Index end = graph.end(order[head]);
        for (Index entry = graph.begin(order[head]); entry < end; ++entry) {
          reach(graph.columns[entry]);
        }
      }
      poll_interrupt();
    }
  }
  return shape;
}

void refine_order(ConstSpan<std::int32_t> group_order, ConstSpan<std::int32_t> groups,
                  Span<std::int32_t> order) {
  Buffer<std::int32_t> ranks(group_order.size());
  parallel_for(std::ssize(ranks), chunk_size_for(4), [&](Index begin, Index end) {
    for (auto rank = static_cast<std::int32_t>(begin); rank < end; ++rank) {
      ranks[group_order[rank]] = rank;
    }
  });
  list_members(std::ssize(ranks), [&](Index i) { return ranks[groups[i]]; }, order);
}

void permute_square(SparseRows<double> matrix, ConstSpan<std::int32_t> order,
                    Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<double> values) {
  constexpr Index kRowsPerChunk = 1024;
  const Index n = matrix.rows();
  Buffer<std::int32_t> position(n);
  offsets[0] = 0;
  for (std::int32_t row = 0; row < n; ++row) {
    position[order[row]] = row;
    offsets[row + 1] = offsets[row] + matrix.end(order[row]) - matrix.begin(order[row]);
  }
  parallel_for(n, kRowsPerChunk, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      Index source = matrix.begin(order[row]);
      for (Index entry = offsets[row]; entry < offsets[row + 1]; ++entry, ++source) {
        columns[entry] = position[matrix.columns[source]];
        values[entry] = matrix.values[source];
      }
    }
  });
}

}  // namespace mf
