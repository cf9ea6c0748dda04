// A new point starts on the near neighbour with the lowest attractive cost, because the mean of
// neighbours in two clusters lies in neither. It then takes diagonally preconditioned gradient
// steps, which are halved whenever the cost fails to fall.
//
// Neighbours and repelling sources are both packed a vector at a time: each axis, then the masses.
#include "layout/tsne/out_of_sample.hpp"

#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"
#include "layout/tsne/similarity.hpp"

namespace mf::tsne {
namespace {

struct Options {
  // The nearest neighbours that are tried as initialisations. Each costs a pass over all of them.
  Index max_starts = 8;
  // Bounds the time of a point that never meets the tolerance.
  int max_steps = 30;
  // A step this short, in the kernel's own unit, is invisible on a map.
  float tolerance = 1e-3f;
  // The step grows after each success, up to a limit, since the preconditioner is cautious.
  float step_growth = 1.3f, max_step_factor = 4;
  // The tree is walked once, for a box of this half width around the initialisation.
  float box_radius = 1, angle = 0.5f;
};
constexpr Options kOptions;
constexpr Index kRowsPerChunk = 16;

// Packs `count` points. Spare lanes repeat the last, without mass.
template <class Coordinates, class Mass>
void pack(Index count, Index dimension, Coordinates coordinates, Mass mass, Buffer<float>& packed) {
  packed.resize(round_up(count, kWidth) * (dimension + 1));
  for (Index j = 0; j < round_up(count, kWidth); ++j) {
    float* lane = &packed[j / kWidth * kWidth * (dimension + 1) + j % kWidth];
    const float* point = coordinates(std::min(j, count - 1));
    for (Index axis = 0; axis < dimension; ++axis) lane[axis * kWidth] = point[axis];
    lane[dimension * kWidth] = j < count ? mass(j) : 0;
  }
}

// A position, its cost, and the step that the forces there suggest.
struct Trial {
  std::vector<float> position, step;
  float cost = 0;
};

class Descent {
 public:
  Descent(Index dimension, float power)
      : power_(power), zeros_(zero_lanes<kAnyDimension>(dimension)), difference_(zeros_) {}

  Buffer<float> neighbors, sources;
  Tree::Walk walk;

  // The attractive part of the cost. Also sets the attraction and the preconditioner.
  float attractive_cost(const float* position) {
    Floats cost(0), preconditioner(0);
    attraction_ = zeros_;
    meet(neighbors, position, [&](Floats weights, Floats squared) {
      const Floats strength = weights * slope(squared);
      cost += weights * energy(squared);
      preconditioner += strength;
      add_scaled(attraction_, strength, difference_);
    });
    preconditioner_ = xsimd::reduce_add(preconditioner);
    return xsimd::reduce_add(cost);
  }

  void descend(const Buffer<float>& repelling, const float* start, float* result) {
    best_.position.assign(start, start + zeros_.size());
    evaluate(repelling, best_);
    float length = 1;
    for (int step = 0; step < kOptions.max_steps; ++step) {
      next_.position = best_.position;
      float longest = 0;
      for (std::size_t axis = 0; axis < zeros_.size(); ++axis) {
        next_.position[axis] += length * best_.step[axis];
        longest = std::max(longest, std::abs(length * best_.step[axis]));
      }
      if (longest < kOptions.tolerance) break;
      evaluate(repelling, next_);
      if (next_.cost < best_.cost) {
        std::swap(best_, next_);
        length = std::min(length * kOptions.step_growth, kOptions.max_step_factor);
      } else {
        length /= 2;
      }
    }
    std::ranges::copy(best_.position, result);
  }

 private:
  // Minus the logarithm of the kernel, and its derivative by the squared distance.
  Floats energy(Floats squared) const {
    return power_ > 0 ? power_ * xsimd::log(1 + squared) : squared;
  }
  Floats slope(Floats squared) const { return power_ > 0 ? power_ / (1 + squared) : Floats(1); }

  template <class Visit>
  void meet(const Buffer<float>& packed, const float* position, Visit visit) {
    const Index dimension = std::ssize(zeros_);
    for (Index at = 0; at < std::ssize(packed); at += (dimension + 1) * kWidth) {
      Floats squared(0);
      for (Index axis = 0; axis < dimension; ++axis) {
        difference_[axis] = position[axis] - load(&packed[at + axis * kWidth]);
        squared += difference_[axis] * difference_[axis];
      }
      visit(load(&packed[at + dimension * kWidth]), squared);
    }
  }

  void evaluate(const Buffer<float>& repelling, Trial& trial) {
    Floats totals(0);
    repulsion_ = zeros_;
    meet(repelling, trial.position.data(), [&](Floats masses, Floats squared) {
      const Floats rate = slope(squared);
      const Floats similarity = masses * (power_ == 1 ? rate : decay(energy(squared)));
      totals += similarity;
      add_scaled(repulsion_, similarity * rate, difference_);
    });
    const float total = xsimd::reduce_add(totals);
    trial.cost = attractive_cost(trial.position.data()) + std::log(total);
    trial.step.resize(zeros_.size());
    for (std::size_t axis = 0; axis < zeros_.size(); ++axis) {
      trial.step[axis] =
          xsimd::reduce_add(repulsion_[axis] / total - attraction_[axis]) / preconditioner_;
    }
  }

  float power_, preconditioner_ = 0;
  PointLanes<kAnyDimension> zeros_, difference_, attraction_, repulsion_;
  Trial best_, next_;
};

void pack_surroundings(const Tree& tree, Span<const float> start, Descent& descent) {
  Tree::Group around{.box = {Position{}, Position{}}, .begin = 0, .end = 0};
  for (std::size_t axis = 0; axis < start.size(); ++axis) {
    around.box.low[axis] = start[axis] - kOptions.box_radius;
    around.box.high[axis] = start[axis] + kOptions.box_radius;
  }
  const auto list = tree.list_sources(around, kOptions.angle, descent.walk);
  pack(
      std::ssize(list), std::ssize(start), [&](Index j) { return list[j].position.data(); },
      [&](Index j) { return list[j].mass; }, descent.sources);
}

}  // namespace

OutOfSample::OutOfSample(ConstMatrix<float> layout, float power)
    : dimension_(layout.columns), power_(power), layout_(layout.data, layout.data + layout.size()) {
  if (power > 0 && dimension_ <= Tree::kMostDimensions) {
    tree_.emplace(power).build(layout);
  } else {
    pack(
        layout.rows, dimension_, [&](Index j) { return layout.row(j); }, [](Index) { return 1.0f; },
        all_points_);
  }
}

void OutOfSample::place(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                        Matrix<float> placed) const {
  const auto place_row = [&](Index i, Descent& descent) {
    const auto neighbor = [&](Index rank) { return &layout_[neighbors(i, rank) * dimension_]; };
    pack(
        neighbors.columns, dimension_, neighbor, [&](Index rank) { return weights(i, rank); },
        descent.neighbors);
    const float* start = neighbor(0);
    float least = std::numeric_limits<float>::infinity();
    for (Index rank = 0; rank < std::min(kOptions.max_starts, neighbors.columns); ++rank) {
      if (const float cost = descent.attractive_cost(neighbor(rank)); cost < least) {
        least = cost;
        start = neighbor(rank);
      }
    }
    if (tree_) pack_surroundings(*tree_, {start, start + dimension_}, descent);
    descent.descend(tree_ ? descent.sources : all_points_, start, placed.row(i));
  };
  parallel_for(
      placed.rows, kRowsPerChunk, [&] { return Descent(dimension_, power_); },
      [&](Index begin, Index end, Descent& descent) {
        for (Index i = begin; i < end; ++i) place_row(i, descent);
      });
}

}  // namespace mf::tsne
