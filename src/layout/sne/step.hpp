// One step of gradient descent with momentum, by either of two rules for its length.
#pragma once

#include "base/array.hpp"

namespace mf::sne {

struct Step {
  // The gradient is taken to be pull - push_share * push.
  float push_share;
  float rate;
  float momentum;
  // No point moves further than this.
  float longest;
};

struct Motion {
  Matrix<float> layout, velocity;
  ConstMatrix<float> pull, push;
};

// Divides each point's gradient by its stiffness plus `damping`. Returns how much the step raises
// the cost, to first order and up to a positive factor.
double step_by_stiffness(Motion motion, Step step, ConstSpan<float> stiffness, float damping);

// Multiplies each coordinate's gradient by a gain, which grows while the gradient keeps its sign.
void step_by_gains(Motion motion, Step step, Matrix<float> gains);

}  // namespace mf::sne
