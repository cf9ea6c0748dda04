#include "quality/stress.hpp"

#include "base/parallel.hpp"

namespace mf {

void sum_distance_products(ConstMatrix<double> before, ConstMatrix<double> after,
                           Matrix<double> sums) {
  const auto dot = [n = before.columns](const double* a, const double* b) {
    return std::transform_reduce(a, a + n, b, 0.0);
  };
  parallel_for(before.rows, chunk_size_for(before.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      sums(i, 0) = dot(before.row(i), before.row(i));
      sums(i, 1) = dot(before.row(i), after.row(i));
      sums(i, 2) = dot(after.row(i), after.row(i));
    }
  });
}

}  // namespace mf
