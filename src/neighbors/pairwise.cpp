// All distances between two sets of rows. They come from differences, not from dot products, so no
// offset can cancel them.
#include "base/parallel.hpp"
#include "neighbors/exact_keys.hpp"
#include "neighbors/norms.hpp"
#include "neighbors/panels.hpp"
#include "neighbors/sparse_keys.hpp"

namespace mf {
namespace {

constexpr Index kBlockRows = 32;
// A block of rows meets this many values of the other side at a time, which stay in the cache.
constexpr Index kBlockValues = 1 << 15;

template <class T>
void write_distances(const Metric metric, const double* keys, Index count, T* distances) {
  if (metric.norm == Norm::euclidean) {  // the common case, in a loop that vectorises
    for (Index j = 0; j < count; ++j) distances[j] = T(std::sqrt(keys[j]) * (1 / metric.scale));
  } else {
    for (Index j = 0; j < count; ++j) distances[j] = T(metric.distance_of(keys[j]));
  }
}

// Under the cosine metric, the row's direction.
void read_measured(const MeasuredRows& rows, Index i, const Metric& metric, double* target) {
  const bool has_direction = metric.norm == Norm::cosine && rows.lengths[i] > 0;
  read_row(rows.table, i, has_direction ? 1 / rows.lengths[i] : metric.scale, target);
}

void fold_block(const Metric& metric, const Panels<double>& panels, Index begin, Index end,
                ConstMatrix<double> block, Matrix<double> keys) {
  const Metric folded = metric.norm == Norm::cosine ? Metric{Norm::euclidean} : metric;
  with_step(folded, [&](auto step) {
    sweep<4>(panels, begin, end, block.data, block.columns, block.rows, step,
             [=](Index i, Index j, Doubles sums) { store(&keys(i, j - begin), sums); });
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
    const Matrix<double> keys(scratch.data(), kBlockRows, width);
    const Matrix<double> block(keys.row(kBlockRows), end - begin, columns);
    for (Index i = begin; i < end; ++i) read_measured(left, i, metric, block.row(i - begin));
    for (Index first = 0; first < distances.columns; first += width) {
      const Index count = std::min(width, distances.columns - first);
      fold_block(metric, panels, first, first + count, block, keys);
      for (Index i = begin; i < end; ++i) {
        double* row = keys.row(i - begin);
        for (Index j = 0; metric.norm == Norm::cosine && j < count; ++j) {
          const bool has_angle = left.lengths[i] > 0 && right.lengths[first + j] > 0;
          row[j] = has_angle ? unless_parallel(row[j], right.table.is_single) : kRightAngleKey;
        }
        write_distances(metric, row, count, &distances(i, first));
      }
    }
  };
  parallel_for(distances.rows, kBlockRows, make_scratch, fill);
}

template <class T>
void sparse_distances(const Table& left, const SparseKeys& right, Matrix<T> distances) {
  const auto make_keys = [&] { return Buffer<double>(right.size()); };
  const auto fill = [&](Index begin, Index end, Buffer<double>& keys) {
    for (Index i = begin; i < end; ++i) {
      right.all_keys(left, i, keys.data());
      write_distances(right.metric(), keys.data(), right.size(), distances.row(i));
    }
  };
  parallel_for(distances.rows, chunk_size_for(4 * right.size()), make_keys, fill);
}

}  // namespace

template <class T>
void pairwise_distances(const Table& left, const Table& right, const Metric& metric,
                        Matrix<T> distances) {
  if (left.offsets) {
    sparse_distances(left, SparseKeys(right, metric), distances);
  } else {
    dense_distances(MeasuredRows(left, metric), MeasuredRows(right, metric), metric, distances);
  }
}

template void pairwise_distances(const Table&, const Table&, const Metric&, Matrix<float>);
template void pairwise_distances(const Table&, const Table&, const Metric&, Matrix<double>);

}  // namespace mf
