// Single passes over the caller's data.
#pragma once

#include "base/array.hpp"

namespace mf {

// The position of the first NaN or infinity, or -1.
template <class T>
Index first_nonfinite(ConstSpan<T> values);

// For each row, the first row that equals it. Zeros of either sign are equal.
template <class T>
void first_copies(ConstMatrix<T> rows, Span<std::int32_t> first);

// The same for sparse rows, which must be sorted by column and store no zeros.
template <class T>
void first_copies(SparseRows<T> rows, Span<std::int32_t> first);

}  // namespace mf
