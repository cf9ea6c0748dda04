// Nearly all of a Lanczos vector's overlap is with the last two rows. Once that is taken off, one
// pass of Gram-Schmidt is enough unless it cancels much (Daniel, Gragg, Kaufman and Stewart, 1976).
#include "linalg/lanczos.hpp"

#include <algorithm>
#include <array>

#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "linalg/length.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<double>;
constexpr int kRowsPerGroup = 4;

// A long vector is shared among the threads in parts of this many entries.
constexpr Index kPart = 1 << 13;

template <int kRows>
using Overlaps = std::array<double, kRows>;

// The dot products of the first `count` entries of the vector and of kRows rows.
template <int kRows>
Overlaps<kRows> dot_rows(const double* rows, Index stride, const double* vector, Index count) {
  const Index whole = count / kWidth * kWidth;
  Doubles sums[kRows];
  for (Doubles& sum : sums) sum = 0.0;
  for (Index j = 0; j < whole; j += kWidth) {
    for (int i = 0; i < kRows; ++i) {
      sums[i] = xsimd::fma(load(rows + i * stride + j), load(vector + j), sums[i]);
    }
  }
  Overlaps<kRows> overlaps;
  for (int i = 0; i < kRows; ++i) {
    overlaps[i] = xsimd::reduce_add(sums[i]);
    for (Index j = whole; j < count; ++j) overlaps[i] += rows[i * stride + j] * vector[j];
  }
  return overlaps;
}

template <int kRows>
void subtract_rows(const double* rows, Index stride, Overlaps<kRows> overlaps,
                   double* __restrict vector, Index count) {
  for (Index j = 0; j < count; ++j) {
    double rest = vector[j];
    for (int i = 0; i < kRows; ++i) rest -= overlaps[i] * rows[i * stride + j];
    vector[j] = rest;
  }
}

// Takes kRows rows off the vector, for one load of it. Returns its component along the last.
template <int kRows>
double remove_rows(const double* rows, Index size, double* vector) {
  Overlaps<kRows> overlaps{};
  if (size <= kPart) {
    overlaps = dot_rows<kRows>(rows, size, vector, size);
    subtract_rows<kRows>(rows, size, overlaps, vector, size);
    return overlaps.back();
  }
  std::vector<Overlaps<kRows>> parts(divide_up(size, kPart));
  parallel_for(size, kPart, [&](Index begin, Index end) {
    parts[begin / kPart] = dot_rows<kRows>(rows + begin, size, vector + begin, end - begin);
  });
  for (const auto& part : parts) {
    for (int i = 0; i < kRows; ++i) overlaps[i] += part[i];
  }
  parallel_for(size, kPart, [&](Index begin, Index end) {
    subtract_rows<kRows>(rows + begin, size, overlaps, vector + begin, end - begin);
  });
  return overlaps.back();
}

}  // namespace

LanczosStep extend_basis(Matrix<double> basis, Index used, ConstSpan<double> vector) {
  const Index size = basis.columns;
  double* next = basis.row(used);
  std::ranges::copy(vector, next);
  double diagonal = 0;
  for (Index i = std::max<Index>(used - 2, 0); i < used; ++i) {
    diagonal = remove_rows<1>(basis.row(i), size, next);
  }
  const ConstSpan<double> rest(next, size);
  double length = length_of(rest), before;
  do {
    Index i = 0;
    for (; i + kRowsPerGroup <= used; i += kRowsPerGroup) {
      remove_rows<kRowsPerGroup>(basis.row(i), size, next);
    }
    for (; i < used; ++i) remove_rows<1>(basis.row(i), size, next);
    before = length;
    length = length_of(rest);
  } while (length < 0.7 * before);
  const double scale = length > 0 ? 1 / length : 0;
  for (Index j = 0; j < size; ++j) next[j] *= scale;
  return {diagonal, length};
}

}  // namespace mf
