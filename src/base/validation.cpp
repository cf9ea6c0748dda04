// The symmetry check is blocked: each block above the diagonal is compared with its transpose, held
// in cache. A vectorised test passes nearly every row, and the rest are checked entry by entry.
#include "base/validation.hpp"

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/transpose.hpp"

namespace mf {
namespace {

constexpr Index kBlockSide = 256;

bool agree(double a, double b, double relative, double floor) {
  if (std::isnan(a) || std::isnan(b)) return std::isnan(a) && std::isnan(b);
  const double gap = std::abs(a - b);
  return gap <= relative * std::abs(a) || gap <= floor * (floor / (std::abs(a) + std::abs(b)));
}

template <class T>
bool is_clearly_symmetric(const T* row, const T* mirror, Index count, T relative) {
  int n_doubtful = 0;
  for (Index j = 0; j < count; ++j) {
    n_doubtful += !(std::abs(row[j] - mirror[j]) <= relative * row[j]);
  }
  return n_doubtful == 0;
}

void merge(SquareScan& scan, Index asymmetry, bool has_negative) {
  if (asymmetry >= 0 && (scan.first_asymmetry < 0 || asymmetry < scan.first_asymmetry)) {
    scan.first_asymmetry = asymmetry;
  }
  scan.has_negative |= has_negative;
}

}  // namespace

template <class T>
Index first_nonfinite(ConstSpan<T> values) {
  const auto is_bad = [](T value) { return !std::isfinite(value); };
  const Index n_bad = parallel_sum(std::ssize(values), 1 << 18, [&](Index begin, Index end) {
    int count = 0;
    for (Index i = begin; i < end; ++i) count += is_bad(values[i]);
    return Index{count};
  });
  return n_bad == 0 ? -1 : std::find_if(values.begin(), values.end(), is_bad) - values.begin();
}

template <class T>
SquareScan scan_square(ConstMatrix<T> matrix, double relative, ConstSpan<double> floors) {
  const Index n = matrix.rows;
  std::vector<SquareScan> bands(divide_up(n, kBlockSide), {-1, false});
  const auto make_block = [&] { return Buffer<T>(std::min(n, kBlockSide) * kBlockSide); };
  parallel_for(n, kBlockSide, make_block, [&](Index top, Index bottom, Buffer<T>& block) {
    const auto mirror_of = [&](Index row) { return block.data() + row * kBlockSide; };
    for (Index left = top; left < n; left += kBlockSide) {
      const Index width = std::min(kBlockSide, n - left);
      transpose<T>(
          width, bottom - top, [&](Index row) { return &matrix(left + row, top); }, mirror_of);
      for (Index i = top; i < bottom; ++i) {
        const T *row = &matrix(i, left), *mirror = mirror_of(i - top);
        if (is_clearly_symmetric(row, mirror, width, static_cast<T>(relative))) continue;
        for (Index j = 0; j < width; ++j) {
          const bool is_fine =
              agree(row[j], mirror[j], relative, std::max(floors[i], floors[left + j]));
          merge(bands[top / kBlockSide], is_fine ? -1 : i * n + left + j,
                row[j] < 0 || mirror[j] < 0);
        }
      }
    }
  });
  SquareScan scan{-1, false};
  for (const SquareScan& band : bands) merge(scan, band.first_asymmetry, band.has_negative);
  return scan;
}

template Index first_nonfinite(ConstSpan<float>);
template Index first_nonfinite(ConstSpan<double>);
template SquareScan scan_square(ConstMatrix<float>, double, ConstSpan<double>);
template SquareScan scan_square(ConstMatrix<double>, double, ConstSpan<double>);

}  // namespace mf
