// One step of Lanczos iteration with full reorthogonalisation.
#pragma once

#include "base/array.hpp"

namespace mf {

struct LanczosStep {
  // The vector's component along the last of the earlier rows, and the length of what is left.
  double diagonal, length;
};

// Sets row `used` of the basis to the unit vector along the part of `vector` that is orthogonal to
// the earlier rows, which are orthonormal. If there is no such part, the row is zero.
LanczosStep extend_basis(Matrix<double> basis, Index used, ConstSpan<double> vector);

}  // namespace mf
