// Student's kernel in the plane, as a sum of short stencils on ever coarser grids.
#pragma once

#include <array>
#include <vector>

namespace mf::tsne {

// A stencil spans this many nodes to either side. It is even in both axes, so a quadrant is kept.
inline constexpr int kRadius = 7;
using Stencil = std::array<std::array<float, kRadius + 1>, kRadius + 1>;

struct KernelSplit {
  // From the finest grid to the coarsest, which is no wider than its stencil reaches.
  std::vector<Stencil> stencils;
  // A constant left out of the last stencil, where it would cost a tiny layout its precision.
  double offset = 0;
  // A point's self-interaction through all but the first stencil, with the offset.
  double smooth_self = 0;
};

// The stencils act on the coefficients of cubic B-splines. There are at least two levels.
KernelSplit split_kernel(double power, double spacing, int n_levels);

}  // namespace mf::tsne
