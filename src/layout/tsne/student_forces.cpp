#include "layout/tsne/student_forces.hpp"

#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"
#include "layout/tsne/repulsion.hpp"

namespace mf::tsne {
namespace {

enum class Summation { kExact, kTree, kMultilevel };

// Rough costs, in units of one vector of pairs in the exact sum. The cheapest summation is used.
struct Costs {
  double grid_point = 8, grid_node = 48.0 / kWidth;
  double tree_point = 40 + 400.0 / kWidth;  // in the plane, at an angle of 0.5
};
constexpr Costs kCosts;
constexpr Index kLeastPointsBuiltInParallel = 100'000;
constexpr double kMostNodes = std::numeric_limits<std::int32_t>::max() / 32;

// Sets the frame if multilevel summation is a candidate.
Summation choose_summation(ConstMatrix<float> layout, Accuracy accuracy, Frame& frame) {
  if (accuracy.angle == 0 || layout.columns > Tree::kMostDimensions) return Summation::kExact;
  if (accuracy.spacing == 0) return Summation::kTree;
  const double n = static_cast<double>(layout.rows);
  const double exact_cost = n * n / kWidth;
  const double tree_cost =
      n * kCosts.tree_point / 2 * std::pow(1 / accuracy.angle, layout.columns - 1);
  if (layout.columns == 2) {
    frame = frame_around(layout, accuracy.spacing);
    const double grid_cost = n * kCosts.grid_point + frame.n_nodes() * kCosts.grid_node;
    if (frame.n_nodes() < kMostNodes && grid_cost < std::min(exact_cost, tree_cost)) {
      return Summation::kMultilevel;
    }
  }
  return tree_cost < exact_cost ? Summation::kTree : Summation::kExact;
}

}  // namespace

double StudentForces::evaluate(ConstMatrix<float> layout, Accuracy accuracy,
                               Matrix<float> attraction, Span<float> preconditioner,
                               Matrix<float> repulsion) {
  Frame frame{};
  const Summation summation = choose_summation(layout, accuracy, frame);
  const auto build = [&] {
    if (summation == Summation::kMultilevel) multilevel_.solve(layout, frame);
    if (summation == Summation::kTree) tree_.build(layout);
  };
  // A small map's grids or tree are one task beside the attraction: their loops are too short to
  // share.
  const Index n_builds = layout.rows < kLeastPointsBuiltInParallel;
  if (n_builds == 0) build();
  parallel_for(n_builds + attraction_.n_blocks(), 1, [&](Index task, Index) {
    if (task < n_builds) return build();
    attraction_.attract_block(task - n_builds, MapKernel::kStudent, layout, attraction,
                              preconditioner);
  });
  if (summation == Summation::kMultilevel) return multilevel_.repel(layout, repulsion);
  if (summation == Summation::kTree)
    return barnes_hut_repulsion(tree_, accuracy.angle, power_, repulsion);
  return exact_repulsion(layout, power_, repulsion);
}

}  // namespace mf::tsne
