// Finds duplicate rows by hashing.
#pragma once

#include "base/array.hpp"

namespace mf {

// For each row, the first row that equals it. Zeros of either sign are equal.
template <class T>
void first_duplicates(ConstMatrix<T> rows, Span<std::int32_t> first);

// The same for sparse rows, which must be sorted by column and store no zeros.
template <class T>
void first_duplicates(SparseRows<T> rows, Span<std::int32_t> first);

}  // namespace mf
