#include "linalg/symmetric_products.hpp"

#include <array>

#include "linalg/pair_sums.hpp"

namespace mf {
namespace {

constexpr int kWidth = kLanes<double>;
// A strip of rows meets four vectors at a time, with a sum for each pairing held in a register.
constexpr int kStripVectors = 4, kStripRows = kWidth / 2;

template <class T>
Doubles load_wide(const T* source) {
  double wide[kWidth];
  for (int lane = 0; lane < kWidth; ++lane) wide[lane] = source[lane];
  return load(wide);
}

// Adds the pairs of the rows from `top`, for the vectors from `first`. `weigh` maps the entries.
template <class T, class Weigh>
void multiply_strip(ConstMatrix<T> distances, Weigh weigh, Index top, ConstMatrix<double> vectors,
                    Index first, Matrix<double> sums) {
  const Index n = distances.rows;
  std::array<std::array<Doubles, kStripVectors>, kStripRows> row_sums;
  std::array<std::array<double, kStripVectors>, kStripRows> own;
  for (int r = 0; r < kStripRows; ++r) {
    row_sums[r].fill(0.0);
    for (int c = 0; c < kStripVectors; ++c) own[r][c] = vectors(first + c, top + r);
  }
  const auto add_columns = [&](Index j, auto entries) {
    std::array<Doubles, kStripRows> weights;
    for (int r = 0; r < kStripRows; ++r) weights[r] = weigh(entries(top + r));
    for (int c = 0; c < kStripVectors; ++c) {
      const Doubles others = load(&vectors(first + c, j));
      Doubles column_sums = load(&sums(first + c, j));
      for (int r = 0; r < kStripRows; ++r) {
        row_sums[r][c] = xsimd::fma(weights[r], others, row_sums[r][c]);
        column_sums = xsimd::fma(weights[r], Doubles(own[r][c]), column_sums);
      }
      store(&sums(first + c, j), column_sums);
    }
  };
  const auto add_ragged_columns = [&](Index j) {
    add_columns(j, [&](Index i) {
      return load_within<double>(distances.row(std::min(i, n - 1)), j, i + 1, n);
    });
  };

  Index j = top - top % kWidth;
  add_ragged_columns(j);
  for (j += kWidth; j + kWidth <= n; j += kWidth) {
    add_columns(j, [&](Index i) { return load_wide(&distances(i, j)); });
  }
  if (j < n) add_ragged_columns(j);
  for (int r = 0; r < kStripRows; ++r) {
    for (int c = 0; c < kStripVectors; ++c) {
      sums(first + c, top + r) += xsimd::reduce_add(row_sums[r][c]);
    }
  }
}

template <class T, class Weigh>
void multiply_by_pairs(ConstMatrix<T> distances, Weigh weigh, ConstMatrix<double> vectors,
                       Matrix<double> products) {
  const Index n_padded = round_up(vectors.rows, kStripVectors);
  const PaddedRows<double> padded(vectors, n_padded);
  Buffer<double> sums(n_padded * distances.rows);
  sum_over_pairs<double>({sums.data(), n_padded, distances.rows},
                         [&](Index begin, Index end, Matrix<double> table) {
                           for (Index top = begin; top < end; top += kStripRows) {
                             for (Index c = 0; c < n_padded; c += kStripVectors) {
                               multiply_strip(distances, weigh, top, padded.view(), c, table);
                             }
                           }
                         });
  std::copy_n(sums.data(), products.size(), products.data);
}

}  // namespace

template <class T>
void multiply_by_squares(ConstMatrix<T> distances, double scale, ConstMatrix<double> vectors,
                         Matrix<double> products) {
  const auto square = [scale](Doubles entries) { return (entries * scale) * (entries * scale); };
  multiply_by_pairs(distances, square, vectors, products);
}

template <class T>
void multiply_off_diagonal(ConstMatrix<T> matrix, ConstMatrix<double> vectors,
                           Matrix<double> products) {
  multiply_by_pairs(matrix, [](Doubles entries) { return entries; }, vectors, products);
}

#define INSTANTIATE(T)                                                                            \
  template void multiply_by_squares(ConstMatrix<T>, double, ConstMatrix<double>, Matrix<double>); \
  template void multiply_off_diagonal(ConstMatrix<T>, ConstMatrix<double>, Matrix<double>);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace mf
