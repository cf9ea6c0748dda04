#include "layout/mds/out_of_sample.hpp"

#include <limits>

#include "linalg/pair_sums.hpp"

namespace mf {
namespace {

// One Guttman transform: to the mean of the positions where each target alone would be met.
// Returns the square of its length.
double step_point(const double* targets, ConstMatrix<double> layout, double* point,
                  Buffer<Doubles>& force) {
  Doubles n_known(0.0);
  std::ranges::fill(force, Doubles(0.0));
  for (Index j = 0; j < layout.columns; j += kLanes<double>) {
    const auto difference = [&](Index c) { return point[c] - load(&layout(c, j)); };
    Doubles squared(std::numeric_limits<float>::min());
    for (Index c = 0; c < layout.rows; ++c) {
      squared = xsimd::fma(difference(c), difference(c), squared);
    }
    const Doubles target = load(targets + j);
    const auto is_missing = xsimd::isnan(target);
    const Doubles strength =
        xsimd::select(is_missing, Doubles(0.0), target / xsimd::sqrt(squared) - 1.0);
    n_known += xsimd::select(is_missing, Doubles(0.0), Doubles(1.0));
    for (Index c = 0; c < layout.rows; ++c) force[c] += strength * difference(c);
  }
  double moved = 0;
  for (Index c = 0; c < layout.rows; ++c) {
    const double step = xsimd::reduce_add(force[c]) / xsimd::reduce_add(n_known);
    point[c] += step;
    moved += step * step;
  }
  return moved;
}

}  // namespace

void minimize_own_stress(ConstMatrix<double> targets, ConstMatrix<double> layout, double tolerance,
                         int max_steps, Matrix<double> points) {
  const PaddedRows<double> padded(layout, layout.rows);
  parallel_for(points.rows, 1, [&](Index i, Index) {
    Buffer<double> own(padded.view().columns, std::numeric_limits<double>::quiet_NaN());
    std::copy_n(targets.row(i), targets.columns, own.data());
    Buffer<Doubles> force(layout.rows);
    for (int step = 0; step < max_steps; ++step) {
      if (step_point(own.data(), padded.view(), points.row(i), force) <= tolerance * tolerance) {
        break;
      }
    }
  });
}

}  // namespace mf
