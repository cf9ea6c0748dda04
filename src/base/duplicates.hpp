// Hashes of rows, and the detection of duplicates by hashing.
#pragma once

#include "base/array.hpp"

namespace mf {

// A 64-bit hash of each row's values. It is the same whatever type and layout hold them. Zeros of
// either sign are equal, and so are all NaNs. Without `by_column`, the order of a row's values does
// not matter. std::uint16_t stands for half precision.
template <class T>
void hash_rows(ConstMatrix<T> rows, bool by_column, Span<std::uint64_t> hashes);

template <class T>
void hash_sparse_rows(ConstSpan<std::int64_t> offsets, ConstSpan<std::int64_t> columns,
                      ConstSpan<T> values, Span<std::uint64_t> hashes);

// For each hash, the first that equals it.
void first_equal_hashes(ConstSpan<std::uint64_t> hashes, Span<std::int32_t> first);

// Leader clustering of short rows. On entry first[i] is i for the rows that take part. Each then
// gets an earlier row that differs from it by at most `tolerance` times its size, if one is found.
// With `is_angular`, only the rows' directions are compared.
template <class T>
void first_near_duplicates(ConstMatrix<T> rows, double tolerance, bool is_angular,
                           Span<std::int32_t> first);

}  // namespace mf
