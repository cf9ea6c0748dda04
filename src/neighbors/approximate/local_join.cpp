#include "neighbors/approximate/local_join.hpp"

#include "base/parallel.hpp"
#include "neighbors/approximate/join.hpp"

namespace mf {
namespace {

// A snapshot of the graph. An edge is twice its other end, plus 1 if it is new.
class Edges {
 public:
  // Marks the entries that it takes as old.
  Edges(Pools& pools, Index width) : width_(width), forward_(pools.size() * width) {
    const Index n = pools.size();
    parallel_for(n, chunk_size_for(4 * width), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) {
        for (Index rank = 0; rank < width; ++rank) {
          forward_[row * width + rank] = 2 * pools.id(row, rank) + pools.is_new(row, rank);
          pools.mark_old(row, rank);
        }
      }
    });
  }

  // Finds the reverse edges of the rows from `begin` to `end`, which `list` then serves.
  void reverse(Index begin, Index end) {
    const auto list_edges = [&](Index row, auto add) {
      for (const std::int32_t edge : forward(row)) {
        const Index place = (edge >> 1) - begin;
        if (std::uint64_t(place) < std::uint64_t(end - begin)) add(place, 2 * row + (edge & 1));
      }
    };
    first_ = begin;
    reverse_ = {};
    reverse_ =
        Grouping(end - begin, (end - begin) * width_, std::ssize(forward_) / width_, list_edges);
  }

  // The forward edges of a row, and then the reverse ones that lead elsewhere.
  void list(Index row, std::vector<std::int32_t>& edges) const {
    const Ids own = forward(row);
    edges.resize(width_ + reverse_.size(row - first_));
    auto end = std::ranges::copy(own, edges.begin()).out;
    for (const std::int32_t edge : reverse_[row - first_]) {
      int n_mutual = 0;
      for (const std::int32_t other : own) n_mutual += (other ^ edge) <= 1;
      *end = edge;
      end += n_mutual == 0;
    }
    edges.erase(end, edges.end());
  }

 private:
  Ids forward(Index row) const { return Ids(forward_).subspan(row * width_, width_); }

  Index width_, first_ = 0;
  Buffer<std::int32_t> forward_;
  Grouping reverse_;
};

// The rows that meet around one row.
struct Neighborhood {
  void gather(const Edges& graph, Index row, Index width) {
    graph.list(row, edges);
    members.resize(std::min<Index>(std::ssize(edges), 2 * width));
    n_old = 0;
    for (Index i = 0, first_new = std::ssize(members); i < std::ssize(members); ++i) {
      members[edges[i] & 1 ? --first_new : n_old++] = edges[i] >> 1;
    }
    visitors.clear();
    for (const std::int32_t edge : std::span(edges).subspan(members.size())) {
      if (edge & 1) visitors.push_back(edge >> 1);
    }
    for (std::int32_t& edge : edges) edge >>= 1;
  }

  std::vector<std::int32_t> edges;
  // All pairs of members meet, unless both are among the first `n_old`.
  std::vector<std::int32_t> members;
  Index n_old = 0;
  // A hub's other reverse neighbours meet only its neighbours, which keeps the cost linear.
  std::vector<std::int32_t> visitors;
};

}  // namespace

void local_join(const Codes& codes, Pools& pools, Index width) {
  Edges graph(pools, width);
  struct Scratch {
    Join join;
    Neighborhood current, next;
  };
  const auto make_scratch = [&] { return Scratch{Join(codes, pools)}; };
  const auto join_rows = [&](Index begin, Index end, Scratch& scratch) {
    auto& [join, current, next] = scratch;
    next.gather(graph, begin, width);
    for (Index row = begin; row < end; ++row) {
      std::swap(current, next);
      if (row + 1 < end) next.gather(graph, row + 1, width);
      if (next.n_old < std::ssize(next.members)) join.prefetch(next.members);
      join.among(current.members, current.n_old);
      if (!current.visitors.empty())
        join.between(Ids(current.edges).first(width), current.visitors);
    }
  };
  // The reverse edges of many rows are found a part at a time, to bound their memory.
  constexpr Index kMinPartRows = 1 << 19, kMaxParts = 8;
  const Index n = codes.size(), n_parts = std::clamp<Index>(n / kMinPartRows, 1, kMaxParts);
  for (Index part = 0; part < n_parts; ++part) {
    const Index first = n * part / n_parts, count = n * (part + 1) / n_parts - first;
    graph.reverse(first, first + count);
    parallel_for(count, 128, make_scratch, [&](Index begin, Index end, Scratch& scratch) {
      join_rows(first + begin, first + end, scratch);
    });
  }
}

}  // namespace mf
