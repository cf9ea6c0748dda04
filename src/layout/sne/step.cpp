#include "layout/sne/step.hpp"

#include "base/parallel.hpp"
#include "layout/sne/point_lanes.hpp"

namespace mf::sne {
namespace {

constexpr Index kPointsPerChunk = 2048;
// Jacobs's rule, with the constants that t-SNE has always used.
constexpr float kGainIncrement = 0.2f, kGainDecay = 0.8f, kLeastGain = 0.01f;

// rescale(first, velocity, gradient, scales) sets the factors of the gradient of some lanes.
template <int D, class Rescale>
double move_points(Motion motion, Step step, Rescale rescale) {
  return parallel_sum(motion.layout.rows, kPointsPerChunk, [&](Index begin, Index end) {
    const Index dimension = motion.layout.columns;
    auto points = zero_lanes<D>(dimension), velocity = points, gradient = points, push = points,
         scales = points;
    double rise = 0;
    for (Index first = begin; first < end; first += kWidth) {
      load_points<D>(motion.velocity, first, velocity);
      load_points<D>(motion.pull, first, gradient);
      load_points<D>(motion.push, first, push);
      add_scaled(gradient, Floats(-step.push_share), push);
      rescale(first, velocity, gradient, scales);

      Floats squared_speed(0), uphill(0);
      for (Index axis = 0; axis < std::ssize(points); ++axis) {
        const Floats before = velocity[axis];
        velocity[axis] = step.momentum * before - step.rate * scales[axis] * gradient[axis];
        squared_speed += velocity[axis] * velocity[axis];
        uphill += (before + velocity[axis]) * gradient[axis];
      }
      const Floats brake =
          step.longest / xsimd::max(xsimd::sqrt(squared_speed), Floats(step.longest));
      load_points<D>(motion.layout, first, points);
      for (Index axis = 0; axis < std::ssize(points); ++axis)
        points[axis] += velocity[axis] *= brake;
      store_points<D>(velocity, first, motion.velocity);
      store_points<D>(points, first, motion.layout);
      rise += sum_first(uphill, end - first);
    }
    return rise;
  });
}

}  // namespace

double step_by_stiffness(Motion motion, Step step, ConstSpan<float> stiffness, float damping) {
  return with_dimension(motion.layout.columns, [&]<int D> {
    return move_points<D>(motion, step, [&](Index first, auto&, auto&, PointLanes<D>& scales) {
      PointLanes<1> springs;
      load_points<1>({stiffness.data(), std::ssize(stiffness), 1}, first, springs);
      std::ranges::fill(scales, 1 / (springs[0] + damping));
    });
  });
}

void step_by_gains(Motion motion, Step step, Matrix<float> gains) {
  with_dimension(motion.layout.columns, [&]<int D> {
    move_points<D>(motion, step, [&](Index first, auto& velocity, auto& gradient, auto& scales) {
      load_points<D>(gains, first, scales);
      for (Index axis = 0; axis < std::ssize(scales); ++axis) {
        scales[axis] =
            xsimd::select(velocity[axis] * gradient[axis] < 0, scales[axis] + kGainIncrement,
                          xsimd::max(scales[axis] * kGainDecay, Floats(kLeastGain)));
      }
      store_points<D>(scales, first, gains);
    });
  });
}

}  // namespace mf::sne
