// Sums over all pairs of points that read only the upper triangle of a symmetric matrix.
//
// The rows are cut into bands of equal area. A pair adds to the sums of both its points, so each
// band has a table of sums to itself, and the tables are added up in order.
#pragma once

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {

// Bands and the rows of their tables start at multiples of this, which suits any vector.
constexpr Index kBandAlignment = 16;

// Calls add_band(begin, end, table) to add the pairs (i, j), for begin <= i < end and j > i, to a
// zeroed table. Sums and tables have a column for each point.
template <class T, class AddBand>
void sum_over_pairs(Matrix<double> sums, AddBand add_band) {
  // Enough bands to share among threads, and few enough that their tables cost little.
  constexpr Index kLeastRowsPerBand = 96;
  const Index n = sums.columns, stride = round_up(n, kBandAlignment);
  const Index n_bands = std::max<Index>(std::min<Index>(n / kLeastRowsPerBand, std::sqrt(n)), 1);
  const auto edge = [&](Index band) {
    const double share = 1 - std::sqrt(1 - static_cast<double>(band) / n_bands);
    return std::min(n, round_up(static_cast<Index>(share * n), kBandAlignment));
  };
  Buffer<T> storage(n_bands * sums.rows * stride);
  const auto table = [&](Index band) {
    return Matrix<T>(storage.data() + band * sums.rows * stride, sums.rows, stride);
  };

  parallel_for(n_bands, 1, [&](Index band, Index) {
    for (Index c = 0; c < sums.rows; ++c) {
      std::fill(table(band).row(c) + edge(band), table(band).row(c + 1), T{0});
    }
    add_band(edge(band), edge(band + 1), table(band));
  });
  parallel_for(n, chunk_size_for(n_bands * sums.rows), [&](Index begin, Index end) {
    for (Index c = 0; c < sums.rows; ++c) {
      std::fill(sums.row(c) + begin, sums.row(c) + end, 0.0);
      for (Index band = 0; band < n_bands; ++band) {
        const T* part = table(band).row(c);
        for (Index j = std::max(begin, edge(band)); j < end; ++j) sums(c, j) += part[j];
      }
    }
  });
}

// A copy whose rows are aligned, and padded with zeros to the width of a table of sums.
template <class T>
class PaddedRows {
 public:
  PaddedRows(ConstMatrix<double> given, Index rows)
      : stride_(round_up(given.columns, kBandAlignment)), storage_(rows * stride_, T{0}) {
    for (Index c = 0; c < given.rows; ++c) {
      std::copy_n(given.row(c), given.columns, storage_.data() + c * stride_);
    }
  }

  ConstMatrix<T> view() const { return {storage_.data(), std::ssize(storage_) / stride_, stride_}; }

 private:
  Index stride_;
  Buffer<T> storage_;
};

// A vector of the entries of a row from `start` on, with zeros for those outside [begin, end).
template <class Wide, class T>
inline Lanes<Wide> load_within(const T* row, Index start, Index begin, Index end) {
  Wide entries[kLanes<Wide>] = {};
  for (Index j = std::max(start, begin); j < std::min(start + kLanes<Wide>, end); ++j) {
    entries[j - start] = row[j];
  }
  return load(entries);
}

}  // namespace mf
