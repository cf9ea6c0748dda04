// X'WX for a sparse W, as a symmetric product fused with centring and with WX. BLAS would need both
// factors written out, and would form the whole square. Here their rows go straight into packed
// blocks that stay in the cache. A block is cut into strips one vector wide, and a register tile
// multiplies a few strips by a few columns. Only the lower triangle is formed.
#include "linalg/scatter.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "linalg/centring.hpp"

namespace mf {
namespace {

// The tile takes three quarters of the vector registers.
constexpr int kTileStrips = 3;
constexpr int kTileColumns = std::min(kLanes<double>, kLanes<double> == 8 ? 8 : 4);
constexpr Index kBlockRows = 384;
// Lines are made this many at a time before they are dealt to the strips.
constexpr Index kStagedRows = 8;
// A task pairs one tile's strips with this many columns.
constexpr Index kTaskColumns = 256;
// Narrow rows give too few tasks, so they are cut into parts that have a sum each.
constexpr Index kMostPartedColumns = 256, kMostParts = 64, kLeastPartRows = 2 * kBlockRows;

// Neighbours lie anywhere in memory. Once the start of a row is read, the processor fetches the
// rest.
constexpr Index kEntriesAhead = 2, kPrefetchedColumns = 1024;

class Block {
 public:
  Block(Index most_rows, Index width)
      : n_strips_(divide_up(width, kLanes<double>)),
        stride_((most_rows | 1) * kLanes<double>),  // odd, so that strips use different cache sets
        values_(n_strips_ * stride_) {}

  Index n_rows() const { return n_rows_; }
  Index n_strips() const { return n_strips_; }
  Index stride() const { return stride_; }
  const double* column(Index j) const {
    return &values_[j / kLanes<double> * stride_ + j % kLanes<double>];
  }

  // make_line(i, line) writes the row with the number i.
  template <class MakeLine>
  void fill(Index first, Index count, MakeLine make_line) {
    const Index length = n_strips_ * kLanes<double>;
    const auto make_stage = [&] { return Buffer<double>(kStagedRows * length, 0); };
    const auto fill_rows = [&](Index begin, Index end, Buffer<double>& stage) {
      for (; begin < end; begin += kStagedRows) {
        const Index n_staged = std::min(kStagedRows, end - begin);
        for (Index i = 0; i < n_staged; ++i) make_line(first + begin + i, &stage[i * length]);
        for (Index strip = 0; strip < n_strips_; ++strip) {
          double* target = &values_[strip * stride_ + begin * kLanes<double>];
          const double* source = &stage[strip * kLanes<double>];
          for (Index i = 0; i < n_staged; ++i) {
            store(target + i * kLanes<double>, load(source + i * length));
          }
        }
      }
    };
    parallel_for(n_rows_ = count, chunk_size_for(2 * length), make_stage, fill_rows);
  }

 private:
  Index n_strips_, stride_, n_rows_ = 0;
  Buffer<double> values_;
};

// Adds the products of the left columns from `top` on with kStrips strips from column `first` on.
template <int kStrips>
void add_tile(const Block& left, Index top, const Block& right, Index first, Matrix<double> sums) {
  constexpr int kColumns = kTileColumns, kWidth = kLanes<double>;
  const Index height = std::min<Index>(kColumns, sums.rows - top);
  const Index count = std::min<Index>(kStrips * kWidth, sums.columns - first);
  for (Index i = 0; i < height; ++i) prefetch(&sums(top + i, first), count);
  Lanes<double> parts[kColumns][kStrips];
  for (auto& row : parts) std::ranges::fill(row, Lanes<double>(0));
  const double *factors = left.column(top), *strips = right.column(first);
  for (Index row = left.n_rows(), stride = right.stride(); row > 0; --row) {
    for (int i = 0; i < kColumns; ++i) {
      for (int s = 0; s < kStrips; ++s) {
        parts[i][s] = xsimd::fma(load(strips + s * stride), Lanes<double>(factors[i]), parts[i][s]);
      }
    }
    factors += kWidth;
    strips += kWidth;
  }
  alignas(64) double tile[kColumns][kStrips * kWidth];
  for (int i = 0; i < kColumns; ++i) {
    for (int s = 0; s < kStrips; ++s) store(&tile[i][s * kWidth], parts[i][s]);
  }
  for (Index i = 0; i < height; ++i) {
    double* target = &sums(top + i, first);
    for (Index j = 0; j < count; ++j) target[j] += tile[i][j];
  }
}

void add_lower_product(const Block& left, const Block& right, Matrix<double> sums) {
  constexpr Index kTileWidth = kTileStrips * kLanes<double>;
  constexpr decltype(&add_tile<1>) kTiles[] = {add_tile<1>, add_tile<2>, add_tile<3>};
  const Index n_ranges = divide_up(sums.rows, kTaskColumns);
  const auto run_task = [&](Index task, Index) {
    const Index first = task / n_ranges * kTileWidth, begin = task % n_ranges * kTaskColumns;
    const Index end = std::min(begin + kTaskColumns, sums.rows);
    for (Index top = std::max(begin, first); top < end; top += kTileColumns) {
      const Index n_strips = std::min<Index>((top - first) / kLanes<double> + 1, kTileStrips);
      kTiles[n_strips - 1](left, top, right, first, sums);
    }
  };
  parallel_for(divide_up(sums.columns, kTileWidth) * n_ranges, 1, run_task);
}

void mirror_lower(Matrix<double> square) {
  constexpr Index kBand = 16;
  parallel_for(square.rows, round_up(chunk_size_for(square.rows), kBand),
               [&](Index top, Index end) {
                 for (; top < end; top += kBand) {
                   for (Index j = top + 1; j < square.rows; ++j) {
                     for (Index i = top; i < std::min(top + kBand, j); ++i)
                       square(i, j) = square(j, i);
                   }
                 }
               });
}

// The sum over the rows of the outer product of two lines, which is known to be symmetric.
// `make_left` is nullptr if both lines are the same.
template <class MakeLeft, class MakeRight>
void sum_products(Index n_rows, MakeLeft make_left, MakeRight make_right, Matrix<double> result) {
  constexpr bool kHasLeft = !std::is_null_pointer_v<MakeLeft>;
  const Index width = result.columns;
  const Index n_parts =
      width > kMostPartedColumns ? 1 : std::clamp<Index>(n_rows / kLeastPartRows, 1, kMostParts);
  std::vector<Buffer<double>> later_sums(n_parts - 1);
  std::fill_n(result.data, result.size(), 0.0);
  const auto make_blocks = [&] {
    const Index most_rows = std::min(n_rows, kBlockRows);
    return std::pair(Block(most_rows, kHasLeft ? width : 0), Block(most_rows, width));
  };
  parallel_for(n_parts, 1, make_blocks, [&](Index part, Index, auto& blocks) {
    auto& [left, right] = blocks;
    if (part > 0) later_sums[part - 1].assign(result.size(), 0.0);
    const Matrix<double> sums(part > 0 ? later_sums[part - 1].data() : result.data, width, width);
    const Index end = (part + 1) * n_rows / n_parts;
    for (Index first = part * n_rows / n_parts; first < end; first += kBlockRows) {
      const Index count = std::min(kBlockRows, end - first);
      right.fill(first, count, make_right);
      if constexpr (kHasLeft) left.fill(first, count, make_left);
      add_lower_product(kHasLeft ? left : right, right, sums);
    }
  });
  for (const Buffer<double>& sums : later_sums) {
    for (Index i = 0; i < result.size(); ++i) result.data[i] += sums[i];
  }
  mirror_lower(result);
}

}  // namespace

template <class T>
void graph_scatter(ConstMatrix<T> rows, ConstSpan<double> centre, double scale,
                   SparseRows<double> weights, bool is_squared, Matrix<double> result) {
  std::vector<std::int32_t> used;
  for (std::int32_t i = 0; i < weights.rows(); ++i) {
    if (weights.end(i) > weights.begin(i)) used.push_back(i);
  }
  const auto deviation = [&](Index i, double* line) {
    centre_row(rows.row(used[i]), centre.data(), rows.columns, scale, line);
  };
  const auto weighted_sum = [&](Index i, double* __restrict line) {
    std::fill_n(line, rows.columns, 0.0);
    for (Index entry = weights.begin(used[i]); entry < weights.end(used[i]); ++entry) {
      const T* row = rows.row(weights.columns[entry]);
      const Index ahead = std::min<Index>(entry + kEntriesAhead, std::ssize(weights.columns) - 1);
      prefetch(rows.row(weights.columns[ahead]), std::min(rows.columns, kPrefetchedColumns));
      const double weight = weights.values[entry] * scale;
      for (Index j = 0; j < rows.columns; ++j) line[j] += weight * (row[j] - centre[j]);
    }
  };
  if (is_squared) return sum_products(std::ssize(used), nullptr, weighted_sum, result);
  sum_products(std::ssize(used), deviation, weighted_sum, result);
}

template void graph_scatter(ConstMatrix<float>, ConstSpan<double>, double, SparseRows<double>, bool,
                            Matrix<double>);
template void graph_scatter(ConstMatrix<double>, ConstSpan<double>, double, SparseRows<double>,
                            bool, Matrix<double>);

}  // namespace mf
