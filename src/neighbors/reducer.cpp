#include "neighbors/reducer.hpp"

#include "base/parallel.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

// Clamping brings no two rows farther apart, and keeps sums of squares in range.
constexpr float kLargestCoordinate = 1e14f;
constexpr Index kBlockRows = 32;

float length_of(const float* values, Index count) {
  Floats squares(0);
  Index j = 0;
  for (; j + kLanes<float> <= count; j += kLanes<float>) {
    squares = xsimd::fma(load(values + j), load(values + j), squares);
  }
  float square = xsimd::reduce_add(squares);
  for (; j < count; ++j) square += values[j] * values[j];
  return std::sqrt(square);
}

}  // namespace

Reducer::Reducer(const Metric& metric, Reduction reduction)
    : metric_(metric),
      centre_(reduction.centre.begin(), reduction.centre.end()),
      axes_(reduction.axes.rows, reduction.axes.columns),
      n_axes_(reduction.axes.rows) {
  for (Index i = 0; i < n_axes_; ++i) axes_.set_row(i, reduction.axes.row(i));
  // Each projected coordinate is a sum over all columns, whose every term may round.
  const double n_roundings = 4 + std::sqrt(n_axes_) * static_cast<double>(centre_.size() + 2);
  error_ = static_cast<float>(n_roundings * 0x1p-24);
}

// A missing value stays NaN.
float Reducer::centre_row(const MeasuredRows& rows, Index i, std::vector<double>& scratch,
                          float* target) const {
  const bool has_direction = metric_.is_angular() && rows.norms[i] > 0;
  const double shrink = has_direction ? 1 / rows.norms[i] : 1, scale = metric_.scale;
  const Index columns = rows.table.columns;
  const double* centre = centre_.data();
  const auto write = [&](const auto* row) {
    for (Index j = 0; j < columns; ++j) {
      const auto value = static_cast<float>((row[j] * shrink - centre[j]) * scale);
      const float capped = value > kLargestCoordinate ? kLargestCoordinate : value;
      target[j] = capped < -kLargestCoordinate ? -kLargestCoordinate : capped;
    }
  };
  if (rows.is_single()) {
    write(rows.table.row<float>(i));
  } else {
    scratch.resize(columns);
    rows.read(i, scratch.data());
    write(scratch.data());
  }
  return length_of(target, columns);
}

void Reducer::reduce(const MeasuredRows& rows, Index first, Matrix<float> vectors,
                     float* lengths) const {
  std::vector<double> scratch;
  if (!is_projecting()) {
    for (Index i = 0; i < vectors.rows; ++i) {
      vectors(i, width() - 1) = 0;
      lengths[i] = centre_row(rows, first + i, scratch, vectors.row(i));
    }
    return;
  }
  Buffer<float> values(vectors.rows * (rows.table.columns + axes_.padded_rows()));
  const Matrix<float> centred(values.data(), vectors.rows, rows.table.columns);
  const Matrix<float> projected(centred.row(vectors.rows), vectors.rows, axes_.padded_rows());
  for (Index i = 0; i < vectors.rows; ++i) {
    lengths[i] = centre_row(rows, first + i, scratch, centred.row(i));
  }
  sweep_all<float>(axes_, centred, ProductStep{}, projected.data);
  for (Index i = 0; i < vectors.rows; ++i) std::copy_n(projected.row(i), width(), vectors.row(i));
}

ReducedRows::ReducedRows(const Reducer& reducer, const MeasuredRows& rows)
    : reducer_(reducer), rows_(rows) {
  if (!reducer.is_projecting()) return;
  values_.resize(size() * width());
  lengths_.resize(size());
  parallel_for(size(), kBlockRows, [&](Index begin, Index end) {
    reducer.reduce(rows, begin, {&values_[begin * width()], end - begin, width()},
                   &lengths_[begin]);
  });
}

float ReducedRows::read(Index i, float* target) const {
  if (reducer_.is_projecting()) {
    std::copy_n(&values_[i * width()], width(), target);
    return lengths_[i];
  }
  float length;
  reducer_.reduce(rows_, i, {target, 1, width()}, &length);
  return length;
}

}  // namespace mf
