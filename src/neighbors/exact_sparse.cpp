#include "neighbors/exact_sparse.hpp"

#include "neighbors/norms.hpp"

namespace mf {
namespace {

// Folds sum = step(sum, a, b) over the columns that either row uses, with the factors applied.
template <class Step>
double merge(const MeasuredRows& left_rows, Index i, const MeasuredRows& right_rows, Index j,
             Step step) {
  const Table &left = left_rows.table, &right = right_rows.table;
  const double a_factor = left_rows.factors[i], b_factor = right_rows.factors[j];
  Index a = left.begin(i), b = right.begin(j);
  const Index a_end = left.begin(i + 1), b_end = right.begin(j + 1);
  double sum = 0;
  while (a < a_end && b < b_end) {
    const bool has_a = left.entry_columns[a] <= right.entry_columns[b];
    const bool has_b = right.entry_columns[b] <= left.entry_columns[a];
    sum = step(sum, left.value(a) * a_factor * has_a, right.value(b) * b_factor * has_b);
    a += has_a;
    b += has_b;
  }
  for (; a < a_end; ++a) sum = step(sum, left.value(a) * a_factor, 0.0);
  for (; b < b_end; ++b) sum = step(sum, 0.0, right.value(b) * b_factor);
  return sum;
}

// As for dense rows: from the dot product, or where that cancels, from the directions.
double angular_rdist(const Metric& metric, const MeasuredRows& left, Index i,
                     const MeasuredRows& right, Index j) {
  const double product = left.norms[i] * right.norms[j];
  if (product == 0) return kRightAngleRdist;
  const double dot =
      merge(left, i, right, j, ProductStep{}) - left.means[i] * metric.n_features * right.means[j];
  const double rdist = 2 - 2 * (dot / product);
  if (rdist > kMinRdistFromDot) return std::min(rdist, 4.0);

  double n_unused = metric.n_features;
  const auto add_square = [&](double sum, double a, double b) {
    const double gap = (a - left.means[i]) / left.norms[i] - (b - right.means[j]) / right.norms[j];
    --n_unused;
    return sum + gap * gap;
  };
  const double used = merge(left, i, right, j, add_square), n_zeros = n_unused;
  return unless_parallel(used + n_zeros * add_square(0, 0, 0), right.table.is_single());
}

void measure_direction(const Metric& metric, MeasuredRows& rows, Index i) {
  const Table& table = rows.table;
  const double largest = fold_with_origin(table, i, 1, LargestStep{});
  const double factor =
      std::ldexp(1.0, -std::ilogb(std::max(largest, std::numeric_limits<double>::min())));
  double mean = 0;
  if (metric.norm == Norm::correlation) {
    const auto add = [](double sum, double value, double) { return sum + value; };
    mean = fold_with_origin(table, i, factor, add) / metric.n_features;
  }
  const auto add_square = [&](double sum, double value, double) {
    return sum + (value - mean) * (value - mean);
  };
  const double n_zeros = metric.n_features - static_cast<double>(table.length(i));
  rows.factors[i] = factor;
  rows.means[i] = mean;
  rows.norms[i] = std::sqrt(n_zeros * mean * mean + fold_with_origin(table, i, factor, add_square));
}

}  // namespace

void measure_sparse_row(const Metric& metric, MeasuredRows& rows, Index i) {
  if (metric.is_angular()) return measure_direction(metric, rows, i);
  const auto fold = [&](auto step) { return fold_with_origin(rows.table, i, metric.scale, step); };
  rows.factors[i] = metric.scale;
  rows.means[i] = 0;
  rows.norms[i] = metric.is_boolean() ? fold(AbsoluteStep{}) : with_step(metric, fold);
}

double sparse_rdist(const Metric& metric, const MeasuredRows& left, Index i,
                    const MeasuredRows& right, Index j) {
  if (metric.is_angular()) return angular_rdist(metric, left, i, right, j);
  const auto fold = [&](auto step) { return merge(left, i, right, j, step); };
  if (metric.is_boolean()) {
    return boolean_distance(metric.norm, metric.n_features, left.norms[i], right.norms[j],
                            fold(ProductStep{}));
  }
  const double sum = with_step(metric, fold);
  return metric.is_ratio() ? ratio_rdist(metric, sum, with_divisor_step(metric, fold)) : sum;
}

}  // namespace mf
