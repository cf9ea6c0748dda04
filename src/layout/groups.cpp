// Restriction to groups of points, and prolongation back. Each is one pass over the layout.
#include "layout/groups.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

// Each chunk sums into a table of its own, so the order of the sums is fixed.
constexpr Index kSummedPoints = 32768;
constexpr Index kSpreadPoints = 8192;

// Calls body(dimension), with a constant for the plane so that its loops unroll.
template <class Body>
void with_plane_fixed(Index dimension, Body body) {
  dimension == 2 ? body(std::integral_constant<Index, 2>{}) : body(dimension);
}

}  // namespace

void sum_groups(ConstMatrix<float> layout, ConstSpan<std::int32_t> groups, ConstSpan<float> shares,
                Matrix<double> sums) {
  Buffer<double> tables(divide_up(layout.rows, kSummedPoints) * sums.size(), 0.0);
  parallel_for(layout.rows, kSummedPoints, [&](Index begin, Index end) {
    double* table = &tables[begin / kSummedPoints * sums.size()];
    with_plane_fixed(layout.columns, [=](auto dimension) {
      for (Index i = begin; i < end; ++i) {
        double* sum = table + groups[i] * (dimension + 1);
        for (Index axis = 0; axis < dimension; ++axis) sum[axis] += layout(i, axis);
        sum[dimension] += shares.empty() ? 1 : shares[i];
      }
    });
  });
  std::fill_n(sums.data, sums.size(), 0.0);
  for (Index start = 0; start < std::ssize(tables); start += sums.size()) {
    std::transform(sums.data, sums.data + sums.size(), &tables[start], sums.data, std::plus{});
  }
}

void add_group_gradients(ConstMatrix<float> layout, ConstSpan<std::int32_t> groups,
                         ConstSpan<float> shares, ConstMatrix<float> centroids,
                         ConstMatrix<float> group_gradients, float reach, Matrix<float> gradients) {
  const float inverse_reach = 1 / reach;
  parallel_for(layout.rows, kSpreadPoints, [&](Index begin, Index end) {
    with_plane_fixed(layout.columns, [=](auto dimension) {
      for (Index i = begin; i < end; ++i) {
        float taper = 1;
        for (Index axis = 0; axis < dimension; ++axis) {
          const float offset = (layout(i, axis) - centroids(groups[i], axis)) * inverse_reach;
          taper -= offset * offset;
        }
        const float share = std::max(taper, 0.0f) * (shares.empty() ? 1 : shares[i]);
        for (Index axis = 0; axis < dimension; ++axis) {
          gradients(i, axis) += share * group_gradients(groups[i], axis);
        }
      }
    });
  });
}

}  // namespace mf
