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

// Two sums for each query fill half of the registers.
inline constexpr int kTileQueries = kVectorRegisters / 4;

template <class T>
class Panels {
 public:
  Panels() = default;
  // The caller must set every row.
  Panels(Index rows, Index depth) {
    reshape(rows, depth);
    const std::vector<T> zeros(depth);
    for (Index row = rows; row < rows_; ++row) set_row(row, zeros.data());
  }

  // Leaves all values undefined, those of the padding too.
  void reshape(Index rows, Index depth) {
    rows_ = round_up(rows, kPanelWidth<T>);
    depth_ = depth;
    if (std::ssize(values_) < rows_ * depth) values_.resize(rows_ * depth);
  }

  // With the rows of zeros that fill the last panel.
  Index padded_rows() const { return rows_; }
  Index depth() const { return depth_; }

  // Column j of a row. The following rows of its panel come next, and column j + 1 a panel's width
  // later.
  const T* at(Index row, Index j) const { return values_.data() + place_of(row, j); }
  T* at(Index row, Index j) { return values_.data() + place_of(row, j); }

  void set_row(Index row, const T* values) {
    T* target = at(row, 0);
    const Index depth = depth_;
#pragma GCC unroll 4
    for (Index j = 0; j < depth; ++j) target[j * kPanelWidth<T>] = values[j];
  }

 private:
  Index place_of(Index row, Index j) const {
    const Index lane = row & (kPanelWidth<T> - 1);
    return (row - lane) * depth_ + j * kPanelWidth<T> + lane;
  }

  Index rows_ = 0, depth_ = 0;
  Buffer<T> values_;
};

// A step that differs by column has `at`, which gives that of column j.
template <class Step>
auto step_at(const Step& step, Index j) {
  if constexpr (requires { step.at(j); }) {
    return step.at(j);
  } else {
    return step;
  }
}

template <int kQueries, int kVectors, class T, class Step, class Emit>
inline void sweep_tile(const T* column, Index depth, const T* const* queries, Step step,
                       Emit emit) {
  Lanes<T> left[kQueries], right[kQueries];
#pragma GCC unroll 8
  for (int q = 0; q < kQueries; ++q) left[q] = right[q] = Lanes<T>(T{});
  for (Index j = 0; j < depth; ++j, column += kPanelWidth<T>) {
    const auto column_step = step_at(step, j);
    const Lanes<T> left_rows = load(column);
    const Lanes<T> right_rows = kVectors == 2 ? load(column + kLanes<T>) : left_rows;
#pragma GCC unroll 8
    for (int q = 0; q < kQueries; ++q) {
      const Lanes<T> value(queries[q][j]);
      left[q] = column_step(left[q], value, left_rows);
      if constexpr (kVectors == 2) right[q] = column_step(right[q], value, right_rows);
    }
  }
#pragma GCC unroll 8
  for (int q = 0; q < kQueries; ++q) {
    emit(q, 0, left[q]);
    if constexpr (kVectors == 2) emit(q, kLanes<T>, right[q]);
  }
}

// Folds sum = step(sum, query value, row values) over the first `depth` columns, for the queries at
// query_of(i) and the rows from `begin` to `end`. Calls emit(i, first row, sums) with each vector.
template <int kQueries = kTileQueries, class T, class QueryOf, class Step, class Emit>
void sweep_columns(const Panels<T>& panels, Index depth, Index begin, Index end, QueryOf query_of,
                   Index n_queries, Step step, Emit emit, Index first = 0) {
  for (; first + kQueries <= n_queries; first += kQueries) {
    const T* queries[kQueries];
    for (int q = 0; q < kQueries; ++q) queries[q] = query_of(first + q);
    Index row = begin;
    const auto emit_tile = [&](int q, int lane, Lanes<T> sums) {
      emit(first + q, row + lane, sums);
    };
    for (; row + kLanes<T> < end; row += kPanelWidth<T>) {
      sweep_tile<kQueries, 2>(panels.at(row, 0), depth, queries, step, emit_tile);
    }
    if (row < end) sweep_tile<kQueries, 1>(panels.at(row, 0), depth, queries, step, emit_tile);
  }
  if constexpr (kQueries > 1) {
    sweep_columns<(kQueries > 4 ? 4 : 1)>(panels, depth, begin, end, query_of, n_queries, step,
                                          emit, first);
  }
}

// The same over all columns and whole panels, for queries that lie `stride` apart.
template <int kQueries = kTileQueries, class T, class Step, class Emit>
void sweep(const Panels<T>& panels, Index begin, Index end, const T* queries, Index stride,
           Index n_queries, Step step, Emit emit) {
  const auto query_of = [=](Index i) { return queries + i * stride; };
  sweep_columns<kQueries>(panels, panels.depth(), begin, round_up(end, kPanelWidth<T>), query_of,
                          n_queries, step, emit);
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
