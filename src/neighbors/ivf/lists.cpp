#include "neighbors/ivf/lists.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/top_k.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

// Every query meets every centroid, and then the rows of a few lists, which balances near the root
// of the number of rows. A small list does not repay the cost of entering it.
constexpr double kListsPerRoot = 1.5;
constexpr Index kLeastMeanSize = 200;
constexpr Index kMaxLists = 4096;
// Rough centroids prune nearly as well as converged ones.
constexpr Index kSamplePerList = 32;
constexpr int kLloydSteps = 4;
// A row this many times farther from a centroid than its median member does not pull at it.
constexpr float kOutlierDistance = 4;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Index list_count(Index n) {
  const auto balanced = static_cast<Index>(kListsPerRoot * std::sqrt(n));
  return std::clamp<Index>(std::min(balanced, n / kLeastMeanSize), 1, kMaxLists);
}

// Overwrites the padding.
std::int32_t position_of_least(float* values, Index count) {
  std::fill(values + count, values + round_up(count, kLanes<float>), kInfinity);
  Floats lows(kInfinity);
  for (Index i = 0; i < count; i += kLanes<float>) lows = xsimd::min(lows, load(values + i));
  const float least = xsimd::reduce_min(lows);
  for (Index i = 0; i < count; i += 64) {
    const std::uint64_t marks = mark_at_most(values + i, count - i, least);
    if (marks != 0) return static_cast<std::int32_t>(i + std::countr_zero(marks));
  }
  return 0;
}

void set_to_trimmed_mean(float* centroid, ConstMatrix<float> sample,
                         ConstSpan<std::int32_t> members, const std::vector<float>& squares) {
  std::vector<float> ranked;
  for (const std::int32_t i : members) ranked.push_back(squares[i]);
  const auto median = ranked.begin() + std::ssize(ranked) / 2;
  std::nth_element(ranked.begin(), median, ranked.end());
  std::vector<double> sums(sample.columns);
  double count = 0;
  for (const std::int32_t i : members) {
    if (squares[i] > kOutlierDistance * kOutlierDistance * *median) continue;
    for (Index j = 0; j < sample.columns; ++j) sums[j] += sample(i, j);
    ++count;
  }
  for (Index j = 0; j < sample.columns; ++j) centroid[j] = static_cast<float>(sums[j] / count);
}

auto reader_of(const ReducedRows& reduced) {
  return [&reduced](Index row, float* target) { reduced.read(row, target); };
}

}  // namespace

IvfLists::IvfLists(const ReducedRows& reduced)
    : size_(list_count(reduced.size())),
      width_(reduced.width()),
      centroids_(size_ * width_ + kLanes<float>, 0.0f),
      panels_(size_, width_),
      assignments_(reduced.size()),
      residual_squares_(reduced.size()),
      margins_(size_ * padded_size(), std::numeric_limits<float>::quiet_NaN()),
      inverse_slopes_(size_ * padded_size()),
      around_(size_ * size_) {
  transpose_centroids();
  if (size_ > 1) place_centroids(reduced);  // a single centroid stays amid the rows, at the origin
  assign_rows(reduced);
  parallel_for(size_, chunk_size_for(16 * size_), [&](Index begin, Index end) {
    for (Index list = begin; list < end; ++list) relate_centroids(list);
  });
}

// Calls body(row, assigned list, squared distances to the centroids) from several threads, for the
// vectors that read(row, target) writes.
template <class Read, class Body>
void IvfLists::for_each_assignment(Index count, Read read, Body body) const {
  const auto make_scratch = [&] { return Buffer<float>(kTileQueries * (padded_size() + width_)); };
  const auto assign = [&](Index begin, Index end, Buffer<float>& squares) {
    for (; begin < end; begin += kTileQueries) {
      const Matrix<float> tile(&squares[kTileQueries * padded_size()],
                               std::min<Index>(kTileQueries, end - begin), width_);
      for (Index i = 0; i < tile.rows; ++i) read(begin + i, tile.row(i));
      square_distances(tile, squares.data());
      for (Index i = 0; i < tile.rows; ++i) {
        float* row = &squares[i * padded_size()];
        body(begin + i, position_of_least(row, size_), row);
      }
    }
  };
  const Index n_tiles = chunk_size_for(padded_size() * width_ / 4);
  parallel_for(count, n_tiles * kTileQueries, make_scratch, assign);
}

void IvfLists::place_centroids(const ReducedRows& reduced) {
  const Index n_sampled = size_ * kSamplePerList, stratum = reduced.size() / n_sampled;
  Buffer<float> values(n_sampled * width_);
  const Matrix<float> sample(values.data(), n_sampled, width_);
  Random random(0, 0);
  for (Index i = 0; i < n_sampled; ++i) {
    const Index row = i * reduced.size() / n_sampled + random.below(std::uint32_t(stratum));
    reduced.read(row, sample.row(i));
  }
  for (Index list = 0; list < size_; ++list) {
    const Index row = list * kSamplePerList + random.below(kSamplePerList);
    std::copy_n(sample.row(row), width_, &centroids_[list * width_]);
  }
  transpose_centroids();
  for (int step = 0; step < kLloydSteps; ++step) move_centroids(sample);
  chain_centroids();
}

void IvfLists::move_centroids(ConstMatrix<float> sample) {
  std::vector<std::int32_t> assignments(sample.rows);
  std::vector<float> squares(sample.rows);
  const auto read = [&](Index row, float* target) { std::copy_n(sample.row(row), width_, target); };
  for_each_assignment(sample.rows, read,
                      [&](Index row, std::int32_t assigned, const float* row_squares) {
                        assignments[row] = assigned;
                        squares[row] = row_squares[assigned];
                      });
  const Grouping members(assignments, size_);
  parallel_for(size_, chunk_size_for(kSamplePerList * width_), [&](Index begin, Index end) {
    for (Index list = begin; list < end; ++list) {
      if (members.size(list) == 0) continue;
      set_to_trimmed_mean(&centroids_[list * width_], sample, members[list], squares);
    }
  });
  transpose_centroids();
}

// Renumbers the lists so that each is near the last, and finds much of what it needs in the cache.
void IvfLists::chain_centroids() {
  Buffer<float> chained(centroids_.size(), 0.0f), squares(padded_size()), penalties(size_, 0.0f);
  for (Index place = 0, list = 0; place < size_; ++place) {
    std::copy_n(centroid(list), width_, &chained[place * width_]);
    penalties[list] = kInfinity;
    square_distances({centroid(list), 1, width_}, squares.data());
    for (Index other = 0; other < size_; ++other) squares[other] += penalties[other];
    list = position_of_least(squares.data(), size_);
  }
  centroids_ = std::move(chained);
  transpose_centroids();
}

void IvfLists::transpose_centroids() {
  for (Index list = 0; list < size_; ++list) panels_.set_row(list, centroid(list));
}

// A minimum is the same in any order, so the threads may share the margins.
void IvfLists::assign_rows(const ReducedRows& reduced) {
  const Index stride = padded_size();
  Buffer<float> by_list(size_ * stride, kInfinity);
  std::vector<std::mutex> locks(size_);
  for_each_assignment(reduced.size(), reader_of(reduced),
                      [&](Index row, std::int32_t list, const float* squares) {
                        assignments_[row] = list;
                        residual_squares_[row] = squares[list];
                        float* margins = &by_list[list * stride];
                        const std::lock_guard lock(locks[list]);
                        for (Index assigned = 0; assigned < size_; assigned += kLanes<float>) {
                          const Floats least = load(margins + assigned),
                                       next = load(squares + assigned) - squares[list];
                          store(margins + assigned, xsimd::min(least, next));
                        }
                      });
  members_ = Grouping(assignments_, size_);
  for (Index list = 0; list < size_; ++list) {
    for (Index assigned = 0; assigned < size_; ++assigned)
      margins_[assigned * stride + list] = by_list[list * stride + assigned];
  }
}

void IvfLists::relate_centroids(Index assigned) {
  float* row = &inverse_slopes_[assigned * padded_size()];
  square_distances({centroid(assigned), 1, width_}, row);
  Shortlist order;
  order.reset(Shortlist::kAll);
  order.offer(size_, [&](Index list) { return row[list]; }, [](Index list) { return int(list); });
  order.sort();
  for (Index i = 0; i < size_; ++i) around_[assigned * size_ + i] = order.id(i);
  for (Index list = 0; list < padded_size(); ++list) {
    row[list] = (1 - 2 * square_error()) / (2 * (std::sqrt(row[list]) + kTinyLength));
  }
}

std::vector<std::int32_t> IvfLists::assign(const ReducedRows& reduced) const {
  std::vector<std::int32_t> assignments(reduced.size());
  for_each_assignment(
      reduced.size(), reader_of(reduced),
      [&](Index row, std::int32_t assigned, const float*) { assignments[row] = assigned; });
  return assignments;
}

float IvfLists::square_distance(const float* vector, Index list) const {
  const float* other = centroid(list);
  Floats squares(0);
  Index j = 0;
  for (; j + kLanes<float> <= width_; j += kLanes<float>) {
    squares = SquaredStep{}(squares, load(vector + j), load(other + j));
  }
  float square = xsimd::reduce_add(squares);
  for (; j < width_; ++j) square += (vector[j] - other[j]) * (vector[j] - other[j]);
  return square;
}

void IvfLists::square_distances(ConstMatrix<float> vectors, float* squares) const {
  sweep_all(panels_, vectors, SquaredStep{}, squares);
}

// A margin carries the rounding of its row's two squares. With the bound capped at the distance to
// the centroid, any row that it wrongly excluded would have squares within four times the query's.
// So the query can answer for all rounding, and a wild row does not loosen its list's margins.
void IvfLists::lower_bounds(Index assigned, const float* squares, float* bounds) const {
  const float *margins = &margins_[assigned * padded_size()], shrink = 1 - 12 * square_error();
  const float* inverse_slopes = &inverse_slopes_[assigned * padded_size()];
  for (Index list = 0; list < padded_size(); list += kLanes<float>) {
    const Floats square = load(squares + list), cap = xsimd::sqrt(square);
    const Floats excess = load(margins + list) + (square * shrink - squares[assigned]);
    const Floats bound = excess * load(inverse_slopes + list);
    store(bounds + list, xsimd::select(bound > cap, cap, bound));
  }
}

}  // namespace mf
