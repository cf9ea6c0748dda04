#include "neighbors/sparse_keys.hpp"

#include "base/parallel.hpp"
#include "neighbors/exact_keys.hpp"

namespace mf {
namespace {

// Far more than the rounding of any sum, and far less than the gaps between keys.
constexpr double kSumError = 1e-10;

// Calls body(term), where term(gap) is what one column adds to the key.
template <class Body>
auto with_term(const Metric& metric, Body body) {
  switch (metric.norm) {
    case Norm::euclidean:

      return body([](double gap) { return gap * gap; });
    case Norm::minkowski:
      return body([&](double gap) { return std::pow(std::abs(gap), metric.power); });
    case Norm::hamming:
    case Norm::jaccard:
      return body([](double gap) { return gap != 0 ? 1.0 : 0.0; });
    default:
      return body([](double gap) { return std::abs(gap); });
  }
}

// Calls body(a, b) for each column that either row uses.
template <class Body>
void merge_rows(const Table& left, Index i, const Table& right, Index j, Body body) {
  Index a = left.begin(i), b = right.begin(j);
  const Index a_end = left.begin(i + 1), b_end = right.begin(j + 1);
  while (a < a_end && b < b_end) {
    const bool has_a = left.entry_columns[a] <= right.entry_columns[b];
    const bool has_b = right.entry_columns[b] <= left.entry_columns[a];
    body(left.value(a) * has_a, right.value(b) * has_b);
    a += has_a;
    b += has_b;
  }
  for (; a < a_end; ++a) body(left.value(a), 0.0);
  for (; b < b_end; ++b) body(0.0, right.value(b));
}

double jaccard_key(double n_unshared, double n_entries) {
  return n_entries > 0 ? 2 * n_unshared / (n_entries + n_unshared) : 0;
}

}  // namespace

SparseKeys::SparseKeys(const Table& rows, const Metric& metric)
    : metric_(metric), rows_(rows), factors_(rows.rows), terms_(rows.rows), means_(rows.rows) {
  parallel_for(size(), chunk_size_for(4 * rows.mean_length()), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Profile profile = profile_of(rows, i);
      factors_[i] = profile.factor;
      terms_[i] = profile.term;
      means_[i] = profile.mean;
    }
  });
  // Powers do not vectorise, and Chebyshev's metric has no use for the columns.
  if (metric.norm == Norm::chebyshev) return;
  index_ = ColumnIndex(rows, factors_, metric.norm != Norm::minkowski);
}

SparseKeys::Profile SparseKeys::profile_of(const Table& table, Index i) const {
  if (is_angular()) return angular_profile_of(table, i);
  return with_term(metric_, [&](auto term) {
    double key = 0;
    for (Index entry = table.begin(i); entry < table.begin(i + 1); ++entry) {
      const double next = term(table.value(entry) * metric_.scale);
      key = metric_.norm == Norm::chebyshev ? std::max(key, next) : key + next;
    }
    return Profile{metric_.scale, key, 0};
  });
}

SparseKeys::Profile SparseKeys::angular_profile_of(const Table& table, Index i) const {
  const Index begin = table.begin(i), end = table.begin(i + 1);
  double largest = std::numeric_limits<double>::min(), mean = 0;
  for (Index entry = begin; entry < end; ++entry) {
    largest = std::max(largest, std::abs(table.value(entry)));
  }
  const double factor = std::ldexp(1.0, -std::ilogb(largest));
  if (metric_.norm == Norm::correlation) {
    for (Index entry = begin; entry < end; ++entry) mean += table.value(entry) * factor;
    mean /= static_cast<double>(table.columns);
  }
  double square = static_cast<double>(table.columns - (end - begin)) * mean * mean;
  for (Index entry = begin; entry < end; ++entry) {
    square += (table.value(entry) * factor - mean) * (table.value(entry) * factor - mean);
  }
  return {factor, std::sqrt(square), mean};
}

// Adds correction(query's value, row's value) for each shared column. A zero must correct nothing.
template <class Correction>
void SparseKeys::add_shared(const Table& queries, Index query, double factor, Correction correction,
                            double* sums) const {
  index_.with_values([&, factor, correction, sums](const auto* all_values) {
    for (Index entry = queries.begin(query); entry < queries.begin(query + 1); ++entry) {
      const auto [rows, begin, count] = index_[queries.entry_columns[entry]];
      const auto* values = all_values + begin;
      const double value = queries.value(entry) * factor;
      if (rows) {
#pragma GCC unroll 4
        for (Index i = 0; i < count; ++i) sums[rows[i]] += correction(value, values[i]);
      } else {
        for (Index i = 0; i < count; ++i) sums[i] += correction(value, values[i]);
      }
    }
  });
}

void SparseKeys::angular_keys(const Table& queries, Index query, double* keys) const {
  const Profile own = profile_of(queries, query);
  const double *lengths = terms_.data(), *means = means_.data();
  const double sum = own.mean * static_cast<double>(rows_.columns);
  const Index n = size();
  std::fill_n(keys, n, 0.0);
  add_shared(queries, query, own.factor, std::multiplies<double>{}, keys);
  for (Index i = 0; i < n; ++i) {
    const double product = own.term * lengths[i];
    const double key = 2 - 2 * ((keys[i] - sum * means[i]) / product);
    keys[i] = product > 0 ? (key < 4 ? key : 4) : kRightAngleKey;
  }
  for (Index i = 0; i < n; ++i) {
    if (keys[i] <= kLeastKeyFromDot) keys[i] = direct_angular_key(queries, query, own, i);
  }
}

double SparseKeys::direct_angular_key(const Table& queries, Index query, const Profile& own,
                                      Index row) const {
  const auto squared_gap = [&](double a, double b) {
    const double gap =
        (a * own.factor - own.mean) / own.term - (b * factors_[row] - means_[row]) / terms_[row];
    return gap * gap;
  };
  double key = 0, n_unused = static_cast<double>(rows_.columns);
  merge_rows(queries, query, rows_, row, [&](double a, double b) {
    key += squared_gap(a, b);
    --n_unused;
  });
  return unless_parallel(key + n_unused * squared_gap(0, 0), rows_.is_single);
}

// Returns the query's own term. Under Chebyshev's metric the estimate is only what the triangle
// inequality gives through the origin.
double SparseKeys::estimate(const Table& queries, Index query, double* keys) const {
  const double own = profile_of(queries, query).term;
  const double* others = terms_.data();
  const Index n = size();
  if (metric_.norm == Norm::chebyshev) {
    for (Index i = 0; i < n; ++i) keys[i] = std::abs(own - others[i]);
    return own;
  }
  for (Index i = 0; i < n; ++i) keys[i] = own + others[i];
  if (metric_.norm == Norm::euclidean) {
    add_shared(queries, query, metric_.scale, [](double a, double b) { return -2 * a * b; }, keys);
  } else {
    with_term(metric_, [&](auto term) {
      const auto correction = [&](double a, double b) { return term(a - b) - term(a) - term(b); };
      add_shared(queries, query, metric_.scale, correction, keys);
    });
  }
  if (metric_.norm == Norm::jaccard) {
    for (Index i = 0; i < n; ++i) keys[i] = jaccard_key(keys[i], own + others[i]);
  }
  return own;
}

void SparseKeys::all_keys(const Table& queries, Index query, double* keys) const {
  constexpr double kLeastShareLeft = 1e-3;
  if (is_angular()) return angular_keys(queries, query, keys);
  const double own = estimate(queries, query, keys);
  if (is_counted()) return;
  for (Index i = 0; i < size(); ++i) {
    const bool is_sound = keys[i] > kLeastShareLeft * (own + terms_[i]);
    if (!is_sound || metric_.norm == Norm::chebyshev) keys[i] = exact_key(queries, query, i);
  }
}

void SparseKeys::lower_bounds(const Table& queries, Index query, double* bounds) const {
  const double own = estimate(queries, query, bounds);
  const double* others = terms_.data();
  for (Index i = 0, n = size(); i < n; ++i) {
    const double bound = bounds[i] - kSumError * (own + others[i]);
    bounds[i] = bound > 0 ? bound : 0;  // which also stands in for what overflowed
  }
}

double SparseKeys::exact_key(const Table& queries, Index query, Index row) const {
  return with_term(metric_, [&](auto term) {
    double key = 0;
    merge_rows(queries, query, rows_, row, [&](double a, double b) {
      const double next = term((a - b) * metric_.scale);
      key = metric_.norm == Norm::chebyshev ? std::max(key, next) : key + next;
    });
    return key;
  });
}

}  // namespace mf
