#include "neighbors/exact.hpp"

#include "base/parallel.hpp"
#include "neighbors/exact_sparse.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

Doubles load_wide(const double* values) { return load(values); }

Doubles load_wide(const float* values) {
#if XSIMD_WITH_AVX512F
  return _mm512_cvtps_pd(_mm256_loadu_ps(values));
#elif XSIMD_WITH_AVX
  return _mm256_cvtps_pd(_mm_loadu_ps(values));
#else
  return Doubles::load_unaligned(values);
#endif
}

// Folds sum = step(sum, a, b) over two rows. Several sums hide the latency of each.
template <bool kIsMaximum = false, class A, class B, class Step>
inline double fold(const A* a, const B* b, Index count, Step step) {
  constexpr Index kStep = kLanes<double>;
  Doubles sums[4] = {0.0, 0.0, 0.0, 0.0};
  Index j = 0;
  for (; j + 4 * kStep <= count; j += 4 * kStep) {
    for (int v = 0; v < 4; ++v) {
      sums[v] = step(sums[v], load_wide(a + j + v * kStep), load_wide(b + j + v * kStep));
    }
  }
  for (; j + kStep <= count; j += kStep)
    sums[0] = step(sums[0], load_wide(a + j), load_wide(b + j));
  double rest = 0;
  for (; j < count; ++j) rest = step(rest, double{a[j]}, double{b[j]});
  if constexpr (kIsMaximum) {
    using xsimd::max;
    return max(xsimd::reduce_max(max(max(sums[0], sums[1]), max(sums[2], sums[3]))), rest);
  }
  return xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
}

template <class A, class B, class Step>
double scaled_fold(const A* a, const B* b, Index count, double scale, Step step) {
  return fold<std::is_same_v<Step, LargestStep>>(
      a, b, count, [=](auto sum, auto a, auto b) { return step(sum, a * scale, b * scale); });
}

// Canberra's terms are simple fractions on counts, and tie often. Adding them in the order of the
// columns rounds as SciPy and the sparse merge do, so that all agree on which distances are equal.
template <class A, class B>
double scaled_fold(const A* a, const B* b, Index count, double scale, CanberraStep step) {
  double sum = 0, terms[kLanes<double>];
  Index j = 0;
  for (; j + kLanes<double> <= count; j += kLanes<double>) {
    store(terms, step(Doubles(0), load_wide(a + j) * scale, load_wide(b + j) * scale));
    for (const double term : terms) sum += term;
  }
  for (; j < count; ++j) sum = step(sum, a[j] * scale, b[j] * scale);
  return sum;
}

constexpr auto add_product = [](auto sum, auto a, auto b) { return sum + a * b; };

// The squared length of (a - ratio * b) * scale.
template <class A, class B>
double squared_gap(const A* a, const B* b, Index count, double ratio, double scale) {
  return fold(a, b, count, [=](auto sum, auto a, auto b) {
    const auto gap = (a - ratio * b) * scale;
    return sum + gap * gap;
  });
}

template <class T>
double length_of(const T* values, Index count) {
  constexpr double kSafeSquare = 1e250;
  const double square = fold(values, values, count, add_product);
  if (square < kSafeSquare && square > 1 / kSafeSquare) return std::sqrt(square);
  const double scale = square > 1 ? 0x1p-600 : 0x1p600;
  return std::sqrt(squared_gap(values, values, count, 0, scale)) / scale;
}

// Summed from the first value, so that a constant row gives exactly that value.
double mean_of(const double* values, Index count) {
  const auto add_offset = [first = values[0]](auto sum, auto a, auto) { return sum + (a - first); };
  return values[0] + fold(values, values, count, add_offset) / static_cast<double>(count);
}

template <class A, class B>
double euclidean_rdist(const A* a, const B* b, Index count, double scale) {
  if constexpr (std::is_same_v<A, float> && std::is_same_v<B, float>) {  // cannot overflow
    const auto add_square = [](auto sum, auto a, auto b) { return sum + (a - b) * (a - b); };
    return fold(a, b, count, add_square) * (scale * scale);
  } else {
    return squared_gap(a, b, count, 1, scale);
  }
}

// From the dot product, which keeps ties among whole numbers exact. Where that would cancel or
// overflow, it is the squared distance between the two directions.
template <class A, class B>
double cosine_rdist(const A* a, double a_length, const B* b, double b_length, Index count) {
  constexpr double kSafeProduct = 1e250;
  if (a_length == 0 || b_length == 0) return kRightAngleRdist;
  const double product = a_length * b_length,
               rdist = 2 - 2 * (fold(a, b, count, add_product) / product);
  if (rdist > kMinRdistFromDot && product < kSafeProduct && product > 1 / kSafeProduct) {
    return std::min(rdist, 4.0);
  }
  const double direct = squared_gap(a, b, count, a_length / b_length, 1 / a_length);
  return unless_parallel(direct, std::is_same_v<B, float>);
}

template <class A, class B>
double gower_rdist(const Metric& metric, const A* a, const B* b, Index count) {
  const auto add = [](auto& sums, auto a, auto b, auto weight) {
    sums = {add_gower_term<false>(sums.first, a, b, weight),
            add_gower_term<true>(sums.second, a, b, weight)};
  };
  std::pair<Doubles, Doubles> lanes(0.0, 0.0);
  Index j = 0;
  for (; j + kLanes<double> <= count; j += kLanes<double>) {
    add(lanes, load_wide(a + j), load_wide(b + j), load(metric.weights + j));
  }
  std::pair sums(xsimd::reduce_add(lanes.first), xsimd::reduce_add(lanes.second));
  for (; j < count; ++j) add(sums, double{a[j]}, double{b[j]}, metric.weights[j]);
  return ratio_rdist(metric, sums.first, sums.second);
}

double count_shared_bits(const std::uint64_t* a, const std::uint64_t* b, Index n_words) {
  int count = 0;
  for (Index j = 0; j < n_words; ++j) count += std::popcount(a[j] & b[j]);
  return count;
}

// Dense rows as float or double. Rows that are stored otherwise are converted one at a time.
template <class T>
class RowReader {
 public:
  explicit RowReader(const MeasuredRows& rows) : rows_(rows) {
    if (std::is_same_v<T, double> &&
        (rows.table.element != Element::float64 || !rows.means.empty())) {
      converted_.resize(rows.table.columns);
    }
  }

  const T* operator()(Index i) {
    if constexpr (std::is_same_v<T, double>) {
      if (!converted_.empty()) {
        if (std::exchange(last_, i) != i) rows_.read(i, converted_.data());
        return converted_.data();
      }
    }
    return rows_.table.template row<T>(i);
  }

 private:
  const MeasuredRows& rows_;
  std::vector<double> converted_;
  Index last_ = -1;
};

template <class Body>
void with_reader(const MeasuredRows& rows, Body body) {
  rows.is_single() ? body(RowReader<float>(rows)) : body(RowReader<double>(rows));
}

// Sets each result to rdist_of(pair), while the rows of later pairs are on their way from memory.
template <class RdistOf>
void fill_rdists(const Table& rows, ConstSpan<Pair> pairs, double* rdists, RdistOf rdist_of) {
  constexpr Index kValuesAhead = 512;
  const Index ahead = divide_up(kValuesAhead, rows.mean_length() + 1), count = std::ssize(pairs);
  const bool is_scattered = pairs.back().row - pairs.front().row != count - 1 || count == 1;
  for (Index i = -ahead; i < count; ++i) {
    if (is_scattered && i + ahead < count) rows.prefetch_row(pairs[i + ahead].row);
    if (i >= 0) rdists[i] = rdist_of(pairs[i]);
  }
}

template <class Left, class Right>
void dense_rdists(const Metric& metric, const MeasuredRows& queries, Left& left,
                  const MeasuredRows& rows, Right& right, ConstSpan<Pair> pairs, double* rdists) {
  const Index count = rows.table.columns;
  if (metric.is_angular()) {
    return fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
      return cosine_rdist(left(pair.query), queries.norms[pair.query], right(pair.row),
                          rows.norms[pair.row], count);
    });
  }
  if (metric.norm == Norm::gower) {
    return fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
      return gower_rdist(metric, left(pair.query), right(pair.row), count);
    });
  }
  if (metric.norm == Norm::euclidean) {
    return fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
      return euclidean_rdist(left(pair.query), right(pair.row), count, metric.scale);
    });
  }
  fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
    const auto fold_pair = [&, a = left(pair.query), b = right(pair.row)](auto step) {
      return scaled_fold(a, b, count, metric.scale, step);
    };
    const double sum = with_step(metric, fold_pair);
    return metric.is_ratio() ? ratio_rdist(metric, sum, with_divisor_step(metric, fold_pair)) : sum;
  });
}

}  // namespace

MeasuredRows::MeasuredRows(const Table& table, const Metric& metric) : table(table) {
  if (!table.offsets && !metric.is_angular() && !metric.is_boolean()) return;
  norms.resize(table.rows);
  if (table.offsets || metric.norm == Norm::correlation) means.resize(table.rows);
  if (table.offsets) factors.resize(table.rows);

  parallel_for(table.rows, chunk_size_for(table.mean_length()), [&](Index begin, Index end) {
    if (table.offsets) {
      for (Index i = begin; i < end; ++i) measure_sparse_row(metric, *this, i);
    } else if (metric.is_boolean()) {
      for (Index i = begin; i < end; ++i) {
        const auto* words = table.row<std::uint64_t>(i);
        norms[i] = count_shared_bits(words, words, table.columns);
      }
    } else {
      std::vector<double> row(means.empty() ? 0 : table.columns);
      for (Index i = begin; i < end && !means.empty(); ++i) {
        table.widen_row(i, row.data());
        means[i] = mean_of(row.data(), table.columns);
      }
      with_reader(*this, [&](auto reader) {
        for (Index i = begin; i < end; ++i) norms[i] = length_of(reader(i), table.columns);
      });
    }
  });
}

void MeasuredRows::read(Index i, double* target) const {
  table.widen_row(i, target);
  if (means.empty()) return;
  const double mean = means[i];
  for (Index j = 0; j < table.columns; ++j) target[j] -= mean;
}

void exact_rdists(const Metric& metric, const MeasuredRows& queries, const MeasuredRows& rows,
                  ConstSpan<Pair> pairs, double* rdists) {
  if (pairs.empty()) return;
  if (rows.table.offsets) {
    return fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
      return sparse_rdist(metric, queries, pair.query, rows, pair.row);
    });
  }
  if (metric.is_boolean()) {
    return fill_rdists(rows.table, pairs, rdists, [&](Pair pair) {
      const double n_shared =
          count_shared_bits(queries.table.row<std::uint64_t>(pair.query),
                            rows.table.row<std::uint64_t>(pair.row), rows.table.columns);
      return boolean_distance(metric.norm, metric.n_features, queries.norms[pair.query],
                              rows.norms[pair.row], n_shared);
    });
  }
  // A query that meets many rows is widened once, which gives the same bits.
  constexpr std::size_t kMinPairsToWiden = 8;
  const bool is_one_query =
      pairs.size() >= kMinPairsToWiden && pairs.front().query == pairs.back().query;
  const auto with_query_reader = [&](auto body) {
    is_one_query&& metric.is_angular() ? body(RowReader<double>(queries))
                                       : with_reader(queries, body);
  };
  with_query_reader([&](auto left) {
    with_reader(
        rows, [&](auto right) { dense_rdists(metric, queries, left, rows, right, pairs, rdists); });
  });
}

}  // namespace mf
