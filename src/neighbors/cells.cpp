#include "neighbors/cells.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/top_k.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

// Every query meets every centre, and then the rows of a few cells, which balances near the root
// of the number of rows. A small cell does not repay the cost of entering it.
constexpr double kCellsPerRoot = 1.5;
// Where only fringes are scanned, larger cells share each fringe among more queries.
constexpr double kCoarseCellsPerRoot = 0.35;
constexpr Index kLeastMeanSize = 200;
constexpr Index kMostCells = 4096;
// Rough centres prune nearly as well as converged ones.
constexpr Index kSamplePerCell = 32;
constexpr int kLloydSteps = 4;
// A row this many times farther from a centre than its median member does not pull at it.
constexpr float kOutlierDistance = 4;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

Index cell_count(Index n, bool is_coarse) {
  const double per_root = is_coarse ? kCoarseCellsPerRoot : kCellsPerRoot;
  const auto balanced = static_cast<Index>(per_root * std::sqrt(n));
  return std::clamp<Index>(std::min(balanced, n / kLeastMeanSize), 1, kMostCells);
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

void set_to_trimmed_mean(float* centre, ConstMatrix<float> sample, ConstSpan<std::int32_t> members,
                         const std::vector<float>& squares) {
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
  for (Index j = 0; j < sample.columns; ++j) centre[j] = static_cast<float>(sums[j] / count);
}

}  // namespace

Cells::Cells(const Sketches& sketches, bool is_coarse)
    : size_(cell_count(sketches.size(), is_coarse)),
      width_(sketches.width),
      centres_(size_ * width_ + kLanes<float>, 0.0f),
      panels_(size_, width_),
      homes_(sketches.size()),
      home_squares_(sketches.size()),
      margins_(size_ * padded_size(), std::numeric_limits<float>::quiet_NaN()),
      inverse_slopes_(size_ * padded_size()),
      around_(size_ * size_) {
  transpose_centres();
  if (size_ > 1) place_centres(sketches);  // a single centre stays amid the rows, at the origin
  assign_rows(sketches);
  parallel_for(size_, chunk_size_for(16 * size_), [&](Index begin, Index end) {
    for (Index cell = begin; cell < end; ++cell) relate_centres(cell);
  });
}

// Calls body(row, home, squared distances to the centres), from several threads.
template <class Body>
void Cells::for_each_home(ConstMatrix<float> sketches, Body body) const {
  const auto make_squares = [&] { return Buffer<float>(kTileQueries * padded_size()); };
  const auto assign = [&](Index begin, Index end, Buffer<float>& squares) {
    for (; begin < end; begin += kTileQueries) {
      const Index count = std::min<Index>(kTileQueries, end - begin);
      square_distances({sketches.row(begin), count, width_}, squares.data());
      for (Index i = 0; i < count; ++i) {
        float* row = &squares[i * padded_size()];
        body(begin + i, position_of_least(row, size_), row);
      }
    }
  };
  const Index n_tiles = chunk_size_for(padded_size() * width_ / 4);
  parallel_for(sketches.rows, n_tiles * kTileQueries, make_squares, assign);
}

void Cells::place_centres(const Sketches& sketches) {
  const Index n_sampled = size_ * kSamplePerCell, stratum = sketches.size() / n_sampled;
  Buffer<float> values(n_sampled * width_);
  const Matrix<float> sample(values.data(), n_sampled, width_);
  Random random(0, 0);
  for (Index i = 0; i < n_sampled; ++i) {
    const Index row = i * sketches.size() / n_sampled + random.below(std::uint32_t(stratum));
    std::copy_n(sketches.row(row), width_, sample.row(i));
  }
  for (Index cell = 0; cell < size_; ++cell) {
    const Index row = cell * kSamplePerCell + random.below(kSamplePerCell);
    std::copy_n(sample.row(row), width_, &centres_[cell * width_]);
  }
  transpose_centres();
  for (int step = 0; step < kLloydSteps; ++step) move_centres(sample);
  chain_centres();
}

void Cells::move_centres(ConstMatrix<float> sample) {
  std::vector<std::int32_t> homes(sample.rows);
  std::vector<float> squares(sample.rows);
  for_each_home(sample, [&](Index row, std::int32_t home, const float* row_squares) {
    homes[row] = home;
    squares[row] = row_squares[home];
  });
  const Grouping members(homes, size_);
  parallel_for(size_, chunk_size_for(kSamplePerCell * width_), [&](Index begin, Index end) {
    for (Index cell = begin; cell < end; ++cell) {
      if (members.size(cell) == 0) continue;
      set_to_trimmed_mean(&centres_[cell * width_], sample, members[cell], squares);
    }
  });
  transpose_centres();
}

// Renumbers the cells so that each is near the last, and finds much of what it needs in the cache.
void Cells::chain_centres() {
  Buffer<float> chained(centres_.size(), 0.0f), squares(padded_size()), penalties(size_, 0.0f);
  for (Index place = 0, cell = 0; place < size_; ++place) {
    std::copy_n(centre(cell), width_, &chained[place * width_]);
    penalties[cell] = kInfinity;
    square_distances({centre(cell), 1, width_}, squares.data());
    for (Index other = 0; other < size_; ++other) squares[other] += penalties[other];
    cell = position_of_least(squares.data(), size_);
  }
  centres_ = std::move(chained);
  transpose_centres();
}

void Cells::transpose_centres() {
  for (Index cell = 0; cell < size_; ++cell) panels_.set_row(cell, centre(cell));
}

// A minimum is the same in any order, so the threads may share the margins.
void Cells::assign_rows(const Sketches& sketches) {
  const Index stride = padded_size();
  Buffer<float> by_cell(size_ * stride, kInfinity);
  std::vector<std::mutex> locks(size_);
  for_each_home(
      sketches.rows(0, sketches.size()), [&](Index row, std::int32_t cell, const float* squares) {
        homes_[row] = cell;
        home_squares_[row] = squares[cell];
        float* margins = &by_cell[cell * stride];
        const std::lock_guard lock(locks[cell]);
        for (Index home = 0; home < size_; home += kLanes<float>) {
          const Floats least = load(margins + home), next = load(squares + home) - squares[cell];
          store(margins + home, xsimd::min(least, next));
        }
      });
  members_ = Grouping(homes_, size_);
  for (Index cell = 0; cell < size_; ++cell) {
    for (Index home = 0; home < size_; ++home)
      margins_[home * stride + cell] = by_cell[cell * stride + home];
  }
}

void Cells::relate_centres(Index home) {
  float* row = &inverse_slopes_[home * padded_size()];
  square_distances({centre(home), 1, width_}, row);
  Shortlist order;
  order.reset(Shortlist::kAll);
  order.offer(size_, [&](Index cell) { return row[cell]; }, [](Index cell) { return int(cell); });
  order.sort();
  for (Index i = 0; i < size_; ++i) around_[home * size_ + i] = order.id(i);
  for (Index cell = 0; cell < padded_size(); ++cell) {
    row[cell] = (1 - 2 * square_error()) / (2 * (std::sqrt(row[cell]) + kTinyLength));
  }
}

std::vector<std::int32_t> Cells::homes_of(ConstMatrix<float> sketches) const {
  std::vector<std::int32_t> homes(sketches.rows);
  for_each_home(sketches, [&](Index row, std::int32_t home, const float*) { homes[row] = home; });
  return homes;
}

float Cells::square_distance(const float* sketch, Index cell) const {
  const float* other = centre(cell);
  Floats squares(0);
  Index j = 0;
  for (; j + kLanes<float> <= width_; j += kLanes<float>) {
    squares = SquaredStep{}(squares, load(sketch + j), load(other + j));
  }
  float square = xsimd::reduce_add(squares);
  for (; j < width_; ++j) square += (sketch[j] - other[j]) * (sketch[j] - other[j]);
  return square;
}

void Cells::square_distances(ConstMatrix<float> sketches, float* squares) const {
  sweep_all(panels_, sketches, SquaredStep{}, squares);
}

// A margin carries the rounding of its row's two squares. With the bound capped at the distance to
// the centre, any row that it wrongly excluded would have squares within four times the query's.
// So the query can answer for all rounding, and a wild row does not loosen its cell's margins.
void Cells::lower_bounds(Index home, const float* squares, float* bounds) const {
  const float *margins = &margins_[home * padded_size()], shrink = 1 - 12 * square_error();
  const float* inverse_slopes = &inverse_slopes_[home * padded_size()];
  for (Index cell = 0; cell < padded_size(); cell += kLanes<float>) {
    const Floats square = load(squares + cell), cap = xsimd::sqrt(square);
    const Floats excess = load(margins + cell) + (square * shrink - squares[home]);
    const Floats bound = excess * load(inverse_slopes + cell);
    store(bounds + cell, xsimd::select(bound > cap, cap, bound));
  }
}

}  // namespace mf
