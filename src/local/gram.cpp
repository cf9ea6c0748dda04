// Local Gram matrices. The differences of one neighbourhood are laid out as dense rows. Sparse rows
// use only the columns in which the neighbourhood has entries.
#include "local/gram.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kVector = kLanes<double>;
constexpr Index kRowsAtOnce = 4;

// k rows, padded with zeros to whole vectors and to whole groups of rows.
class Differences {
 public:
  void reset(Index k, Index n_columns) {
    k_ = k;
    n_columns_ = n_columns;
    stride_ = round_up(n_columns, kVector);
    values_.assign(round_up(k, kRowsAtOnce) * stride_, 0.0);
  }

  double* row(Index a) { return values_.data() + a * stride_; }

  void write_gram(double* gram) {
    for (Index a = 0; a < k_; ++a) {
      for (Index b = 0; b <= a; b += kRowsAtOnce) {
        double products[kRowsAtOnce] = {};
        multiply_rows(row(a), row(b), products);
        for (Index i = 0; i < std::min(kRowsAtOnce, a + 1 - b); ++i) {
          gram[a * k_ + b + i] = gram[(b + i) * k_ + a] = products[i];
        }
      }
    }
  }

 private:
  void multiply_rows(const double* first, const double* group, double* products) const {
    constexpr Index kFewColumns = 4;  // too few to repay a sum across the lanes
    if (n_columns_ <= kFewColumns) {
      for (Index f = 0; f < n_columns_; ++f) {
        for (Index i = 0; i < kRowsAtOnce; ++i) products[i] += first[f] * group[i * stride_ + f];
      }
      return;
    }
    Doubles sums[kRowsAtOnce];
    std::ranges::fill(sums, Doubles(0.0));
    for (Index f = 0; f < stride_; f += kVector) {
      for (Index i = 0; i < kRowsAtOnce; ++i) {
        sums[i] = xsimd::fma(load(first + f), load(group + i * stride_ + f), sums[i]);
      }
    }
    for (Index i = 0; i < kRowsAtOnce; ++i) products[i] = xsimd::reduce_add(sums[i]);
  }

  Buffer<double> values_;
  Index k_ = 0, n_columns_ = 0, stride_ = 0;
};

// Numbers the columns that some sparse rows use.
class UsedColumns {
 public:
  explicit UsedColumns(Index n_features) : slots_(n_features, kUnused) {}

  void add(SparseRows<double> rows, Index row) {
    for (Index entry = rows.begin(row); entry < rows.end(row); ++entry) {
      const std::int32_t column = rows.columns[entry];
      if (slots_[column] != kUnused) continue;
      slots_[column] = static_cast<std::int32_t>(used_.size());
      used_.push_back(column);
    }
  }

  void spread(SparseRows<double> rows, Index row, double scale, double* target) const {
    for (Index entry = rows.begin(row); entry < rows.end(row); ++entry) {
      target[slots_[rows.columns[entry]]] += scale * rows.values[entry];
    }
  }

  void clear() {
    for (const std::int32_t column : used_) slots_[column] = kUnused;
    used_.clear();
  }

  Index size() const { return std::ssize(used_); }

 private:
  static constexpr std::int32_t kUnused = -1;
  std::vector<std::int32_t> slots_, used_;
};

}  // namespace

template <class T>
void neighborhood_grams(ConstMatrix<T> points, ConstMatrix<T> centres,
                        ConstMatrix<std::int32_t> neighbors, double scale, Matrix<double> grams) {
  const Index k = neighbors.columns, n_features = points.columns;
  const auto make_scratch = [&] {
    Differences differences;
    differences.reset(k, n_features);
    return differences;
  };
  const Index chunk_size = chunk_size_for(k * k * divide_up(n_features, kVector));
  parallel_for(neighbors.rows, chunk_size, make_scratch, [&](Index begin, Index end, auto& rows) {
    for (Index i = begin; i < end; ++i) {
      const T* centre = centres.row(i);
      for (Index a = 0; a < k; ++a) {
        const T* point = points.row(neighbors(i, a));
        double* row = rows.row(a);
        for (Index f = 0; f < n_features; ++f) row[f] = (double{point[f]} - centre[f]) * scale;
      }
      rows.write_gram(grams.row(i));
    }
  });
}

void neighborhood_grams(SparseRows<double> points, SparseRows<double> centres, Index n_features,
                        ConstMatrix<std::int32_t> neighbors, double scale, Matrix<double> grams) {
  constexpr Index kRowsPerChunk = 16;
  const Index k = neighbors.columns;
  const auto make_scratch = [&] { return std::pair(Differences(), UsedColumns(n_features)); };
  parallel_for(neighbors.rows, kRowsPerChunk, make_scratch, [&](Index begin, Index end, auto& own) {
    auto& [rows, columns] = own;
    for (Index i = begin; i < end; ++i) {
      columns.clear();
      columns.add(centres, i);
      for (Index a = 0; a < k; ++a) columns.add(points, neighbors(i, a));
      rows.reset(k, columns.size());
      for (Index a = 0; a < k; ++a) {
        columns.spread(points, neighbors(i, a), scale, rows.row(a));
        columns.spread(centres, i, -scale, rows.row(a));
      }
      rows.write_gram(grams.row(i));
    }
  });
}

template void neighborhood_grams(ConstMatrix<float>, ConstMatrix<float>, ConstMatrix<std::int32_t>,
                                 double, Matrix<double>);
template void neighborhood_grams(ConstMatrix<double>, ConstMatrix<double>,
                                 ConstMatrix<std::int32_t>, double, Matrix<double>);

}  // namespace mf
