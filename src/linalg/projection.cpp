// A matrix product fused with centring. With few axes the cost lies in reading the rows, and BLAS
// would need a centred copy. For long rows the lanes run along the row, and each load serves
// several axes. Short rows would leave lanes idle, so there the lanes run across the axes.
#include "linalg/projection.hpp"

#include <array>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<double>;
constexpr int kAxesPerGroup = 4;
// Rows that share each load of the axes, as far as the registers allow.
constexpr int kRowsPerGroup = kVectorRegisters / 8;
constexpr int kShortRowsPerGroup = 8;
constexpr Index kLeastLongRow = 3 * kWidth;

// A group at the end of the rows repeats the last one.
template <int kCount, class T>
std::array<const T*, kCount> group_from(ConstMatrix<T> rows, Index first) {
  std::array<const T*, kCount> members;
  for (int i = 0; i < kCount; ++i) members[i] = rows.row(std::min(first + i, rows.rows - 1));
  return members;
}

class LongRows {
 public:
  // The last vector of a row overlaps the one before, and has zero weights where it does.
  LongRows(ConstSpan<double> centre, ConstMatrix<double> axes)
      : centre_(centre), length_(round_up(axes.rows, kWidth)), weights_(axes.columns * length_, 0) {
    for (Index j = 0; j < axes.rows; ++j) {
      const Index place = j < length_ - kWidth ? j : j + length_ - axes.rows;
      for (Index a = 0; a < axes.columns; ++a) weights_[a * length_ + place] = axes(j, a);
    }
  }

  // Covers the axes from `axis` on by groups of kAxes, and the rest by smaller ones.
  template <class T, int kAxes = kAxesPerGroup>
  void project(ConstMatrix<T> rows, Matrix<T> result, Index axis = 0) const {
    for (; axis + kAxes <= result.columns; axis += kAxes) {
      for (Index i = 0; i < rows.rows; i += kRowsPerGroup)
        project_group<kAxes>(rows, i, axis, result);
    }
    if constexpr (kAxes > 1) project<T, kAxes - 1>(rows, result, axis);
  }

 private:
  template <int kAxes, class T>
  void project_group(ConstMatrix<T> rows, Index first, Index axis, Matrix<T> result) const {
    constexpr Index kSums = round_up(kRowsPerGroup * kAxes, kWidth);
    const auto members = group_from<kRowsPerGroup>(rows, first);
    const double* weights = &weights_[axis * length_];
    Doubles parts[kSums];
    for (Doubles& part : parts) part = 0.0;
    for (Index place = 0; place < length_; place += kWidth) {
      const Index j = std::min(place, rows.columns - kWidth);
      for (int i = 0; i < kRowsPerGroup; ++i) {
        const Doubles offsets = Doubles::load_unaligned(members[i] + j) - load(&centre_[j]);
        for (int a = 0; a < kAxes; ++a) {
          Doubles& part = parts[i * kAxes + a];
          part = xsimd::fma(offsets, load(weights + a * length_ + place), part);
        }
      }
    }
    double sums[kSums];
    for (Index i = 0; i < kSums; i += kWidth) store(sums + i, xsimd::haddp(parts + i));
    for (Index i = 0; i < std::min<Index>(kRowsPerGroup, rows.rows - first); ++i) {
      for (int a = 0; a < kAxes; ++a) result(first + i, axis + a) = T(sums[i * kAxes + a]);
    }
  }

  ConstSpan<double> centre_;
  Index length_;
  Buffer<double> weights_;
};

class ShortRows {
 public:
  ShortRows(ConstSpan<double> centre, ConstMatrix<double> axes)
      : centre_(centre), length_(round_up(axes.columns, kWidth)), weights_(axes.rows * length_, 0) {
    for (Index j = 0; j < axes.rows; ++j)
      std::copy_n(axes.row(j), axes.columns, weights_.data() + j * length_);
  }

  template <class T>
  void project(ConstMatrix<T> rows, Matrix<T> result) const {
    for (Index first = 0; first < rows.rows; first += kShortRowsPerGroup) {
      const auto members = group_from<kShortRowsPerGroup>(rows, first);
      const Index count = std::min<Index>(kShortRowsPerGroup, rows.rows - first);
      for (Index axis = 0; axis < result.columns; axis += kWidth) {
        Doubles parts[kShortRowsPerGroup];
        for (Doubles& part : parts) part = 0.0;
        for (Index j = 0; j < rows.columns; ++j) {
          const Doubles weights = load(&weights_[j * length_ + axis]), middle(centre_[j]);
          for (int i = 0; i < kShortRowsPerGroup; ++i) {
            parts[i] = xsimd::fma(Doubles(members[i][j]) - middle, weights, parts[i]);
          }
        }
        double sums[kShortRowsPerGroup][kWidth];
        for (int i = 0; i < kShortRowsPerGroup; ++i) store(sums[i], parts[i]);
        for (Index a = 0; a < std::min(kWidth, result.columns - axis); ++a) {
          for (Index i = 0; i < count; ++i) result(first + i, axis + a) = T(sums[i][a]);
        }
      }
    }
  }

 private:
  ConstSpan<double> centre_;
  Index length_;
  Buffer<double> weights_;
};

}  // namespace

template <class T>
void project_rows(ConstMatrix<T> rows, ConstSpan<double> centre, ConstMatrix<double> axes,
                  Matrix<T> result) {
  const auto run = [&](const auto& projector) {
    parallel_for(rows.rows, chunk_size_for(rows.columns), [&](Index begin, Index end) {
      projector.template project<T>({rows.row(begin), end - begin, rows.columns},
                                    {result.row(begin), end - begin, result.columns});
    });
  };
  rows.columns < kLeastLongRow ? run(ShortRows(centre, axes)) : run(LongRows(centre, axes));
}

template void project_rows(ConstMatrix<float>, ConstSpan<double>, ConstMatrix<double>,
                           Matrix<float>);
template void project_rows(ConstMatrix<double>, ConstSpan<double>, ConstMatrix<double>,
                           Matrix<double>);

}  // namespace mf
