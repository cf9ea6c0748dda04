// Compaction of CSR arrays that threads have filled in separate regions.
#pragma once

#include <cstring>
#include <vector>

#include "base/array.hpp"
#include "base/parallel.hpp"

namespace mf {

// Joins blocks of sparse rows that threads wrote to separate regions. On entry, offsets[row + 1] is
// where a row ends, counted from the start of its block's region.
template <class T>
void close_gaps(ConstSpan<Index> regions, Index block_rows, Span<std::int64_t> offsets,
                Span<std::int32_t> columns, Span<T> values) {
  constexpr Index kBlocksPerChunk = 4;
  const Index n_rows = std::ssize(offsets) - 1, n_blocks = divide_up(n_rows, block_rows);
  const auto ends_of = [&](Index block) {
    const Index first = block * block_rows;
    return offsets.subspan(first + 1, std::min(block_rows, n_rows - first));
  };
  std::vector<Index> targets(n_blocks + 1);
  for (Index block = 0; block < n_blocks; ++block) {
    targets[block + 1] = targets[block] + ends_of(block).back();
  }
  offsets[0] = 0;

  // Blocks move in waves, each of as many as fit the room that the earlier ones have left.
  for (Index first = 0, last; first < n_blocks; first = last) {
    for (last = first + 1; last < n_blocks && targets[last + 1] <= regions[first];) ++last;
    parallel_for(last - first, kBlocksPerChunk, [&](Index begin, Index end) {
      for (Index block = first + begin; block < first + end; ++block) {
        const Index from = regions[block], to = targets[block], count = targets[block + 1] - to;
        std::memmove(columns.data() + to, columns.data() + from, count * sizeof(std::int32_t));
        std::memmove(values.data() + to, values.data() + from, count * sizeof(T));
        for (std::int64_t& row_end : ends_of(block)) row_end += to;
      }
    });
  }
}

}  // namespace mf
