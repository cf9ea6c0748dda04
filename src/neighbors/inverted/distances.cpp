#include "neighbors/inverted/distances.hpp"

#include "base/top_k.hpp"
#include "neighbors/exact_sparse.hpp"
#include "neighbors/shared_columns.hpp"

namespace mf {
namespace {

// Far more than the rounding of any sum, and far less than the gaps between distances.
constexpr double kSumError = 1e-10;

}  // namespace

SparseDistances::SparseDistances(const Table& rows, const Metric& metric)
    : metric_(metric), rows_(rows, metric) {
  // Powers do not vectorise, and Chebyshev's metric has no use for the columns.
  if (metric.norm == Norm::chebyshev) return;
  index_ = InvertedIndex(rows, rows_.factors, metric.norm != Norm::minkowski);
}

void SparseDistances::add_shared(const MeasuredRows& queries, Index query, double* sums) const {
  const Table& table = queries.table;
  with_shared_step(metric_, [&](auto step) {
    index_.with_values([&, step, sums](const auto* all_values) {
      for (Index entry = table.begin(query); entry < table.begin(query + 1); ++entry) {
        const auto [rows, begin, count] = index_[table.entry_columns[entry]];
        const auto* values = all_values + begin;
        const double value = table.value(entry) * queries.factors[query];
        if (rows) {
#pragma GCC unroll 4
          for (Index i = 0; i < count; ++i) {
            sums[rows[i]] = step(sums[rows[i]], value, double{values[i]});
          }
        } else {
          for (Index i = 0; i < count; ++i) sums[i] = step(sums[i], value, double{values[i]});
        }
      }
    });
  });
}

// Under Chebyshev's metric this is only what the triangle inequality gives through the origin.
void SparseDistances::estimate(const MeasuredRows& queries, Index query, double* rdists) const {
  const RowSummary<double> own{queries.norms[query], queries.means[query]};
  const double *norms = rows_.norms.data(), *means = rows_.means.data();
  const Metric metric = metric_;
  const Index n = size();
  if (metric.norm == Norm::chebyshev) {
    for (Index i = 0; i < n; ++i) rdists[i] = std::abs(own.norm - norms[i]);
    return;
  }
  std::fill_n(rdists, n, 0.0);
  add_shared(queries, query, rdists);
  Index i = 0;
  for (; i + kLanes<double> <= n; i += kLanes<double>) {
    store(rdists + i,
          rdist_from_shared<Doubles>(metric, {own.norm, own.mean},
                                     {load(norms + i), load(means + i)}, load(rdists + i)));
  }
  for (; i < n; ++i) rdists[i] = rdist_from_shared(metric, own, {norms[i], means[i]}, rdists[i]);
}

void SparseDistances::all_rdists(const MeasuredRows& queries, Index query, double* rdists) const {
  constexpr double kMinShareLeft = 1e-3;
  estimate(queries, query, rdists);
  if (is_counted()) return;
  if (metric_.is_angular()) {
    for (Index i = 0, n = size(); i < n; ++i) {
      if (rdists[i] <= kMinRdistFromDot) rdists[i] = exact_rdist(queries, query, i);
    }
    return;
  }
  for (Index i = 0; i < size(); ++i) {
    const bool is_sound = rdists[i] > kMinShareLeft * (queries.norms[query] + rows_.norms[i]);
    if (!is_sound || metric_.norm == Norm::chebyshev) rdists[i] = exact_rdist(queries, query, i);
  }
}

void SparseDistances::lower_bounds(const MeasuredRows& queries, Index query, double* bounds) const {
  estimate(queries, query, bounds);
  const double own = queries.norms[query], *others = rows_.norms.data();
  for (Index i = 0, n = size(); i < n; ++i) {
    const double bound = bounds[i] - kSumError * (own + others[i]);
    bounds[i] = bound > 0 ? bound : 0;  // which also stands in for what overflowed
  }
}

double SparseDistances::exact_rdist(const MeasuredRows& queries, Index query, Index row) const {
  return sparse_rdist(metric_, queries, query, rows_, row);
}

}  // namespace mf
