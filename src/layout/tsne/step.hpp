// One step of gradient descent with momentum, and a diagonal preconditioner or adaptive gains.
#pragma once

#include "base/array.hpp"

namespace mf::tsne {

struct Step {
  // The gradient is taken to be attraction - repulsion_weight * repulsion.
  float repulsion_weight;
  float rate;
  float momentum;
  // No point moves further than this.
  float max_length;
};

struct Motion {
  Matrix<float> layout, velocity;
  ConstMatrix<float> attraction, repulsion;
};

// Divides each point's gradient by its preconditioner entry plus `damping`. Returns how much the
// step raises the cost, to first order and up to a positive factor.
double preconditioned_step(Motion motion, Step step, ConstSpan<float> preconditioner,
                           float damping);

// Multiplies each coordinate's gradient by a gain, which grows while the gradient keeps its sign.
void gain_step(Motion motion, Step step, Matrix<float> gains);

}  // namespace mf::tsne
