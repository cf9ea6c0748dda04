// Compaction of CSR arrays that threads have filled in separate regions.
#pragma once

#include <cstring>

#include "base/array.hpp"
#include "base/parallel.hpp"

namespace mf {

// Joins blocks of sparse rows that threads wrote to separate regions. On entry, offsets[row + 1] is
// where a row ends, counted from the start of its block's region.
template <class T>
void close_gaps(ConstSpan<Index> regions, Index block_rows, Span<std::int64_t> offsets,
                Span<std::int32_t> columns, Span<T> values) {
  const Index n_rows = std::ssize(offsets) - 1;
  offsets[0] = 0;
  for (Index first = 0; first < n_rows; first += block_rows) {
    const Index from = regions[first / block_rows], to = offsets[first];
    const auto ends = offsets.subspan(first + 1, std::min(block_rows, n_rows - first));
    std::memmove(columns.data() + to, columns.data() + from, ends.back() * sizeof(std::int32_t));
    std::memmove(values.data() + to, values.data() + from, ends.back() * sizeof(T));
    for (std::int64_t& end : ends) end += to;
    poll_interrupt();
  }
}

}  // namespace mf
