// Nearly all of a Lanczos vector's overlap is with the last two rows. Once that is taken off, one
// pass of Gram-Schmidt is enough unless it cancels much (Daniel, Gragg, Kaufman and Stewart, 1976).
#include "linalg/lanczos.hpp"

#include <algorithm>

#include "base/simd.hpp"
#include "linalg/length.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<double>;
constexpr int kRowsPerGroup = 4;

// Takes kRows rows off the vector, for one load of it. Returns its component along the last.
template <int kRows>
double remove_rows(const double* rows, Index size, double* __restrict vector) {
  const Index whole = size / kWidth * kWidth;
  Doubles sums[kRows];
  for (Doubles& sum : sums) sum = 0.0;
  for (Index j = 0; j < whole; j += kWidth) {
    for (int i = 0; i < kRows; ++i) {
      sums[i] = xsimd::fma(load(rows + i * size + j), load(vector + j), sums[i]);
    }
  }
  double overlaps[kRows];
  for (int i = 0; i < kRows; ++i) {
    overlaps[i] = xsimd::reduce_add(sums[i]);
    for (Index j = whole; j < size; ++j) overlaps[i] += rows[i * size + j] * vector[j];
  }
  for (Index j = 0; j < size; ++j) {
    double rest = vector[j];
    for (int i = 0; i < kRows; ++i) rest -= overlaps[i] * rows[i * size + j];
    vector[j] = rest;
  }
  return overlaps[kRows - 1];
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
