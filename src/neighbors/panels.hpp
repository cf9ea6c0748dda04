// The register tile that compares many queries with many rows.
//
// Rows are stored transposed, in panels two vectors wide, so that each lane follows one row and no
// sum runs across lanes. A pair's result therefore has the same bits in whichever tile it falls.
#pragma once

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "base/simd.hpp"

namespace mf {

template <class T>
inline constexpr Index kPanelWidth = 2 * kLanes<T>;

// Two sums for each query fill half of the registers: AVX-512 has 32, and the others at least 16.
inline constexpr int kTileQueries = kLanes<float> == 16 ? 8 : 4;

template <class T>
class Panels {
 public:
  Panels() = default;
  // The caller must set every row.
  Panels(Index rows, Index depth)
      : rows_(round_up(rows, kPanelWidth<T>)), depth_(depth), values_(rows_ * depth) {
    const std::vector<T> zeros(depth);
    for (Index row = rows; row < rows_; ++row) set_row(row, zeros.data());
  }

  // With the rows of zeros that fill the last panel.
  Index padded_rows() const { return rows_; }
  Index depth() const { return depth_; }
  const T* panel(Index first_row) const { return values_.data() + first_row * depth_; }

  void set_row(Index row, const T* values) { set_strided(row, values, 1); }
  void copy_row(Index row, const Panels& source, Index source_row) {
    set_strided(row, source.values_.data() + start_of(source_row), kPanelWidth<T>);
  }

 private:
  Index start_of(Index row) const {
    const Index lane = row & (kPanelWidth<T> - 1);
    return (row - lane) * depth_ + lane;
  }

  void set_strided(Index row, const T* values, Index stride) {
    T* target = values_.data() + start_of(row);
    const Index depth = depth_;
#pragma GCC unroll 4
    for (Index j = 0; j < depth; ++j) target[j * kPanelWidth<T>] = values[j * stride];
  }

  Index rows_ = 0, depth_ = 0;
  Buffer<T> values_;
};

// Folds sum = step(sum, query value, row values) over the columns, for queries that lie `stride`
// apart and the rows from `begin` to `end`. Calls emit(query, first row, sums) with each vector.
template <int kQueries = kTileQueries, class T, class Step, class Emit>
void sweep(const Panels<T>& panels, Index begin, Index end, const T* queries, Index stride,
           Index n_queries, Step step, Emit emit, Index first = 0) {
  const Index depth = panels.depth();
  for (; first + kQueries <= n_queries; first += kQueries) {
    const T* tile = queries + first * stride;
    for (Index row = begin; row < end; row += kPanelWidth<T>) {
      const T* column = panels.panel(row);
      Lanes<T> left[kQueries], right[kQueries];
#pragma GCC unroll 8
      for (int q = 0; q < kQueries; ++q) left[q] = right[q] = Lanes<T>(T{});
      for (Index j = 0; j < depth; ++j, column += kPanelWidth<T>) {
        const Lanes<T> left_rows = load(column), right_rows = load(column + kLanes<T>);
#pragma GCC unroll 8
        for (int q = 0; q < kQueries; ++q) {
          const Lanes<T> value(tile[q * stride + j]);
          left[q] = step(left[q], value, left_rows);
          right[q] = step(right[q], value, right_rows);
        }
      }
#pragma GCC unroll 8
      for (int q = 0; q < kQueries; ++q) {
        emit(first + q, row, left[q]);
        emit(first + q, row + kLanes<T>, right[q]);
      }
    }
  }
  if constexpr (kQueries > 1) {
    sweep<kQueries / 2>(panels, begin, end, queries, stride, n_queries, step, emit, first);
  }
}

// Fills one row of `sums` for each query. The rows must be as long as the padded panels.
template <class T, class Step>
void sweep_all(const Panels<T>& panels, ConstMatrix<T> queries, Step step, T* sums) {
  const Index width = panels.padded_rows();
  sweep(
      panels, 0, width, queries.data, queries.columns, queries.rows, step,
      [=](Index query, Index row, Lanes<T> values) { store(sums + query * width + row, values); });
}

}  // namespace mf
