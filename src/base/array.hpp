// Views of arrays that someone else owns. Point numbers are 32-bit; sizes and offsets are 64-bit.
#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

namespace mf {

using Index = std::int64_t;

template <class T>
using Span = std::span<T>;

template <class T>
using ConstSpan = std::span<const T>;

// Contiguous and row-major.
template <class T>
struct Matrix {
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;

  Matrix() = default;
  Matrix(T* data, Index rows, Index columns) : data(data), rows(rows), columns(columns) {}
  Matrix(const Matrix<std::remove_const_t<T>>& other)
      : Matrix(other.data, other.rows, other.columns) {}

  T* row(Index i) const { return data + i * columns; }
  T& operator()(Index i, Index j) const { return row(i)[j]; }
  Index size() const { return rows * columns; }
};

template <class T>
using ConstMatrix = Matrix<const T>;

// Compressed sparse rows: row i owns the entries from begin(i) up to end(i).
template <class T>
struct SparseRows {
  ConstSpan<std::int64_t> offsets;
  ConstSpan<std::int32_t> columns;
  ConstSpan<T> values;

  SparseRows() = default;
  SparseRows(ConstSpan<std::int64_t> offsets, ConstSpan<std::int32_t> columns, ConstSpan<T> values)
      : offsets(offsets), columns(columns), values(values) {}

  Index rows() const { return static_cast<Index>(offsets.size()) - 1; }
  Index begin(Index i) const { return offsets[i]; }
  Index end(Index i) const { return offsets[i + 1]; }
};

constexpr Index divide_up(Index value, Index step) { return (value + step - 1) / step; }
constexpr Index round_up(Index value, Index step) { return divide_up(value, step) * step; }

}  // namespace mf
