// A target's rank is one more than the number of nearer rows. Single-precision dot products, with
// a bound on their error, settle nearly every comparison while the sums are still in registers.
// The few rows that they leave in doubt are measured in double precision.
#include "quality/euclidean_ranks.hpp"

#include <bit>
#include <limits>

#include "base/parallel.hpp"
#include "neighbors/panels.hpp"

namespace mf {
namespace {

constexpr Index kBlockQueries = 64;
// A block of queries meets this many values of the rows at a time, which stay in the cache.
constexpr Index kBlockValues = 1 << 15;

// The rows, with bounds on their squared lengths that cover the error of a whole distance.
struct BoundedRows {
  explicit BoundedRows(ConstMatrix<float> coarse)
      : panels(coarse.rows, coarse.columns),
        low(panels.padded_rows(), std::numeric_limits<float>::infinity()),
        high(low) {
    constexpr double kRoundingsBesideTheSum = 16, kUnderflow = 1e-35;
    const double error = (static_cast<double>(coarse.columns) + kRoundingsBesideTheSum) * 0x1p-24;
    parallel_for(coarse.rows, 8 * kPanelWidth<float>, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        panels.set_row(i, coarse.row(i));
        const double square =
            std::transform_reduce(coarse.row(i), coarse.row(i + 1), 0.0, std::plus{},
                                  [](double value) { return value * value; });
        low[i] = static_cast<float>(square * (1 - error) - kUnderflow);
        high[i] = static_cast<float>(square * (1 + error) + kUnderflow);
      }
    });
  }

  Panels<float> panels;
  Buffer<float> low, high;
};

template <class T>
class Ranker {
 public:
  Ranker(ConstMatrix<T> rows, ConstMatrix<float> coarse, double unit, const BoundedRows& bounded,
         Index n_targets)
      : rows_(rows),
        coarse_(coarse),
        scale_(1 / unit),
        bounded_(bounded),
        queries_(kBlockQueries * rows.columns),
        exact_limits_(kBlockQueries * n_targets),
        limits_(kBlockQueries * n_targets) {}

  void rank(ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> targets,
            Matrix<std::int32_t> ranks) {
    points_ = points, targets_ = targets, ranks_ = ranks;
    for (Index query = 0; query < ranks.rows; ++query) prepare(query);
    const Index width = round_up(divide_up(kBlockValues, rows_.columns), kPanelWidth<float>);
    for (Index first = 0; first < rows_.rows; first += width) {
      sweep(
          bounded_.panels, first, std::min(first + width, rows_.rows), queries_.data(),
          rows_.columns, ranks.rows,
          [](Floats sum, Floats a, Floats b) { return xsimd::fma(a, b, sum); },
          [this](Index query, Index row, Floats products) { compare(query, row, products); });
    }
  }

 private:
  double squared_distance(Index a, Index b) const {
    return std::transform_reduce(rows_.row(a), rows_.row(a + 1), rows_.row(b), 0.0, std::plus{},
                                 [this](double x, double y) {
                                   const double difference = (x - y) * scale_;
                                   return difference * difference;
                                 });
  }

  void prepare(Index query) {
    const Index point = points_[query], first = query * targets_.columns;
    std::transform(coarse_.row(point), coarse_.row(point + 1), &queries_[query * rows_.columns],
                   [](float value) { return -2 * value; });
    for (Index t = 0; t < targets_.columns; ++t) {
      exact_limits_[first + t] = squared_distance(point, targets_(query, t));
      limits_[first + t] = static_cast<float>(exact_limits_[first + t]);
      // The point itself will be counted as nearer, unless it ties with the target and follows it.
      ranks_(query, t) = exact_limits_[first + t] == 0 && point > targets_(query, t);
    }
    farthest_[query] = *std::max_element(&limits_[first], &limits_[first] + targets_.columns);
  }

  void compare(Index query, Index row, Floats products) {
    const Floats low = products + load(&bounded_.low[row]) + bounded_.low[points_[query]];
    if (xsimd::any(low <= farthest_[query])) {
      count(query, row, low, products + load(&bounded_.high[row]) + bounded_.high[points_[query]]);
    }
  }

  // Out of line: the tile calls this from thirty places, and each copy would cost compile time.
  [[gnu::noinline]] void count(Index query, Index row, Floats low, Floats high) {
    const float* limits = &limits_[query * targets_.columns];
    std::int32_t* ranks = ranks_.row(query);
    std::uint64_t doubtful = 0;
    for (Index t = 0; t < targets_.columns; ++t) {
      const std::uint64_t nearer = (high < limits[t]).mask();
      ranks[t] += std::popcount(nearer);
      doubtful |= (low <= limits[t]).mask() & ~nearer;
    }
    for (; doubtful; doubtful &= doubtful - 1) {
      const int lane = std::countr_zero(doubtful);
      settle(query, row + lane, high.get(lane));
    }
  }

  // Counts the row for each target for which its upper bound did not.
  void settle(Index query, Index row, float high) {
    const double distance = squared_distance(points_[query], row);
    for (Index t = 0, slot = query * targets_.columns; t < targets_.columns; ++t, ++slot) {
      const double limit = exact_limits_[slot];
      const bool is_nearer = distance < limit || (distance == limit && row < targets_(query, t));
      ranks_(query, t) += is_nearer && high >= limits_[slot];
    }
  }

  const ConstMatrix<T> rows_;
  const ConstMatrix<float> coarse_;
  const double scale_;
  const BoundedRows& bounded_;

  ConstSpan<std::int32_t> points_;
  ConstMatrix<std::int32_t> targets_;
  Matrix<std::int32_t> ranks_;
  Buffer<float> queries_;
  Buffer<double> exact_limits_;
  Buffer<float> limits_;
  float farthest_[kBlockQueries];
};

}  // namespace

template <class T>
void rank_euclidean_targets(ConstMatrix<T> rows, ConstMatrix<float> coarse, double unit,
                            ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> targets,
                            Matrix<std::int32_t> ranks) {
  const BoundedRows bounded(coarse);
  parallel_for(
      ranks.rows, kBlockQueries,
      [&] { return Ranker<T>(rows, coarse, unit, bounded, targets.columns); },
      [&](Index begin, Index end, Ranker<T>& ranker) {
        ranker.rank(points.subspan(begin, end - begin),
                    {targets.row(begin), end - begin, targets.columns},
                    {ranks.row(begin), end - begin, ranks.columns});
      });
}

template void rank_euclidean_targets(ConstMatrix<float>, ConstMatrix<float>, double,
                                     ConstSpan<std::int32_t>, ConstMatrix<std::int32_t>,
                                     Matrix<std::int32_t>);
template void rank_euclidean_targets(ConstMatrix<double>, ConstMatrix<float>, double,
                                     ConstSpan<std::int32_t>, ConstMatrix<std::int32_t>,
                                     Matrix<std::int32_t>);

}  // namespace mf
