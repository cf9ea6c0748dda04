#include "neighbors/sketch.hpp"

#include "base/parallel.hpp"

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

Sketcher::Sketcher(const Metric& metric, ConstSpan<double> centre, ConstMatrix<float> axes)
    : metric_(metric),
      centre_(centre.begin(), centre.end()),
      axes_(axes.rows, axes.columns),
      n_axes_(axes.rows) {
  for (Index i = 0; i < axes.rows; ++i) axes_.set_row(i, axes.row(i));
  // Each projected coordinate is a sum over all columns, whose every term may round.
  const double n_roundings = 4 + std::sqrt(n_axes_) * static_cast<double>(axes.columns + 2);
  error_ = static_cast<float>(n_roundings * 0x1p-24);
}

float Sketcher::centre_row(const MeasuredRows& rows, Index i, float* target) const {
  const bool has_direction = metric_.norm == Norm::cosine && rows.lengths[i] > 0;
  const double shrink = has_direction ? 1 / rows.lengths[i] : 1, scale = metric_.scale;
  const Index columns = rows.table.columns;
  const double* centre = centre_.data();
  rows.table.with_row(i, [&](const auto* row) {
    for (Index j = 0; j < columns; ++j) {
      const auto value = static_cast<float>((row[j] * shrink - centre[j]) * scale);
      const float capped = value < kLargestCoordinate ? value : kLargestCoordinate;
      target[j] = capped > -kLargestCoordinate ? capped : -kLargestCoordinate;
    }
  });
  return length_of(target, columns);
}

Sketches Sketcher::sketch(const MeasuredRows& rows) const {
  const Index n = rows.table.rows, columns = rows.table.columns;
  const Index width = round_up(n_axes_ > 0 ? n_axes_ : columns, 2);
  Sketches sketches{width, Buffer<float>(n * width + kLanes<float>), Buffer<float>(n)};
  float* values = sketches.values.data();
  std::fill_n(values + n * width, kLanes<float>, 0.0f);
  if (n_axes_ == 0) {
    parallel_for(n, chunk_size_for(columns), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        values[(i + 1) * width - 1] = 0;
        sketches.lengths[i] = centre_row(rows, i, values + i * width);
      }
    });
    return sketches;
  }
  const auto make_scratch = [&] {
    return Buffer<float>(std::min(n, kBlockRows) * (columns + axes_.padded_rows()));
  };
  parallel_for(n, kBlockRows, make_scratch, [&](Index begin, Index end, Buffer<float>& scratch) {
    const Matrix<float> centred(scratch.data(), end - begin, columns);
    const Matrix<float> projected(centred.row(centred.rows), centred.rows, axes_.padded_rows());
    for (Index i = begin; i < end; ++i) {
      sketches.lengths[i] = centre_row(rows, i, centred.row(i - begin));
    }
    const auto add_product = [](Floats sum, Floats a, Floats b) { return xsimd::fma(a, b, sum); };
    sweep_all<float>(axes_, centred, add_product, projected.data);
    for (Index i = begin; i < end; ++i) {
      std::copy_n(projected.row(i - begin), width, values + i * width);
    }
  });
  return sketches;
}

}  // namespace mf
