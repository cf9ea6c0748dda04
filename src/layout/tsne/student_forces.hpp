// The two terms of t-SNE's gradient, for the kernel (1 + squared distance)^-power.
#pragma once

#include "base/array.hpp"
#include "layout/tsne/attraction.hpp"
#include "layout/tsne/barnes_hut.hpp"
#include "layout/tsne/multilevel_summation.hpp"

namespace mf::tsne {

// How the repulsion may be approximated. An angle of 0 asks for the exact sum. A spacing of 0
// asks for the tree; any other leaves the cheapest of multilevel summation, tree and exact sum.
struct Accuracy {
  float angle;
  float spacing;
};

class StudentForces {
 public:
  StudentForces(SparseRows<float> affinity, ConstSpan<std::int32_t> order, float min_weight,
                float power)
      : attraction_(affinity, order, min_weight), power_(power), tree_(power), multilevel_(power) {}

  // Sets what attraction.hpp and repulsion.hpp describe, and returns the sum of similarities.
  double evaluate(ConstMatrix<float> layout, Accuracy accuracy, Matrix<float> attraction,
                  Span<float> preconditioner, Matrix<float> repulsion);

 private:
  Attraction attraction_;
  float power_;
  Tree tree_;
  MultilevelSum multilevel_;
};

}  // namespace mf::tsne
