#include "layout/mds/landmarks.hpp"

#include "linalg/pair_sums.hpp"

namespace mf {
namespace {

constexpr int kWidth = kLanes<double>;

// Both rows are padded with zeros to whole vectors.
double padded_dot(const double* a, const double* b, Index count) {
  Doubles sums(0.0);
  for (Index j = 0; j < count; j += kWidth) sums = xsimd::fma(load(a + j), load(b + j), sums);
  return xsimd::reduce_add(sums);
}

}  // namespace

template <class T>
void triangulate(SparseRows<T> edges, ConstMatrix<T> table, double scale, ConstSpan<double> centre,
                 ConstMatrix<double> axes, Matrix<double> coordinates) {
  const Index m = table.columns;
  const PaddedRows<double> padded(axes, axes.rows);
  parallel_for(
      edges.rows(), chunk_size_for(m * axes.rows),
      [&] { return Buffer<double>(padded.view().columns, 0.0); },
      [&](Index begin, Index end, Buffer<double>& distances) {
        for (Index i = begin; i < end; ++i) {
          std::fill_n(distances.data(), m, std::numeric_limits<double>::infinity());
          for (Index e = edges.begin(i); e < edges.end(i); ++e) {
            const T* row = table.row(edges.columns[e]);
            const double length = edges.values[e];
            for (Index j = 0; j < m; ++j) distances[j] = std::min(distances[j], length + row[j]);
          }
          for (Index j = 0; j < m; ++j)
            distances[j] = distances[j] * scale * (distances[j] * scale) - centre[j];
          for (Index c = 0; c < axes.rows; ++c) {
            coordinates(i, c) = padded_dot(distances.data(), padded.view().row(c), m);
          }
        }
      });
}

template <class T>
void distance_moments(ConstMatrix<T> table, double scale, ConstMatrix<double> layout,
                      ConstMatrix<double> landmarks, Matrix<double> moments) {
  const Index m = table.columns;
  enum Row { kOnes, kGiven, kSquared, kFitted, kRows };
  const Index stride = round_up(m, kWidth);
  parallel_for(
      table.rows, chunk_size_for(m * layout.columns),
      [&] { return Buffer<double>(kRows * stride, 0.0); },
      [&](Index begin, Index end, Buffer<double>& storage) {
        const Matrix<double> rows(storage.data(), kRows, stride);
        const auto dot = [&](Row a, Row b) { return padded_dot(rows.row(a), rows.row(b), m); };
        std::fill_n(rows.row(kOnes), m, 1.0);
        for (Index i = begin; i < end; ++i) {
          double* moment = moments.row(i);
          for (Index j = 0; j < m; ++j) rows(kGiven, j) = table(i, j) * scale;
          *moment++ = dot(kGiven, kOnes);
          *moment++ = dot(kGiven, kGiven);
          std::fill_n(rows.row(kSquared), m, 0.0);
          for (Index c = 0; c < layout.columns; ++c) {
            const double own = layout(i, c);
            for (Index j = 0; j < m; ++j) {
              rows(kSquared, j) += (own - landmarks(c, j)) * (own - landmarks(c, j));
              rows(kFitted, j) = std::sqrt(rows(kSquared, j));
            }
            for (const Row other : {kOnes, kFitted, kGiven}) *moment++ = dot(kFitted, other);
          }
        }
      });
}

#define INSTANTIATE(T)                                                                             \
  template void triangulate(SparseRows<T>, ConstMatrix<T>, double, ConstSpan<double>,              \
                            ConstMatrix<double>, Matrix<double>);                                  \
  template void distance_moments(ConstMatrix<T>, double, ConstMatrix<double>, ConstMatrix<double>, \
                                 Matrix<double>);
INSTANTIATE(float)
INSTANTIATE(double)

}  // namespace mf
