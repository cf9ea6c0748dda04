#include "neighbors/sparse_keys.hpp"

#include "base/parallel.hpp"

namespace mf {
namespace {

// Far more than the rounding of any sum, and far less than the gaps between keys.
constexpr double kSumError = 1e-10;

// Calls body(term), where term(gap) is what one column adds to the key.
template <class Body>
auto with_term(const Metric& metric, Body body) {
  switch (metric.norm) {
    case Norm::euclidean:
    case Norm::cosine:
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
  const auto value = [](const Table& table, Index entry) -> double {
    return table.is_single ? static_cast<const float*>(table.values)[entry]
                           : static_cast<const double*>(table.values)[entry];
  };
  Index a = left.begin(i), b = right.begin(j);
  const Index a_end = left.begin(i + 1), b_end = right.begin(j + 1);
  while (a < a_end && b < b_end) {
    const bool has_a = left.entry_columns[a] <= right.entry_columns[b];
    const bool has_b = right.entry_columns[b] <= left.entry_columns[a];
    body(value(left, a) * has_a, value(right, b) * has_b);
    a += has_a;
    b += has_b;
  }
  for (; a < a_end; ++a) body(value(left, a), 0.0);
  for (; b < b_end; ++b) body(0.0, value(right, b));
}

double jaccard_key(double n_unshared, double n_entries) {
  return n_entries > 0 ? 2 * n_unshared / (n_entries + n_unshared) : 0;
}

// The columns in use. Hashed features have far more columns than entries, and are sorted instead.
std::vector<std::int32_t> used_columns(ConstSpan<std::int32_t> entries, Index n_columns) {
  std::vector<std::int32_t> columns;
  if (n_columns <= std::ssize(entries)) {
    columns.resize(n_columns);
    std::iota(columns.begin(), columns.end(), 0);
    return columns;
  }
  columns.assign(entries.begin(), entries.end());
  std::sort(columns.begin(), columns.end());
  columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
  return columns;
}

// The place of a column among those in use, or -1.
Index place_of(const std::vector<std::int32_t>& columns, std::int32_t column) {
  if (column < std::ssize(columns) && columns[column] == column) return column;
  const auto found = std::lower_bound(columns.begin(), columns.end(), column);
  return found != columns.end() && *found == column ? found - columns.begin() : -1;
}

}  // namespace

SparseKeys::SparseKeys(const Table& rows, const Metric& metric)
    : metric_(metric), rows_(rows, metric), own_terms_(rows.rows) {
  const ConstSpan<std::int32_t> entries(rows.entry_columns, rows.begin(rows.rows));
  columns_ = used_columns(entries, rows.columns);
  offsets_.assign(columns_.size() + 1, 0);
  for (const std::int32_t column : entries) ++offsets_[place_of(columns_, column)];
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
  users_.resize(entries.size());
  values_.resize(entries.size());
  for (Index i = rows.rows - 1; i >= 0; --i) {
    own_terms_[i] = own_term(rows_, i);
    const double scale = factor(rows_, i);
    rows.with_row(i, [&](const auto* values) {
      for (Index e = 0; e < rows.length(i); ++e) {
        const Index place = --offsets_[place_of(columns_, entries[rows.begin(i) + e])];
        users_[place] = static_cast<std::int32_t>(i);
        values_[place] = values[e] * scale;
      }
    });
    if (i % 1024 == 0) poll_interrupt();
  }
}

double SparseKeys::factor(const MeasuredRows& rows, Index i) const {
  return metric_.norm == Norm::cosine && rows.lengths[i] > 0 ? 1 / rows.lengths[i] : metric_.scale;
}

// The key from a row to the origin.
double SparseKeys::own_term(const MeasuredRows& rows, Index i) const {
  if (metric_.norm == Norm::cosine) return 1;
  return rows.table.with_row(i, [&](const auto* values) {
    return with_term(metric_, [&](auto term) {
      double key = 0;
      for (Index e = 0; e < rows.table.length(i); ++e) {
        const double next = term(values[e] * metric_.scale);
        key = metric_.norm == Norm::chebyshev ? std::max(key, next) : key + next;
      }
      return key;
    });
  });
}

template <class Correction>
void SparseKeys::add_shared(const MeasuredRows& queries, Index query, Correction correction,
                            double* sums) const {
  const Table& table = queries.table;
  const double scale = factor(queries, query);
  const std::int32_t* users = users_.data();
  const double* values = values_.data();
  for (Index e = 0; e < table.length(query); ++e) {
    const Index column = place_of(columns_, table.entry_columns[table.begin(query) + e]);
    if (column < 0) continue;
    const double value = table.with_row(query, [&](const auto* row) { return row[e] * scale; });
#pragma GCC unroll 4
    for (Index i = offsets_[column], end = offsets_[column + 1]; i < end; ++i) {
      sums[users[i]] += correction(value, values[i]);
    }
  }
}

// Returns the query's own term. Under Chebyshev's metric the estimate is only what the triangle
// inequality gives through the origin.
double SparseKeys::estimate(const MeasuredRows& queries, Index query, double* keys) const {
  const double own = own_term(queries, query);
  const double* others = own_terms_.data();
  const Index n = size();
  if (metric_.norm == Norm::chebyshev) {
    for (Index i = 0; i < n; ++i) keys[i] = std::abs(own - others[i]);
    return own;
  }
  for (Index i = 0; i < n; ++i) keys[i] = own + others[i];
  if (metric_.norm == Norm::euclidean || metric_.norm == Norm::cosine) {
    add_shared(queries, query, [](double a, double b) { return -2 * a * b; }, keys);
  } else {
    with_term(metric_, [&](auto term) {
      const auto correction = [&](double a, double b) { return term(a - b) - term(a) - term(b); };
      add_shared(queries, query, correction, keys);
    });
  }
  if (metric_.norm == Norm::jaccard) {
    for (Index i = 0; i < n; ++i) keys[i] = jaccard_key(keys[i], own + others[i]);
  }
  return own;
}

void SparseKeys::lower_bounds(const MeasuredRows& queries, Index query, double* bounds) const {
  const double own = estimate(queries, query, bounds);
  if (metric_.norm == Norm::hamming || metric_.norm == Norm::jaccard) return;  // counts are exact
  // So is a right angle, which spares the merging of the many rows that share no column.
  const double exact = metric_.norm == Norm::cosine ? kRightAngleKey : 0;
  const double* others = own_terms_.data();
  for (Index i = 0, n = size(); i < n; ++i) {
    const double bound = bounds[i] - (bounds[i] == exact ? 0 : kSumError * (own + others[i]));
    bounds[i] = bound > 0 ? bound : 0;  // which also stands in for what overflowed
  }
}

void SparseKeys::all_keys(const MeasuredRows& queries, Index query, double* keys) const {
  constexpr double kLeastShareLeft = 1e-3;
  const double own = estimate(queries, query, keys);
  if (metric_.norm == Norm::hamming || metric_.norm == Norm::jaccard) return;
  for (Index i = 0; i < size(); ++i) {
    const bool is_sound = keys[i] > kLeastShareLeft * (own + own_terms_[i]);
    if (!is_sound || metric_.norm == Norm::chebyshev) keys[i] = exact_key(queries, query, i);
  }
}

double SparseKeys::exact_key(const MeasuredRows& queries, Index query, Index row) const {
  const auto fold = [&](auto step) {
    double key = 0;
    merge_rows(queries.table, query, rows_.table, row,
               [&](double a, double b) { key = step(key, a, b); });
    return key;
  };
  const double scale = metric_.scale;
  if (metric_.norm == Norm::cosine) {
    const double length = queries.lengths[query], other_length = rows_.lengths[row];
    const double dot = fold([](double sum, double a, double b) { return sum + a * b; });
    return cosine_key(dot, length, other_length, rows_.table.is_single, [&] {
      return fold([&](double sum, double a, double b) {
        const double gap = a / length - b / other_length;
        return sum + gap * gap;
      });
    });
  }
  if (metric_.norm == Norm::chebyshev) {
    return scale *
           fold([](double key, double a, double b) { return std::max(key, std::abs(a - b)); });
  }
  const double key = with_term(metric_, [&](auto term) {
    return fold([&](double sum, double a, double b) { return sum + term((a - b) * scale); });
  });
  if (metric_.norm != Norm::jaccard) return key;
  return jaccard_key(key, own_term(queries, query) + own_terms_[row]);
}

}  // namespace mf
