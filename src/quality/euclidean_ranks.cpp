// Rank counting by filter and refine. A target's rank is one more than the number of nearer rows.
// Single-precision dot products, with a bound on their error, settle nearly every comparison while
// the sums are still in registers. The few rows that they leave undecided are measured in double
// precision.
//
// Where every row is judged, a product serves both of its rows. A block of queries then meets only
// the rows from itself on, and each thread keeps its own counts for those that lie beyond it.
#include "quality/euclidean_ranks.hpp"

#include <bit>
#include <limits>

#include "base/parallel.hpp"
#include "neighbors/exact.hpp"
#include "neighbors/panels.hpp"

namespace mf {
namespace {

constexpr Index kBlockQueries = 64;
static_assert(kBlockQueries % kPanelWidth<float> == 0);
// A block of queries meets this many values of the rows at a time, which stay in the cache.
constexpr Index kBlockValues = 1 << 15;
// With more targets the comparisons outweigh the products, and each thread's counts grow large.
constexpr Index kMostMutualTargets = 32;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The rows, with bounds on their squared lengths that cover the error of a whole distance.
struct BoundedRows {
  explicit BoundedRows(ConstMatrix<float> coarse)
      : panels(coarse.rows, coarse.columns), low(panels.padded_rows(), kInfinity), high(low) {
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

// What all threads read. Below, a place is the number of a judged point.
struct Problem {
  Problem(const Table& table, ConstMatrix<float> coarse, double unit,
          ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> targets)
      : metric{.norm = Norm::euclidean, .scale = 1 / unit},
        rows(table, metric),
        coarse(coarse),
        bounded(coarse),
        points(points),
        targets(targets),
        is_mutual(targets.rows == table.rows && targets.columns <= kMostMutualTargets),
        stride(round_up(targets.rows, kBlockQueries) + kLanes<float>),
        exact_limits(targets.size()),
        limits(targets.columns * stride, -kInfinity),
        farthest(stride, -kInfinity) {
    parallel_for(targets.rows, kBlockQueries, [&](Index begin, Index end) {
      std::vector<Pair> pairs(targets.columns);
      for (Index place = begin; place < end; ++place) measure_targets(place, pairs);
    });
  }

  void measure_targets(Index place, Span<Pair> pairs) {
    double* keys = &exact_limits[place * targets.columns];
    for (Index t = 0; t < targets.columns; ++t) pairs[t] = {points[place], targets(place, t)};
    exact_rdists(metric, rows, rows, pairs, keys);
    for (Index t = 0; t < targets.columns; ++t) {
      limits[t * stride + place] = static_cast<float>(keys[t]);
      farthest[place] = std::max(farthest[place], limits[t * stride + place]);
    }
  }

  const Metric metric;
  const MeasuredRows rows;
  const ConstMatrix<float> coarse;
  const BoundedRows bounded;
  const ConstSpan<std::int32_t> points;
  const ConstMatrix<std::int32_t> targets;
  const bool is_mutual;
  const Index stride;
  Buffer<double> exact_limits;  // a row for each place
  Buffer<float> limits;         // a row for each target
  Buffer<float> farthest;
};

class Ranker {
 public:
  Ranker(const Problem& problem, Matrix<std::int32_t> counts, Matrix<std::int32_t> ties)
      : problem_(problem),
        counts_(counts),
        ties_(ties),
        queries_(kBlockQueries * problem.coarse.columns),
        limits_(kBlockQueries * counts.columns),
        later_counts_(problem.is_mutual ? problem.limits.size() : 0, 0),
        later_ties_(later_counts_) {}

  void rank(Index begin, Index end) {
    const auto [n_rows, depth] = std::pair(problem_.coarse.rows, problem_.coarse.columns);
    begin_ = begin;
    first_later_ =
        problem_.is_mutual ? begin + kBlockQueries : problem_.bounded.panels.padded_rows();
    for (Index place = begin; place < end; ++place) prepare(place);
    const Index width = round_up(divide_up(kBlockValues, depth), kPanelWidth<float>);
    for (Index first = problem_.is_mutual ? begin : 0; first < n_rows; first += width) {
      sweep(
          problem_.bounded.panels, first, std::min(first + width, n_rows), queries_.data(), depth,
          end - begin, [](Floats sum, Floats a, Floats b) { return xsimd::fma(a, b, sum); },
          [this](Index query, Index row, Floats products) { compare(query, row, products); });
      resolve_undecided();
    }
  }

  void add_later_counts() const {
    for (Index place = 0; problem_.is_mutual && place < counts_.rows; ++place) {
      for (Index t = 0; t < counts_.columns; ++t) {
        counts_(place, t) += later_counts_[t * problem_.stride + place];
        ties_(place, t) += later_ties_[t * problem_.stride + place];
      }
    }
  }

 private:
  // The bound that left a pair undecided, for the judged point at `place`.
  struct Undecided {
    Index place;
    float high;
  };

  void prepare(Index place) {
    const ConstMatrix<float> coarse = problem_.coarse;
    const Index point = problem_.points[place], query = place - begin_;
    std::transform(coarse.row(point), coarse.row(point + 1), &queries_[query * coarse.columns],
                   [](float value) { return -2 * value; });
    lows_[query] = problem_.bounded.low[point];
    highs_[query] = problem_.bounded.high[point];
    for (Index t = 0; t < counts_.columns; ++t) {
      limits_[query * counts_.columns + t] = problem_.limits[t * problem_.stride + place];
      // The point itself and the target will be counted too.
      const bool is_duplicate = problem_.exact_limits[place * counts_.columns + t] == 0;
      counts_(place, t) = -!is_duplicate;
      ties_(place, t) = -is_duplicate - 1;
    }
  }

  // Out of line: the tile calls this from thirty places, and each copy would cost compile time.
  [[gnu::noinline]] void count(Index query, Index row, Floats low, Floats high) {
    const float* limits = &limits_[query * counts_.columns];
    std::int32_t* counts = counts_.row(begin_ + query);
    std::uint64_t unsure = 0;
    for (Index t = 0, n_targets = counts_.columns; t < n_targets; ++t) {
      const std::uint64_t nearer = (high < limits[t]).mask();
      counts[t] += std::popcount(nearer);
      unsure |= (low <= limits[t]).mask() & ~nearer;
    }
    for (; unsure; unsure &= unsure - 1) {
      const int lane = std::countr_zero(unsure);
      defer(begin_ + query, row + lane, high.get(lane));
    }
  }

  // The same with the rows as the judged points, one in each lane.
  [[gnu::noinline]] void count_for_later(Index query, Index row, Floats low, Floats high) {
    const float* limits = &problem_.limits[row];
    std::int32_t* counts = &later_counts_[row];
    std::uint64_t unsure = 0;
    for (Index at = 0, stride = problem_.stride, end = counts_.columns * stride; at < end;
         at += stride) {
      const auto nearer = high < load(limits + at);
      store(counts + at,
            xsimd::incr_if(load(counts + at), xsimd::batch_bool_cast<std::int32_t>(nearer)));
      unsure |= (low <= load(limits + at)).mask() & ~nearer.mask();
    }
    for (; unsure; unsure &= unsure - 1) {
      const int lane = std::countr_zero(unsure);
      defer(row + lane, begin_ + query, high.get(lane));
    }
  }

  void compare(Index query, Index row, Floats products) {
    const Floats low = products + load(&problem_.bounded.low[row]) + lows_[query];
    const Floats high = products + load(&problem_.bounded.high[row]) + highs_[query];
    if (xsimd::any(low <= problem_.farthest[begin_ + query])) count(query, row, low, high);
    if (row >= first_later_ && xsimd::any(low <= load(&problem_.farthest[row]))) {
      count_for_later(query, row, low, high);
    }
  }

  void defer(Index place, Index row, float high) {
    undecided_.push_back({place, high});
    pairs_.push_back({problem_.points[place], static_cast<std::int32_t>(row)});
  }

  // Counts each row for each target for which its upper bound did not, and counts the ties.
  void resolve_undecided() {
    keys_.resize(pairs_.size());
    exact_rdists(problem_.metric, problem_.rows, problem_.rows, pairs_, keys_.data());
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const auto [place, high] = undecided_[i];
      for (Index t = 0, slot = place; t < counts_.columns; ++t, slot += problem_.stride) {
        const double limit = problem_.exact_limits[place * counts_.columns + t];
        (place < first_later_ ? counts_(place, t) : later_counts_[slot]) +=
            keys_[i] < limit && high >= problem_.limits[slot];
        (place < first_later_ ? ties_(place, t) : later_ties_[slot]) += keys_[i] == limit;
      }
    }
    undecided_.clear();
    pairs_.clear();
  }

  const Problem& problem_;
  const Matrix<std::int32_t> counts_, ties_;
  Index begin_ = 0, first_later_ = 0;
  Buffer<float> queries_, limits_;
  float lows_[kBlockQueries], highs_[kBlockQueries];
  Buffer<std::int32_t> later_counts_, later_ties_;  // laid out as the problem's limits
  std::vector<Undecided> undecided_;
  std::vector<Pair> pairs_;
  Buffer<double> keys_;
};

}  // namespace

void rank_euclidean_targets(const Table& rows, ConstMatrix<float> coarse, double unit,
                            ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> targets,
                            Matrix<std::int32_t> n_nearer, Matrix<std::int32_t> n_tied) {
  const Problem problem(rows, coarse, unit, points, targets);
  std::vector<std::unique_ptr<Ranker>> rankers(thread_count());
  for_each_chunk(n_nearer.rows, kBlockQueries, [&](Index begin, Index end, int worker) {
    if (!rankers[worker]) rankers[worker] = std::make_unique<Ranker>(problem, n_nearer, n_tied);
    rankers[worker]->rank(begin, end);
  });
  for (const auto& ranker : rankers) {
    if (ranker) ranker->add_later_counts();
  }
}

}  // namespace mf
