// Lock-free union-find with path halving, a few neighbour ranks at a time: most graphs are
// connected after the first few. A root is the least point of its tree, whatever the threads do.
#include "graph/components.hpp"

#include <atomic>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kRanksPerPass = 4, kPointsPerChunk = 4096, kPointsAhead = 4;
constexpr auto kRelaxed = std::memory_order_relaxed;

class Forest {
 public:
  explicit Forest(Index n) : parents_(n) {
    for (std::int32_t i = 0; i < n; ++i) parents_[i].store(i, kRelaxed);
  }

  void prefetch(std::int32_t point) const { mf::prefetch(&parents_[point]); }

  std::int32_t root_of(std::int32_t point) {
    for (std::int32_t parent; (parent = parents_[point].load(kRelaxed)) != point;) {
      const std::int32_t above = parents_[parent].load(kRelaxed);
      // A needless store would take the cache line from the other cores.
      if (above != parent) parents_[point].store(above, kRelaxed);
      point = above;
    }
    return point;
  }

  // Returns whether the two were in different trees.
  bool join(std::int32_t a, std::int32_t b) {
    while ((a = root_of(a)) != (b = root_of(b))) {
      std::int32_t greater = std::max(a, b);
      if (parents_[greater].compare_exchange_weak(greater, std::min(a, b), kRelaxed)) return true;
    }
    return false;
  }

 private:
  Buffer<std::atomic<std::int32_t>> parents_;
};

}  // namespace

Index label_components(ConstMatrix<std::int32_t> neighbors, Span<std::int32_t> labels) {
  const Index n = neighbors.rows;
  Forest forest(n);
  Index n_components = n;
  for (Index from = 0, to = kRanksPerPass; from < neighbors.columns && n_components > 1;
       from = to, to *= 4) {
    n_components -= parallel_sum(n, kPointsPerChunk, [&](Index begin, Index end) {
      Index n_joined = 0;
      for (auto i = static_cast<std::int32_t>(begin); i < end; ++i) {
        for (Index rank = from; rank < std::min(to, neighbors.columns); ++rank) {
          forest.prefetch(neighbors(std::min(i + kPointsAhead, n - 1), rank));
          n_joined += forest.join(i, neighbors(i, rank));
        }
      }
      return n_joined;
    });
  }

  parallel_for(n, kPointsPerChunk, [&](Index begin, Index end) {
    for (auto i = static_cast<std::int32_t>(begin); i < end; ++i) labels[i] = forest.root_of(i);
  });
  std::int32_t next_label = 0;
  for (Index i = 0; i < n; ++i) labels[i] = labels[i] == i ? next_label++ : labels[labels[i]];
  return n_components;
}

}  // namespace mf
