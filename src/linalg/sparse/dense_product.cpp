// Row-wise sparse products (Gustavson). Each row of the result is its own dense accumulator.
#include "linalg/sparse/dense_product.hpp"

#include <array>

#include "base/parallel.hpp"

namespace mf {
namespace {

constexpr int kColumnsPerPass = 16;

// Covers the columns from `first` on by passes of kColumns, and the rest by narrower ones.
template <int kColumns, class T>
void multiply_row(SparseRows<T> left, Index i, ConstMatrix<double> right, Index first,
                  double* product) {
  for (; first + kColumns <= right.columns; first += kColumns) {
    std::array<double, kColumns> sums{};
    for (Index entry = left.begin(i); entry < left.end(i); ++entry) {
      const double weight = left.values[entry], *row = &right(left.columns[entry], first);
      for (int j = 0; j < kColumns; ++j) sums[j] += weight * row[j];
    }
    std::ranges::copy(sums, product + first);
  }
  if constexpr (kColumns > 1) multiply_row<kColumns / 2>(left, i, right, first, product);
}

}  // namespace

void multiply_into_dense(SparseRows<double> left, SparseRows<double> right,
                         Matrix<double> product) {
  parallel_for(product.rows, chunk_size_for(4 * product.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      double* sums = product.row(i);
      std::fill_n(sums, product.columns, 0.0);
      for (Index entry = left.begin(i); entry < left.end(i); ++entry) {
        const Index middle = left.columns[entry], last = right.end(middle);
        const double weight = left.values[entry];
        for (Index other = right.begin(middle); other < last; ++other) {
          sums[right.columns[other]] += weight * right.values[other];
        }
      }
    }
  });
}

template <class T>
void multiply_by_dense(SparseRows<T> left, ConstMatrix<double> right, Matrix<double> product) {
  const Index row_length = std::ssize(left.values) / std::max<Index>(left.rows(), 1) + 1;
  parallel_for(product.rows, chunk_size_for(row_length * (right.columns / 4 + 2)),
               [&](Index begin, Index end) {
                 for (Index i = begin; i < end; ++i)
                   multiply_row<kColumnsPerPass>(left, i, right, 0, product.row(i));
               });
}

template void multiply_by_dense(SparseRows<float>, ConstMatrix<double>, Matrix<double>);
template void multiply_by_dense(SparseRows<double>, ConstMatrix<double>, Matrix<double>);

}  // namespace mf
