// A row is dotted with the vector, and added to the product by that weight while it is still in
// the cache. Each band of rows has a product of its own, and those are added up in order.
#include "linalg/sparse/gram_product.hpp"

#include <array>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

// A band must have entries enough to pay for clearing and adding its product.
constexpr Index kMostBands = 16, kLeastEntriesPerBand = 1 << 13, kLeastEntriesPerColumn = 3;

double dot_row(SparseRows<double> rows, Index i, const double* vector) {
  std::array<double, 4> sums = {};  // Separate sums hide the latency of each addition.
  Index e = rows.begin(i);
  for (; e + 4 <= rows.end(i); e += 4) {
    for (int s = 0; s < 4; ++s) sums[s] += rows.values[e + s] * vector[rows.columns[e + s]];
  }
  for (; e < rows.end(i); ++e) sums[0] += rows.values[e] * vector[rows.columns[e]];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

}  // namespace

void gram_product(SparseRows<double> rows, ConstSpan<double> vector, Span<double> product) {
  const Index size = std::ssize(product), n_entries = std::ssize(rows.values);
  const Index n_bands = std::clamp<Index>(
      n_entries / std::max(kLeastEntriesPerBand, kLeastEntriesPerColumn * size), 1, kMostBands);
  const auto first_row = [&](Index band) {
    return std::ranges::lower_bound(rows.offsets, n_entries * band / n_bands) -
           rows.offsets.begin();
  };
  Buffer<double> parts(n_bands * size);
  parallel_for(n_bands, 1, [&](Index band, Index) {
    double* __restrict part = &parts[band * size];
    std::fill_n(part, size, 0.0);
    for (Index i = first_row(band), last = first_row(band + 1); i < last; ++i) {
      const double weight = dot_row(rows, i, vector.data());
      for (Index e = rows.begin(i), end = rows.end(i); e < end; ++e) {
        part[rows.columns[e]] += weight * rows.values[e];
      }
    }
  });
  std::ranges::fill(product, 0.0);
  for (Index band = 0; band < n_bands; ++band) {
    for (Index j = 0; j < size; ++j) product[j] += parts[band * size + j];
  }
}

void transpose_entries(SparseRows<double> rows, Span<std::int64_t> cursors,
                       Span<std::int32_t> columns, Span<double> values) {
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index e = rows.begin(i), end = rows.end(i); e < end; ++e) {
      const Index place = cursors[rows.columns[e]]++;
      columns[place] = static_cast<std::int32_t>(i);
      values[place] = rows.values[e];
    }
  }
}

}  // namespace mf
