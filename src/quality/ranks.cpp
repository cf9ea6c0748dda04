// A few ranks are found by counting the smaller distances, which vectorises and needs no order.
// All ranks come from a bucket sort: with one bucket for each distance, and crowded buckets
// divided again, very little is left to compare.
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

// A bucket with more distances than this is divided again, down to this depth.
constexpr Index kCrowded = 16;
constexpr int kMostLevels = 4;

struct Entry {
  double distance;
  std::int32_t point, bucket;
};

class RowSorter {
 public:
  explicit RowSorter(Index n) : entries_(n - 1), spare_(n - 1), ends_(kMostLevels * n) {}

  // The points other than `self`, by distance. Ties are shuffled by `keys` if it is given.
  ConstSpan<Entry> sort(const double* distances, Index self, const std::int32_t* keys = nullptr) {
    for (std::int32_t i = 0; i < std::ssize(entries_); ++i) {
      const std::int32_t j = i + (i >= self);
      entries_[i] = {distances[j], j, 0};
    }
    const auto lot = [&](const Entry& one) { return Random(keys[self], keys[one.point]).bits(); };
    const auto nearer = [&](const Entry& a, const Entry& b) {
      return a.distance < b.distance || (keys && a.distance == b.distance && lot(a) < lot(b));
    };
    distribute(entries_, 0, [&](Span<Entry> crowd, bool are_tied) {
      if (keys || !are_tied) std::ranges::sort(crowd, nearer);
    });
    for (Index i = 1; i < std::ssize(entries_); ++i) {
      const Entry entry = entries_[i];
      Index j = i;
      for (; j > 0 && nearer(entry, entries_[j - 1]); --j) entries_[j] = entries_[j - 1];
      entries_[j] = entry;
    }
    return entries_;
  }

 private:
  // Puts the entries in the order of their buckets. Crowds that will not part go to sort_crowd.
  template <class Sort>
  void distribute(Span<Entry> entries, int level, const Sort& sort_crowd) {
    const Index n = std::ssize(entries);
    // In many dimensions even the nearest point is nearly as far as the farthest.
    double least = std::numeric_limits<double>::infinity(), most = -least;
    for (const Entry& entry : entries) {
      least = std::min(least, entry.distance);
      most = std::max(most, entry.distance);
    }
    if (least == most || level == kMostLevels) return sort_crowd(entries, least == most);
    const double last = static_cast<double>(n - 1), scale = last / (most - least);
    const Span<std::int32_t> ends(&ends_[level * (entries_.size() + 1)], n + 1);
    std::ranges::fill(ends, 0);
    for (Index i = 0; i < n; ++i) {
      const double position = (entries[i].distance - least) * scale;  // NaN beside infinity
      const auto bucket = static_cast<std::int32_t>(position > 0 ? std::min(position, last) : 0);
      spare_[i] = {entries[i].distance, entries[i].point, bucket};
      ++ends[bucket + 1];
    }
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    for (Index i = 0; i < n; ++i) entries[ends[spare_[i].bucket]++] = spare_[i];
    for (Index bucket = 0, begin = 0; begin < n; begin = ends[bucket++]) {
      const Index count = ends[bucket] - begin;
      if (count > kCrowded) distribute(entries.subspan(begin, count), level + 1, sort_crowd);
    }
  }

  Buffer<Entry> entries_, spare_;
  Buffer<std::int32_t> ends_;
};

// Writes each point's rank less the mean rank, and returns their sum of squares.
double centred_ranks(ConstSpan<Entry> order, Span<double> ranks) {
  const Index n = std::ssize(order);
  double squares = 0;
  for (Index begin = 0, end = 0; begin < n; begin = end) {
    while (++end < n && order[end].distance == order[begin].distance) {
    }
    const double rank = 0.5 * static_cast<double>(begin + end - n);
    for (Index i = begin; i < end; ++i) ranks[order[i].point] = rank;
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
          for (const Entry& entry : sorter.sort(before.row(i), points[i], tie_keys.row(0))) {
            first_ranks[entry.point] = ++rank;
          }
          const auto order = sorter.sort(after.row(i), points[i], tie_keys.row(1));
          double sum = 0;
          rank = 0;
          std::lock_guard lock(counts_lock);  // Short beside the sorts.
          for (const Entry& entry : order) {
            const std::int32_t worse_rank = std::max(first_ranks[entry.point], ++rank);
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
          double squares = centred_ranks(sorter.sort(before.row(i), self), first);
          squares *= centred_ranks(sorter.sort(after.row(i), self), second);
          first[self] = second[self] = 0;
          const double product =
              std::transform_reduce(first.begin(), first.end(), second.begin(), 0.0);
          correlations[i] = squares > 0 ? product / std::sqrt(squares) : 0;
        }
      });
}

}  // namespace mf
