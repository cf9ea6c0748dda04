#include "linalg/centring.hpp"

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

// Each chunk has a table of sums, so there are few chunks and each has many rows for each group.
constexpr Index kMostChunks = 64;
constexpr Index kLeastRowsPerGroup = 16;

template <class T>
void add_row(const T* row, double weight, ConstSpan<double> origin, double* __restrict sum,
             double* __restrict spread) {
  for (Index j = 0; j < std::ssize(origin); ++j) {
    const double difference = row[j] - origin[j];
    sum[j] += weight * difference;
    spread[j] = std::max(spread[j], std::abs(difference));
  }
}

}  // namespace

template <class T>
double add_group_sums(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups,
                      ConstSpan<double> weights, ConstSpan<double> origin, Matrix<double> sums) {
  const Index chunk_size =
      std::max({4 * chunk_size_for(rows.columns), divide_up(rows.rows, kMostChunks),
                kLeastRowsPerGroup * sums.rows});
  std::vector<Buffer<double>> tables(divide_up(rows.rows, chunk_size));
  std::vector<double> spreads(tables.size());
  parallel_for(rows.rows, chunk_size, [&](Index begin, Index end) {
    Buffer<double> table(sums.size(), 0), spread(rows.columns, 0);
    for (Index i = begin; i < end; ++i) {
      add_row(rows.row(i), weights.empty() ? 1 : weights[i], origin,
              &table[group_of(groups, i) * rows.columns], spread.data());
    }
    tables[begin / chunk_size] = std::move(table);
    spreads[begin / chunk_size] = std::ranges::max(spread);
  });
  for (const auto& table : tables) {
    for (Index j = 0; j < sums.size(); ++j) sums.data[j] += table[j];
  }
  return spreads.empty() ? 0 : std::ranges::max(spreads);
}

template <class T>
void add_column_squares(ConstMatrix<T> rows, Span<double> sums) {
  for (Index i = 0; i < rows.rows; ++i) {
    for (Index j = 0; j < rows.columns; ++j) sums[j] += double{rows(i, j)} * rows(i, j);
  }
}

template <class T, class Result>
void centre_rows(ConstMatrix<T> rows, ConstSpan<std::int32_t> groups, ConstMatrix<double> centres,
                 double scale, Matrix<Result> result) {
  parallel_for(rows.rows, 4 * chunk_size_for(rows.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      centre_row(rows.row(i), centres.row(group_of(groups, i)), rows.columns, scale, result.row(i));
    }
  });
}

template void add_column_squares(ConstMatrix<float>, Span<double>);
template void add_column_squares(ConstMatrix<double>, Span<double>);
using Groups = ConstSpan<std::int32_t>;
template double add_group_sums(ConstMatrix<float>, Groups, ConstSpan<double>, ConstSpan<double>,
                               Matrix<double>);
template double add_group_sums(ConstMatrix<double>, Groups, ConstSpan<double>, ConstSpan<double>,
                               Matrix<double>);
template void centre_rows(ConstMatrix<float>, Groups, ConstMatrix<double>, double, Matrix<float>);
template void centre_rows(ConstMatrix<float>, Groups, ConstMatrix<double>, double, Matrix<double>);
template void centre_rows(ConstMatrix<double>, Groups, ConstMatrix<double>, double, Matrix<float>);
template void centre_rows(ConstMatrix<double>, Groups, ConstMatrix<double>, double, Matrix<double>);

}  // namespace mf
