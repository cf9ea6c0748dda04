// A few ranks are found by counting the smaller distances, which vectorises and needs no order.
// All ranks come from a bucket sort: a row's distances are spread smoothly, so that with one bucket
// for each of them very little is left to compare.
#include "quality/ranks.hpp"

#include <cmath>
#include <limits>
#include <mutex>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace mf {
namespace {

// This many distances stay in the first-level cache while every target is counted against them.
constexpr Index kTile = 2048;
// Roughly the operations that sorting spends on each distance.
constexpr Index kSortingCost = 16;

class RowSorter {
 public:
  explicit RowSorter(Index n) : buckets_(n), ends_(n + 1), order_(n - 1) {}

  // The points other than `self`, by distance. Ties are shuffled by `keys` if it is given.
  ConstSpan<std::int32_t> sort(const double* distances, Index self,
                               const std::int32_t* keys = nullptr) {
    fill_buckets(distances, self);
    const auto lot = [&](std::int32_t j) { return Random(keys[self], keys[j]).bits(); };
    const auto nearer = [&](std::int32_t a, std::int32_t b) {
      return distances[a] < distances[b] ||
             (distances[a] == distances[b] && keys && lot(a) < lot(b));
    };
    constexpr Index kCrowded = 16;
    for (Index bucket = 0, begin = 0; begin < std::ssize(order_); begin = ends_[bucket++]) {
      if (ends_[bucket] - begin > kCrowded) {
        std::sort(order_.begin() + begin, order_.begin() + ends_[bucket], nearer);
      }
    }
    for (Index i = 1; i < std::ssize(order_); ++i) {
      for (Index j = i; j > 0 && nearer(order_[j], order_[j - 1]); --j) {
        std::swap(order_[j], order_[j - 1]);
      }
    }
    return order_;
  }

 private:
  void fill_buckets(const double* distances, Index self) {
    const Index n = std::ssize(buckets_);
    const double last = static_cast<double>(n - 1);
    // In many dimensions even the nearest point is nearly as far as the farthest.
    double least = std::numeric_limits<double>::infinity(), most = 0;
    for (Index j = 0; j < n; ++j) {
      if (j != self) least = std::min(least, distances[j]);
      most = std::max(most, distances[j]);
    }
    const double scale = last / (most - least);
    for (Index j = 0; j < n; ++j) {
      const double position = (distances[j] - least) * scale;  // NaN when all are equal
      buckets_[j] = static_cast<std::int32_t>(position > 0 ? std::min(position, last) : 0);
    }
    std::fill(ends_.begin(), ends_.end(), 0);
    for (Index j = 0; j < n; ++j) ends_[buckets_[j] + 1] += j != self;
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    for (std::int32_t j = 0; j < n; ++j) {
      if (j != self) order_[ends_[buckets_[j]]++] = j;
    }
  }

  Buffer<std::int32_t> buckets_, ends_, order_;
};

// Writes each point's rank less the mean rank, and returns their sum of squares.
double centred_ranks(const double* distances, ConstSpan<std::int32_t> order, Span<double> ranks) {
  const Index n = std::ssize(order);
  double squares = 0;
  for (Index begin = 0, end = 0; begin < n; begin = end) {
    while (++end < n && distances[order[end]] == distances[order[begin]]) {
    }
    const double rank = 0.5 * static_cast<double>(begin + end - n);
    for (Index i = begin; i < end; ++i) ranks[order[i]] = rank;
    squares += static_cast<double>(end - begin) * rank * rank;
  }
  return squares;
}

}  // namespace

void rank_targets(ConstMatrix<double> block, ConstSpan<std::int32_t> points,
                  ConstMatrix<std::int32_t> targets, Matrix<std::int32_t> n_nearer,
                  Matrix<std::int32_t> n_tied) {
  parallel_for(block.rows, chunk_size_for(block.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const double* distances = block.row(i);
      // The point itself and the target will be counted too.
      for (Index t = 0; t < targets.columns; ++t) {
        n_nearer(i, t) = -(distances[points[i]] < distances[targets(i, t)]);
        n_tied(i, t) = -(distances[points[i]] == distances[targets(i, t)]) - 1;
      }
      for (Index tile = 0; tile < block.columns; tile += kTile) {
        const Index tile_end = std::min(tile + kTile, block.columns);
        for (Index t = 0; t < targets.columns; ++t) {
          const double limit = distances[targets(i, t)];
          Index nearer = 0, tied = 0;
          for (Index j = tile; j < tile_end; ++j) {
            nearer += distances[j] < limit;
            tied += distances[j] == limit;
          }
          n_nearer(i, t) += nearer;
          n_tied(i, t) += tied;
        }
      }
    }
  });
}

void count_worse_ranks(ConstMatrix<double> before, ConstMatrix<double> after,
                       ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> tie_keys,
                       ConstSpan<double> weights, Span<std::int64_t> counts, Span<double> sums) {
  const Index n = before.columns;
  struct Scratch {
    RowSorter sorter;
    Buffer<std::int32_t> first_ranks;
  };
  std::mutex counts_lock;
  parallel_for(
      before.rows, chunk_size_for(kSortingCost * n),
      [&] { return Scratch{RowSorter(n), Buffer<std::int32_t>(n)}; },
      [&](Index begin, Index end, Scratch& scratch) {
        auto& [sorter, first_ranks] = scratch;
        for (Index i = begin; i < end; ++i) {
          std::int32_t rank = 0;
          for (std::int32_t j : sorter.sort(before.row(i), points[i], tie_keys.row(0))) {
            first_ranks[j] = ++rank;
          }
          const auto order = sorter.sort(after.row(i), points[i], tie_keys.row(1));
          double sum = 0;
          rank = 0;
          std::lock_guard lock(counts_lock);  // Short beside the sorts.
          for (std::int32_t j : order) {
            const std::int32_t worse_rank = std::max(first_ranks[j], ++rank);
            ++counts[worse_rank];
            sum += weights[worse_rank];
          }
          sums[i] = sum;
        }
      });
}

void correlate_ranks(ConstMatrix<double> before, ConstMatrix<double> after,
                     ConstSpan<std::int32_t> points, Span<double> correlations) {
  const Index n = before.columns;
  struct Scratch {
    RowSorter sorter;
    Buffer<double> first, second;
  };
  parallel_for(
      before.rows, chunk_size_for(kSortingCost * n),
      [&] { return Scratch{RowSorter(n), Buffer<double>(n), Buffer<double>(n)}; },
      [&](Index begin, Index end, Scratch& scratch) {
        auto& [sorter, first, second] = scratch;
        for (Index i = begin; i < end; ++i) {
          const Index self = points[i];
          double squares = centred_ranks(before.row(i), sorter.sort(before.row(i), self), first);
          squares *= centred_ranks(after.row(i), sorter.sort(after.row(i), self), second);
          first[self] = second[self] = 0;
          const double product =
              std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
          correlations[i] = squares > 0 ? product / std::sqrt(squares) : 0;
        }
      });
}

}  // namespace mf
