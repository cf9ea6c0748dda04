#include "quality/stress.hpp"

#include <functional>
#include <numeric>

#include "base/parallel.hpp"

namespace mf {

void fit_distance_scales(ConstMatrix<double> before, ConstMatrix<double> after,
                         Matrix<double> sums) {
  const auto dot = [n = before.columns](const double* a, const double* b) {
    return std::transform_reduce(a, a + n, b, 0.0);
  };
  parallel_for(before.rows, chunk_size_for(before.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const double* wanted = before.row(i);
      const double* found = after.row(i);
      const double size = dot(found, found);
      const double scale = size > 0 ? dot(wanted, found) / size : 0.0;
      const auto squared_error = [scale](double a, double b) {
        return (a - scale * b) * (a - scale * b);
      };
      sums(i, 0) = size;
      sums(i, 1) = scale;
      sums(i, 2) = std::transform_reduce(wanted, wanted + before.columns, found, 0.0, std::plus{},
                                         squared_error);
    }
  });
}

}  // namespace mf
