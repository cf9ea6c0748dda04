// All-pairs shortest paths by Bellman-Ford sweeps, for a group of neighbouring sources at a time,
// one source to a SIMD lane.
//
// Paths from nearby sources run the same way, so the distances from one vertex give an order that
// nearly suits them all. Sweeps in that order take the minimum over the edges whose far ends have
// changed, until nothing changes. The order decides only the number of sweeps: the result is exact.
//
// Vertices are renumbered group by group, and groups run in waves. By symmetry a group already has
// its distances to the vertices of earlier waves, which are "settled", so the graph left to sweep
// shrinks to nothing. Those distances wait, under the new numbers, in the group's own rows of the
// result, which it then overwrites under the caller's numbers.
#include <memory>

#include "base/transpose.hpp"
#include "graph/dijkstra.hpp"
#include "graph/shortest_paths.hpp"

namespace mf {
namespace {

// Four cache lines of sources outweigh the bookkeeping for an edge.
template <class T>
constexpr int kGroupSize = 256 / sizeof(T);
// More waves settle vertices sooner, and fewer leave more groups to run side by side.
constexpr Index kWaves = 12, kLeastWaveGroups = 4;

// One bit for each edge of a vertex. Beyond 64 edges, a bit stands for every 64th.
using EdgeSet = std::uint64_t;
constexpr Index kEdgeBits = 64;

// Groups of sources: breadth-first balls around the vertices of highest degree, then the rest.
template <class T>
std::vector<std::int32_t> grouped_order(SparseRows<T> graph) {
  const Index n = graph.rows();
  std::vector<std::int32_t> seeds(n), order, leftovers, ball;
  std::iota(seeds.begin(), seeds.end(), 0);
  std::ranges::stable_sort(seeds, {},
                           [&](std::int32_t v) { return graph.begin(v) - graph.end(v); });
  std::vector<char> is_taken(n);
  for (const std::int32_t seed : seeds) {
    if (std::exchange(is_taken[seed], true)) continue;
    ball.assign(1, seed);
    for (std::size_t next = 0; next < ball.size(); ++next) {
      const std::int32_t v = ball[next];
      for (Index e = graph.begin(v); e < graph.end(v) && ball.size() < kGroupSize<T>; ++e) {
        if (!std::exchange(is_taken[graph.columns[e]], true)) ball.push_back(graph.columns[e]);
      }
    }
    auto& destination = ball.size() == kGroupSize<T> ? order : leftovers;
    destination.insert(destination.end(), ball.begin(), ball.end());
  }
  order.insert(order.end(), leftovers.begin(), leftovers.end());
  return order;
}

// The graph under the new numbers. Each vertex lists its neighbours in increasing order, and so
// the settled ones first.
template <class T>
struct GroupedGraph {
  explicit GroupedGraph(SparseRows<T> given)
      : n(given.rows()),
        original(grouped_order(given)),
        renumbered(n),
        offsets(n + 1, 0),
        columns(given.columns.size()),
        lengths(columns.size()),
        reverse_bit(columns.size()) {
    for (std::int32_t v = 0; v < n; ++v) {
      renumbered[original[v]] = v;
      offsets[v + 1] = offsets[v] + given.end(original[v]) - given.begin(original[v]);
    }
    first_open = offsets;
    std::vector<Index> filled = offsets;
    for (std::int32_t v = 0; v < n; ++v) {
      for (Index e = given.begin(original[v]); e < given.end(original[v]); ++e) {
        const Index slot = filled[renumbered[given.columns[e]]]++;
        columns[slot] = v;
        lengths[slot] = given.values[e];
      }
    }
    std::ranges::fill(filled, 0);
    for (Index e = 0; e < offsets[n]; ++e) reverse_bit[e] = filled[columns[e]]++ % kEdgeBits;
  }

  void settle_below(Index count) {
    n_settled = count;
    for (Index v = count; v < n; ++v) {
      while (first_open[v] < offsets[v + 1] && columns[first_open[v]] < count) ++first_open[v];
    }
  }

  Index n, n_settled = 0;
  std::vector<std::int32_t> original, renumbered;
  std::vector<Index> offsets, first_open;
  Buffer<std::int32_t> columns;
  Buffer<T> lengths;
  Buffer<std::uint8_t> reverse_bit;  // this edge's bit in the EdgeSet of its far end
};

// A radix sort by the leading 24 bits of keys that are not negative.
template <class T>
void sort_roughly(std::vector<std::int32_t>& items, const T* keys,
                  std::vector<std::int32_t>& spare) {
  using Bits = xsimd::as_unsigned_integer_t<T>;
  constexpr int kKeyBits = 8 * sizeof(T);
  spare.resize(items.size());
  for (int shift = kKeyBits - 24; shift < kKeyBits; shift += 8) {
    const auto digit = [&](std::int32_t item) {
      return std::bit_cast<Bits>(keys[item]) >> shift & 255;
    };
    std::array<std::int32_t, 256> starts{};
    for (const std::int32_t item : items) ++starts[digit(item)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0);
    for (const std::int32_t item : items) spare[starts[digit(item)]++] = item;
    items.swap(spare);
  }
}

template <class T>
class GroupSolver {
 public:
  GroupSolver(const GroupedGraph<T>& graph, Matrix<T> result)
      : graph_(graph),
        result_(result),
        search_({graph.offsets, graph.columns, graph.lengths}),
        distances_(graph.n * kGroupSize<T>),
        keys_(graph.n),
        stale_(graph.n) {}

  // The sources are [begin, end), and later waves start at wave_end.
  void solve(Index begin, Index end, Index wave_end) {
    const auto source_row = [&](Index lane) { return result_.row(graph_.original[begin + lane]); };
    start(begin, end, source_row);
    order_open_vertices(begin, end);
    // Paths near the sources run every way. Finishing there first spares the far vertices.
    const Index n_open = std::ssize(order_);
    for (Index count = 4 * kGroupSize<T>; 2 * count < n_open; count *= 4) converge(count);
    converge(n_open);

    for (Index v = wave_end; v < graph_.n; ++v) {
      T* waiting = &result_(graph_.original[v], begin);
      for (int lane = 0; lane < kGroupSize<T>; lane += kLanes<T>)
        store(waiting + lane, load(at(v) + lane));
    }
    // A few rows at a time, so that the hardware can prefetch them all.
    for (Index first = 0; first < end - begin; first += kLanes<T>) {
      transpose<T>(
          graph_.n, std::min<Index>(kLanes<T>, end - begin - first),
          [&](Index column) { return at(graph_.renumbered[column]) + first; },
          [&](Index lane) { return source_row(first + lane); });
    }
  }

 private:
  static constexpr int kVectors = kGroupSize<T> / kLanes<T>;

  T* at(Index vertex) { return distances_.data() + vertex * kGroupSize<T>; }

  template <class SourceRow>
  void start(Index begin, Index end, SourceRow source_row) {
    const Index first_unknown = end - begin == kGroupSize<T> ? graph_.n_settled : 0;
    std::fill(at(first_unknown), at(graph_.n), std::numeric_limits<T>::infinity());
    transpose<T>(end - begin, graph_.n_settled, source_row, [&](Index v) { return at(v); });
    for (Index v = graph_.n_settled; v < graph_.n; ++v) {
      const Index n_known = graph_.first_open[v] - graph_.offsets[v];
      stale_[v] = n_known < kEdgeBits ? (EdgeSet{1} << n_known) - 1 : ~EdgeSet{0};
    }
    for (Index source = begin; source < end; ++source) {
      at(source)[source - begin] = 0;
      mark_neighbors_stale(source);
    }
  }

  // By distance from a settled vertex beside the group, whose row is finished, or else by a search.
  void order_open_vertices(Index begin, Index end) {
    Index member = begin;
    while (member < end && graph_.first_open[member] == graph_.offsets[member]) ++member;
    order_.resize(graph_.n - graph_.n_settled);
    std::iota(order_.begin(), order_.end(), graph_.n_settled);
    if (member < end) {
      const T* row = result_.row(graph_.original[graph_.columns[graph_.offsets[member]]]);
      for (const std::int32_t v : order_) keys_[v] = row[graph_.original[v]];
    } else {
      search_.run(static_cast<std::int32_t>(begin), keys_.data());
    }
    sort_roughly(order_, keys_.data(), spare_order_);
  }

  // Sweeps the first vertices of the order, outwards and inwards by turns.
  void converge(Index count) {
    for (bool outwards = true, changed = true; changed; outwards = !outwards) {
      changed = false;
      for (Index step = 0; step < count; ++step) {
        const std::int32_t v = order_[outwards ? step : count - 1 - step];
        if (stale_[v] != 0 && relax(v)) {
          mark_neighbors_stale(v);
          changed = true;
        }
      }
      poll_interrupt();
    }
  }

  // Returns whether any source has come nearer.
  bool relax(Index v) {
    T* own = at(v);
    std::array<Lanes<T>, kVectors> best;
    for (int part = 0; part < kVectors; ++part) best[part] = load(own + part * kLanes<T>);
    const std::int32_t* columns = graph_.columns.data();
    const T *lengths = graph_.lengths.data(), *distances = distances_.data();
    const EdgeSet stale = std::exchange(stale_[v], 0);
    for (Index first = graph_.offsets[v], end = graph_.offsets[v + 1]; first < end;
         first += kEdgeBits) {
      EdgeSet edges = stale & ~EdgeSet{0} >> std::max<Index>(first + kEdgeBits - end, 0);
      for (; edges != 0; edges &= edges - 1) {
        const Index e = first + std::countr_zero(edges);
        const T* other = distances + Index{columns[e]} * kGroupSize<T>;
        for (int part = 0; part < kVectors; ++part) {
          best[part] = xsimd::min(best[part], load(other + part * kLanes<T>) + lengths[e]);
        }
      }
    }
    xsimd::batch_bool<T> is_nearer(false);
    for (int part = 0; part < kVectors; ++part) {
      is_nearer |= best[part] < load(own + part * kLanes<T>);
      store(own + part * kLanes<T>, best[part]);
    }
    return xsimd::any(is_nearer);
  }

  void mark_neighbors_stale(Index v) {
    for (Index e = graph_.first_open[v], end = graph_.offsets[v + 1]; e < end; ++e) {
      stale_[graph_.columns[e]] |= EdgeSet{1} << graph_.reverse_bit[e];
    }
  }

  const GroupedGraph<T>& graph_;
  Matrix<T> result_;
  Dijkstra<T> search_;
  Buffer<T> distances_, keys_;
  Buffer<EdgeSet> stale_;  // the edges whose far ends have changed since the vertex was relaxed
  std::vector<std::int32_t> order_, spare_order_;
};

// The first groups write all over the result, and would fault in the same pages together.
template <class T>
void touch_pages(Matrix<T> matrix) {
  constexpr Index kPage = 4096 / sizeof(T);
  parallel_for(matrix.size(), 2048 * kPage, [&](Index begin, Index end) {
    for (Index i = begin; i < end; i += kPage) matrix.data[i] = 0;
  });
}

}  // namespace

template <class T>
void all_pairs_paths(SparseRows<T> given, Matrix<T> distances) {
  GroupedGraph<T> graph(given);
  touch_pages(distances);
  const Index wave_size = round_up(divide_up(graph.n, kWaves), kLeastWaveGroups * kGroupSize<T>);
  std::vector<std::unique_ptr<GroupSolver<T>>> solvers(thread_count());
  for (Index first = 0; first < graph.n; first += wave_size) {
    const Index last = std::min(graph.n, first + wave_size);
    graph.settle_below(first);
    for_each_chunk(last - first, kGroupSize<T>, [&](Index begin, Index end, int worker) {
      if (!solvers[worker]) solvers[worker] = std::make_unique<GroupSolver<T>>(graph, distances);
      solvers[worker]->solve(first + begin, first + end, last);
    });
  }
}

template void all_pairs_paths(SparseRows<float>, Matrix<float>);
template void all_pairs_paths(SparseRows<double>, Matrix<double>);

}  // namespace mf
