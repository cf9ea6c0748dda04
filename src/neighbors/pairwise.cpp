// All distances between two sets of rows. They come from differences, not from dot products, so no
// offset can cancel them.
#include "base/parallel.hpp"
#include "neighbors/exact.hpp"
#include "neighbors/inverted/distances.hpp"
#include "neighbors/norms.hpp"
#include "neighbors/panels.hpp"

namespace mf {
namespace {

constexpr Index kBlockRows = 32;
// A block of rows meets this many values of the other side at a time, which stay in the cache.
constexpr Index kBlockValues = 1 << 15;

template <class T>
void write_distances(const Metric metric, const double* rdists, Index count, T* distances) {
  if (metric.norm == Norm::euclidean) {  // the common case, in a loop that vectorises
    for (Index j = 0; j < count; ++j) distances[j] = T(std::sqrt(rdists[j]) * (1 / metric.scale));
  } else {
    for (Index j = 0; j < count; ++j) distances[j] = T(metric.distance_of(rdists[j]));
  }
}

// Writes the scaled row, or under an angular metric its direction.
void read_measured(const MeasuredRows& rows, Index i, const Metric& metric, double* target) {
  const double factor = metric.is_angular() && rows.norms[i] > 0 ? 1 / rows.norms[i] : metric.scale;
  rows.read(i, target);
  for (Index j = 0; j < rows.table.columns; ++j) target[j] *= factor;
}

void fold_block(const Metric& metric, const Panels<double>& panels, Index begin, Index end,
                ConstMatrix<double> block, Matrix<double> rdists) {
  with_step(metric, [&](auto step) {
    sweep<4>(panels, begin, end, block.data, block.columns, block.rows, step,
             [=](Index i, Index j, Doubles sums) { store(&rdists(i, j - begin), sums); });
  });
}

template <class T>
void dense_distances(const MeasuredRows& left, const MeasuredRows& right, const Metric& metric,
                     Matrix<T> distances) {
  const Index columns = left.table.columns;
  Panels<double> panels(distances.columns, columns);
  parallel_for(distances.columns, 4 * kPanelWidth<double>, [&](Index begin, Index end) {
    std::vector<double> row(columns);
    for (Index i = begin; i < end; ++i) {
      read_measured(right, i, metric, row.data());
      panels.set_row(i, row.data());
    }
  });
  const Index width =
      round_up(std::clamp<Index>(kBlockValues / columns, 1, 128), kPanelWidth<double>);
  const auto make_scratch = [&] { return Buffer<double>(kBlockRows * (columns + width)); };
  const auto fill = [&](Index begin, Index end, Buffer<double>& scratch) {
    const Matrix<double> rdists(scratch.data(), kBlockRows, width);
    const Matrix<double> block(rdists.row(kBlockRows), end - begin, columns);
    for (Index i = begin; i < end; ++i) read_measured(left, i, metric, block.row(i - begin));
    for (Index first = 0; first < distances.columns; first += width) {
      const Index count = std::min(width, distances.columns - first);
      fold_block(metric, panels, first, first + count, block, rdists);
      for (Index i = begin; i < end; ++i) {
        double* row = rdists.row(i - begin);
        for (Index j = 0; metric.is_angular() && j < count; ++j) {
          const bool has_angle = left.norms[i] > 0 && right.norms[first + j] > 0;
          row[j] = has_angle ? unless_parallel(row[j], right.is_single()) : kRightAngleRdist;
        }
        write_distances(metric, row, count, &distances(i, first));
      }
    }
  };
  parallel_for(distances.rows, kBlockRows, make_scratch, fill);
}

// Fills the distances a row at a time, where fill_row(i, rdists) gives the reduced ones.
template <class T, class FillRow>
void fill_by_rows(const Metric& metric, Matrix<T> distances, FillRow fill_row) {
  const auto make_rdists = [&] { return Buffer<double>(distances.columns); };
  const auto fill = [&](Index begin, Index end, Buffer<double>& rdists) {
    for (Index i = begin; i < end; ++i) {
      fill_row(i, rdists.data());
      write_distances(metric, rdists.data(), distances.columns, distances.row(i));
    }
  };
  parallel_for(distances.rows, chunk_size_for(4 * distances.columns), make_rdists, fill);
}

}  // namespace

template <class T>
void pairwise_distances(const Table& left, const Table& right, const Metric& metric,
                        Matrix<T> distances) {
  const MeasuredRows queries(left, metric);
  if (left.offsets && !metric.is_ratio()) {
    const SparseDistances index(right, metric);
    return fill_by_rows(metric, distances,
                        [&](Index i, double* rdists) { index.all_rdists(queries, i, rdists); });
  }
  const MeasuredRows rows(right, metric);
  if (!metric.is_ratio() && !metric.is_boolean()) {
    return dense_distances(queries, rows, metric, distances);
  }
  fill_by_rows(metric, distances, [&](Index i, double* rdists) {
    Buffer<Pair> pairs(right.rows);
    for (std::int32_t j = 0; j < right.rows; ++j) pairs[j] = {std::int32_t(i), j};
    exact_rdists(metric, queries, rows, pairs, rdists);
  });
}

template void pairwise_distances(const Table&, const Table&, const Metric&, Matrix<float>);
template void pairwise_distances(const Table&, const Table&, const Metric&, Matrix<double>);

}  // namespace mf
