#include "layout/tsne/step.hpp"

#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"

namespace mf::tsne {
namespace {

constexpr Index kPointsPerChunk = 2048;

// Jacobs's delta-bar-delta rule, with the constants of the original t-SNE.
struct GainOptions {
  float increment = 0.2f, decay = 0.8f, least = 0.01f;
};
constexpr GainOptions kGains;

// rescale(first, velocity, gradient, scales) sets the factors of the gradient of some lanes.
template <int D, class Rescale>
double move_points(Motion motion, Step step, Rescale rescale) {
  return parallel_sum(motion.layout.rows, kPointsPerChunk, [&](Index begin, Index end) {
    const Index dimension = motion.layout.columns;
    auto points = zero_lanes<D>(dimension), velocity = points, gradient = points,
         repulsion = points, scales = points;
    double rise = 0;
    for (Index first = begin; first < end; first += kWidth) {
      load_points<D>(motion.velocity, first, velocity);
      load_points<D>(motion.attraction, first, gradient);
      load_points<D>(motion.repulsion, first, repulsion);
      add_scaled(gradient, Floats(-step.repulsion_weight), repulsion);
      rescale(first, velocity, gradient, scales);

      Floats squared_speed(0), uphill(0);
      for (Index axis = 0; axis < std::ssize(points); ++axis) {
        const Floats before = velocity[axis];
        velocity[axis] = step.momentum * before - step.rate * scales[axis] * gradient[axis];
        squared_speed += velocity[axis] * velocity[axis];
        uphill += (before + velocity[axis]) * gradient[axis];
      }
      const Floats clip =
          step.max_length / xsimd::max(xsimd::sqrt(squared_speed), Floats(step.max_length));
      load_points<D>(motion.layout, first, points);
      for (Index axis = 0; axis < std::ssize(points); ++axis)
        points[axis] += velocity[axis] *= clip;
      store_points<D>(velocity, first, motion.velocity);
      store_points<D>(points, first, motion.layout);
      rise += sum_first(uphill, end - first);
    }
    return rise;
  });
}

}  // namespace

double preconditioned_step(Motion motion, Step step, ConstSpan<float> preconditioner,
                           float damping) {
  return with_dimension(motion.layout.columns, [&]<int D> {
    return move_points<D>(motion, step, [&](Index first, auto&, auto&, PointLanes<D>& scales) {
      PointLanes<1> diagonal;
      load_points<1>({preconditioner.data(), std::ssize(preconditioner), 1}, first, diagonal);
      std::ranges::fill(scales, 1 / (diagonal[0] + damping));
    });
  });
}

void gain_step(Motion motion, Step step, Matrix<float> gains) {
  with_dimension(motion.layout.columns, [&]<int D> {
    move_points<D>(motion, step, [&](Index first, auto& velocity, auto& gradient, auto& scales) {
      load_points<D>(gains, first, scales);
      for (Index axis = 0; axis < std::ssize(scales); ++axis) {
        scales[axis] =
            xsimd::select(velocity[axis] * gradient[axis] < 0, scales[axis] + kGains.increment,
                          xsimd::max(scales[axis] * kGains.decay, Floats(kGains.least)));
      }
      store_points<D>(scales, first, gains);
    });
  });
}

}  // namespace mf::tsne
