// The two halves of t-SNE's gradient, for the kernel (1 + squared distance)^-power.
#pragma once

#include "base/array.hpp"
#include "layout/sne/attraction.hpp"
#include "layout/sne/mesh.hpp"
#include "layout/sne/tree.hpp"

namespace mf::sne {

// How the repulsion may be approximated. An angle of 0 asks for the exact sum. A spacing of 0
// asks for the tree; any other leaves a choice of the cheapest of mesh, tree and exact sum.
struct Accuracy {
  float angle;
  float spacing;
};

class StudentForces {
 public:
  StudentForces(SparseRows<float> affinity, ConstSpan<std::int32_t> order, float lightest,
                float power)
      : attraction_(affinity, order, lightest), power_(power), tree_(power), mesh_(power) {}

  // Sets what attraction.hpp and repulsion.hpp describe, and returns the sum of similarities.
  double evaluate(ConstMatrix<float> layout, Accuracy accuracy, Matrix<float> pull,
                  Span<float> stiffness, Matrix<float> push);

 private:
  Attraction attraction_;
  float power_;
  Tree tree_;
  Mesh mesh_;
};

}  // namespace mf::sne
