// Items sorted by the group that each belongs to.
#pragma once

#include <numeric>
#include <vector>

#include "base/array.hpp"

namespace mf {

struct Grouping {
  std::vector<Index> offsets;
  std::vector<std::int32_t> items;  // ascending within a group

  Grouping() = default;
  Grouping(ConstSpan<std::int32_t> group_of, Index n_groups)
      : offsets(n_groups + 1), items(group_of.size()) {
    for (const std::int32_t group : group_of) ++offsets[group];
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    for (Index i = std::ssize(group_of) - 1; i >= 0; --i) {
      items[--offsets[group_of[i]]] = static_cast<std::int32_t>(i);
    }
  }

  Index size(Index group) const { return offsets[group + 1] - offsets[group]; }
  ConstSpan<std::int32_t> operator[](Index group) const {
    return ConstSpan<std::int32_t>(items).subspan(offsets[group], size(group));
  }
};

}  // namespace mf
