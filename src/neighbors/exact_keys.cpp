#include "neighbors/exact_keys.hpp"

#include "base/parallel.hpp"
#include "base/simd.hpp"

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
template <class A, class B, class Step>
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
  return xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3])) + rest;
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

// From the dot product, which keeps ties among whole numbers exact. Where that would cancel or
// overflow, it is the squared distance between the two directions.
template <class A, class B>
double cosine_key(const A* a, double a_length, const B* b, double b_length, Index count) {
  constexpr double kSafeProduct = 1e250;
  if (a_length == 0 || b_length == 0) return kRightAngleKey;
  const double product = a_length * b_length,
               key = 2 - 2 * (fold(a, b, count, add_product) / product);
  if (key > kLeastKeyFromDot && product < kSafeProduct && product > 1 / kSafeProduct) {
    return std::min(key, 4.0);
  }
  const double direct = squared_gap(a, b, count, a_length / b_length, 1 / a_length);
  return unless_parallel(direct, std::is_same_v<B, float>);
}

// Sets each key to key_of(pair), while the rows of later pairs are on their way from memory.
template <class T, class KeyOf>
void fill_keys(ConstMatrix<T> rows, ConstSpan<Pair> pairs, double* keys, KeyOf key_of) {
  constexpr Index kBytesAhead = 2048;
  const Index ahead = divide_up(kBytesAhead, rows.columns * sizeof(T)), count = std::ssize(pairs);
  const Index n_fetched = std::min<Index>(rows.columns, 2 * kBytesAhead / sizeof(T));
  for (Index i = -ahead; i < count; ++i) {
    if (i + ahead < count) {
      const T* row = rows.row(pairs[i + ahead].row);
      prefetch(row, n_fetched);
      prefetch(row + n_fetched - 1);
    }
    if (i >= 0) keys[i] = key_of(pairs[i]);
  }
}

template <class A, class B>
void euclidean_keys(ConstMatrix<A> queries, ConstMatrix<B> rows, double scale,
                    ConstSpan<Pair> pairs, double* keys) {
  fill_keys(rows, pairs, keys, [=](Pair pair) {
    const A* query = queries.row(pair.query);
    if constexpr (std::is_same_v<A, float> && std::is_same_v<B, float>) {  // cannot overflow
      const auto add_square = [](auto sum, auto a, auto b) { return sum + (a - b) * (a - b); };
      return fold(query, rows.row(pair.row), rows.columns, add_square) * (scale * scale);
    } else {
      return squared_gap(query, rows.row(pair.row), rows.columns, 1, scale);
    }
  });
}

template <class A, class B>
void cosine_keys(ConstMatrix<A> queries, const double* query_lengths, ConstMatrix<B> rows,
                 const double* row_lengths, ConstSpan<Pair> pairs, double* keys) {
  fill_keys(rows, pairs, keys, [=](Pair pair) {
    return cosine_key(queries.row(pair.query), query_lengths[pair.query], rows.row(pair.row),
                      row_lengths[pair.row], rows.columns);
  });
}

}  // namespace

MeasuredRows::MeasuredRows(const Table& table, const Metric& metric) : table(table) {
  if (metric.norm != Norm::cosine) return;
  lengths.resize(table.rows);

  parallel_for(table.rows, chunk_size_for(table.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      lengths[i] = table.with_row(i, [&](auto* row) { return length_of(row, table.columns); });
    }
  });
}

void exact_keys(const Metric& metric, const MeasuredRows& queries, const MeasuredRows& rows,
                ConstSpan<Pair> pairs, double* keys) {
  if (pairs.empty()) return;
  queries.table.with_matrix([&](auto left) {
    rows.table.with_matrix([&](auto right) {
      if (metric.norm == Norm::cosine) {
        cosine_keys(left, queries.lengths.data(), right, rows.lengths.data(), pairs, keys);
      } else {
        euclidean_keys(left, right, metric.scale, pairs, keys);
      }
    });
  });
}

}  // namespace mf
