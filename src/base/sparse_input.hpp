// Checks and sorts the caller's CSR matrix, whose indices are 32 or 64 bits wide.
#pragma once

#include "base/array.hpp"

namespace mf {

// Whether the offsets never fall and stay within the entries, and every column is in range.
// There is at least one offset.
template <class I>
bool are_indices_valid(ConstSpan<I> offsets, ConstSpan<I> columns, Index n_columns);

// Whether the columns of every row rise strictly. The indices are valid, and span all entries.
template <class I>
bool are_columns_rising(ConstSpan<I> offsets, ConstSpan<I> columns);

// Copies the entries with each row in the order of its columns. Equal columns keep their order.
template <class I, class T>
void sort_entries(ConstSpan<I> offsets, ConstSpan<I> columns, ConstSpan<T> values,
                  Span<I> sorted_columns, Span<T> sorted_values);

}  // namespace mf
