// With few axes the cost lies in reading the rows, and BLAS would need a centred copy and then pack
// it. Here the lanes run along a row, and each load of it serves a group of axes.
#include "input/projection.hpp"

#include <array>

#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr int kAxesPerGroup = 4;

template <int kAxes, class T>
void project_row(const T* row, ConstSpan<double> centre, const double* axes, T* result) {
  const Index length = std::ssize(centre), whole = length - length % kLanes<double>;
  std::array<double, kAxes> sums{};
  if (whole > 0) {
    std::array<Doubles, kAxes> parts;
    parts.fill(Doubles(0));
    for (Index j = 0; j < whole; j += kLanes<double>) {
      const Doubles offsets = Doubles::load_unaligned(row + j) - load(&centre[j]);
      for (int a = 0; a < kAxes; ++a) {
        parts[a] = xsimd::fma(offsets, load(axes + a * length + j), parts[a]);
      }
    }
    for (int a = 0; a < kAxes; ++a) sums[a] = xsimd::reduce_add(parts[a]);
  }
  for (Index j = whole; j < length; ++j) {
    for (int a = 0; a < kAxes; ++a) sums[a] += (row[j] - centre[j]) * axes[a * length + j];
  }
  for (int a = 0; a < kAxes; ++a) result[a] = static_cast<T>(sums[a]);
}

// Covers the axes from `first` on by groups of kAxes, and the rest by smaller ones.
template <int kAxes, class T>
void project_by_groups(ConstMatrix<T> rows, ConstSpan<double> centre, ConstMatrix<double> axes,
                       Index first, Matrix<T> result) {
  for (; first + kAxes <= axes.rows; first += kAxes) {
    for (Index i = 0; i < rows.rows; ++i) {
      project_row<kAxes>(rows.row(i), centre, axes.row(first), result.row(i) + first);
    }
  }
  if constexpr (kAxes > 1) project_by_groups<kAxes - 1>(rows, centre, axes, first, result);
}

}  // namespace

template <class T>
void project_rows(ConstMatrix<T> rows, ConstSpan<double> centre, ConstMatrix<double> axes,
                  Matrix<T> result) {
  parallel_for(rows.rows, 2 * chunk_size_for(rows.columns), [&](Index begin, Index end) {
    project_by_groups<kAxesPerGroup, T>({rows.row(begin), end - begin, rows.columns}, centre, axes,
                                        0, {result.row(begin), end - begin, result.columns});
  });
}

template void project_rows(ConstMatrix<float>, ConstSpan<double>, ConstMatrix<double>,
                           Matrix<float>);
template void project_rows(ConstMatrix<double>, ConstSpan<double>, ConstMatrix<double>,
                           Matrix<double>);

}  // namespace mf
