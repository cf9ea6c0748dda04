// Union-find with path halving, a few neighbour ranks at a time: most graphs are connected after
// the first few.
#include "graph/components.hpp"

#include <numeric>

#include "base/parallel.hpp"

namespace mf {

Index label_components(ConstMatrix<std::int32_t> neighbors, Span<std::int32_t> labels) {
  constexpr Index kRanksPerPass = 4;
  const Index n = neighbors.rows;

  // Until the end, a label is a parent, and never greater than its child.
  std::iota(labels.begin(), labels.end(), 0);
  const auto root_of = [&](std::int32_t point) {
    while (labels[point] != point) point = labels[point] = labels[labels[point]];
    return point;
  };

  Index n_components = n;
  for (Index from = 0, to = kRanksPerPass; from < neighbors.columns && n_components > 1;
       from = to, to *= 4) {
    for (std::int32_t i = 0; i < n && n_components > 1; ++i) {
      std::int32_t root = root_of(i);
      for (Index rank = from; rank < std::min(to, neighbors.columns); ++rank) {
        const std::int32_t other = root_of(neighbors(i, rank));
        if (other == root) continue;
        labels[std::max(root, other)] = std::min(root, other);
        root = std::min(root, other);
        --n_components;
      }
    }
    poll_interrupt();
  }

  std::int32_t next_label = 0;
  for (Index i = 0; i < n; ++i) labels[i] = labels[i] == i ? next_label++ : labels[labels[i]];
  return n_components;
}

}  // namespace mf
