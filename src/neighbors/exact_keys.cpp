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

template <class A, class B>
void euclidean_keys(const A* query, ConstMatrix<B> rows, double scale, ConstSpan<std::int32_t> ids,
                    double* keys) {
  for (const std::int32_t id : ids) {
    if constexpr (std::is_same_v<A, float> && std::is_same_v<B, float>) {  // cannot overflow
      const auto add_square = [](auto sum, auto a, auto b) { return sum + (a - b) * (a - b); };
      *keys++ = fold(query, rows.row(id), rows.columns, add_square) * (scale * scale);
    } else {
      *keys++ = squared_gap(query, rows.row(id), rows.columns, 1, scale);
    }
  }
}

template <class A, class B>
void cosine_keys(const A* query, double length, ConstMatrix<B> rows, const double* lengths,
                 ConstSpan<std::int32_t> ids, double* keys) {
  for (const std::int32_t id : ids) {
    const B* row = rows.row(id);
    const double dot = fold(query, row, rows.columns, add_product);
    *keys++ = cosine_key(dot, length, lengths[id], std::is_same_v<B, float>, [&] {
      return squared_gap(query, row, rows.columns, length / lengths[id], 1 / length);
    });
  }
}

}  // namespace

MeasuredRows::MeasuredRows(const Table& table, const Metric& metric) : table(table) {
  if (metric.norm != Norm::cosine) return;
  lengths.resize(table.rows);
  const Index row_cost = table.begin(table.rows) / std::max<Index>(table.rows, 1);
  parallel_for(table.rows, chunk_size_for(row_cost), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      lengths[i] = table.with_row(i, [&](auto* row) { return length_of(row, table.length(i)); });
    }
  });
}

void exact_keys(const Metric& metric, const MeasuredRows& queries, Index query,
                const MeasuredRows& rows, ConstSpan<std::int32_t> ids, double* keys) {
  queries.table.with_row(query, [&](const auto* values) {
    rows.table.with_row(0, [&]<class T>(const T* first) {
      const ConstMatrix<T> matrix(first, rows.table.rows, rows.table.columns);
      if (metric.norm == Norm::cosine) {
        cosine_keys(values, queries.lengths[query], matrix, rows.lengths.data(), ids, keys);
      } else {
        euclidean_keys(values, matrix, metric.scale, ids, keys);
      }
    });
  });
}

}  // namespace mf
