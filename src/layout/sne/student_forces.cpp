#include "layout/sne/student_forces.hpp"

#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "layout/sne/point_lanes.hpp"
#include "layout/sne/repulsion.hpp"

namespace mf::sne {
namespace {

enum class Summation { kExact, kTree, kMesh };

// Rough costs, in units of one vector of pairs in the exact sum.
constexpr double kMeshCostPerPoint = 8, kMeshCostPerNode = 48.0 / kWidth;
constexpr double kTreeCostPerPoint = 40 + 400.0 / kWidth;  // in the plane, at an angle of 0.5
constexpr double kMostNodes = std::numeric_limits<std::int32_t>::max() / 32;

// Sets the frame if the mesh is a candidate.
Summation choose_summation(ConstMatrix<float> layout, Accuracy accuracy, Frame& frame) {
  if (accuracy.angle == 0 || layout.columns > Tree::kMostDimensions) return Summation::kExact;
  if (accuracy.spacing == 0) return Summation::kTree;
  const double n = static_cast<double>(layout.rows);
  const double exact_cost = n * n / kWidth;
  const double tree_cost =
      n * kTreeCostPerPoint / 2 * std::pow(1 / accuracy.angle, layout.columns - 1);
  if (layout.columns == 2) {
    frame = frame_around(layout, accuracy.spacing);
    const double mesh_cost = n * kMeshCostPerPoint + frame.n_nodes() * kMeshCostPerNode;
    if (frame.n_nodes() < kMostNodes && mesh_cost < std::min(exact_cost, tree_cost)) {
      return Summation::kMesh;
    }
  }
  return tree_cost < exact_cost ? Summation::kTree : Summation::kExact;
}

}  // namespace

double StudentForces::evaluate(ConstMatrix<float> layout, Accuracy accuracy, Matrix<float> pull,
                               Span<float> stiffness, Matrix<float> push) {
  Frame frame{};
  const Summation summation = choose_summation(layout, accuracy, frame);
  // The mesh or the tree is built by one thread, while the others get on with the attraction.
  const Index n_builds = summation != Summation::kExact;
  parallel_for(n_builds + attraction_.n_blocks(), 1, [&](Index task, Index) {
    if (task >= n_builds) {
      attraction_.pull_block(task - n_builds, Spring::kSoftening, layout, pull, stiffness);
    } else if (summation == Summation::kMesh) {
      mesh_.solve(layout, frame);
    } else {
      tree_.build(layout);
    }
  });
  if (summation == Summation::kMesh) return mesh_.push(layout, push);
  if (summation == Summation::kTree) return push_by_tree(tree_, accuracy.angle, power_, push);
  return push_exactly(layout, power_, push);
}

}  // namespace mf::sne
