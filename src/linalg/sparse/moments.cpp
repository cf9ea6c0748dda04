// The scatter is Gustavson's product, over each pair of entries in a row once. Rows are taken in
// blocks that stay in the cache, and a block's entries are listed by column. The row of the result
// for a column then gathers, in the L1 cache, the tails of the rows from that column on.
#include "linalg/sparse/moments.hpp"

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "linalg/centring.hpp"

namespace mf {
namespace {

// Each block is a pass over the result, so a smaller one would gain nothing by its locality.
constexpr Index kBlockEntries = 1 << 19;
constexpr Index kTailsAhead = 2, kPrefetchedEntries = 16;

// An entry and those after it in its row, as positions in the block.
struct Tail {
  std::uint32_t begin, end;
};

void add_tail(Tail tail, const std::int32_t* columns, const double* values,
              double* __restrict sums) {
  const double weight = values[tail.begin];
  sums[columns[tail.begin]] += weight * weight / 2;
  Index e = tail.begin + 1;
  for (; e + 4 <= tail.end; e += 4) {
    for (int s = 0; s < 4; ++s) sums[columns[e + s]] += weight * values[e + s];
  }
  for (; e < tail.end; ++e) sums[columns[e]] += weight * values[e];
}

}  // namespace

void count_columns(ConstSpan<std::int32_t> columns, Span<std::int64_t> counts) {
  for (const std::int32_t column : columns) ++counts[column];
}

template <class T>
double add_sparse_group_sums(SparseRows<T> rows, ConstSpan<std::int32_t> groups,
                             ConstSpan<double> weights, ConstSpan<double> origin,
                             Matrix<double> sums) {
  double spread = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    double* sum = sums.row(group_of(groups, i));
    for (Index e = rows.begin(i); e < rows.end(i); ++e) {
      const double difference = rows.values[e] - origin[rows.columns[e]];
      sum[rows.columns[e]] += weight * difference;
      spread = std::max(spread, std::abs(difference));
    }
  }
  return spread;
}

void sparse_column_squares(SparseRows<double> rows, ConstSpan<double> centre, Span<double> sums) {
  Buffer<std::int64_t> counts(sums.size(), 0);
  std::ranges::fill(sums, 0.0);
  for (Index e = 0; e < std::ssize(rows.values); ++e) {
    const Index j = rows.columns[e];
    sums[j] += (rows.values[e] - centre[j]) * (rows.values[e] - centre[j]);
    ++counts[j];
  }
  for (Index j = 0; j < std::ssize(sums); ++j) {
    sums[j] += (rows.rows() - counts[j]) * (centre[j] * centre[j]);
  }
}

template <class T>
void add_half_scatter(SparseRows<T> rows, ConstSpan<double> origin, double scale,
                      Matrix<double> half) {
  Buffer<double> values;
  Buffer<Tail> tails;
  Buffer<std::int64_t> ends(half.rows);
  for (Index first = 0, last = 0; first < rows.rows(); first = last) {
    const Index offset = rows.begin(first);
    while (last < rows.rows() && rows.begin(last) - offset < kBlockEntries) ++last;
    const auto columns = rows.columns.subspan(offset, rows.begin(last) - offset);
    values.resize(columns.size());
    tails.resize(columns.size());

    // A counting sort. Each column's cursor moves from the start of its tails to their end.
    std::ranges::fill(ends, 0);
    count_columns(columns, ends);
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), Index{0});
    for (Index i = first; i < last; ++i) {
      const auto end = static_cast<std::uint32_t>(rows.end(i) - offset);
      for (auto e = static_cast<std::uint32_t>(rows.begin(i) - offset); e < end; ++e) {
        values[e] = (rows.values[offset + e] - origin[columns[e]]) * scale;
        tails[ends[columns[e]]++] = {e, end};
      }
    }

    const Index n_entries = std::ssize(columns), row_length = n_entries / (last - first);
    parallel_for(half.rows, chunk_size_for(n_entries * row_length / half.rows),
                 [&](Index begin, Index end) {
                   for (Index j = begin; j < end; ++j) {
                     for (Index t = j ? ends[j - 1] : 0; t < ends[j]; ++t) {
                       const Index ahead = tails[std::min(t + kTailsAhead, n_entries - 1)].begin;
                       const Index count = std::min(kPrefetchedEntries, n_entries - ahead);
                       prefetch(&columns[ahead], count);
                       prefetch(&values[ahead], count);
                       add_tail(tails[t], columns.data(), values.data(), half.row(j));
                     }
                   }
                 });
  }
}

using Groups = ConstSpan<std::int32_t>;
template double add_sparse_group_sums(SparseRows<float>, Groups, ConstSpan<double>,
                                      ConstSpan<double>, Matrix<double>);
template double add_sparse_group_sums(SparseRows<double>, Groups, ConstSpan<double>,
                                      ConstSpan<double>, Matrix<double>);
template void add_half_scatter(SparseRows<float>, ConstSpan<double>, double, Matrix<double>);
template void add_half_scatter(SparseRows<double>, ConstSpan<double>, double, Matrix<double>);

}  // namespace mf
