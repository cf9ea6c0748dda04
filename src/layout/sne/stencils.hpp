// Student's kernel in the plane, as a sum of short stencils on ever coarser grids.
#pragma once

#include <array>
#include <vector>

namespace mf::sne {

// A stencil spans this many nodes to either side. It is even in both axes, so a quadrant is kept.
inline constexpr int kReach = 7;
using Stencil = std::array<std::array<float, kReach + 1>, kReach + 1>;

struct KernelSplit {
  // From the finest grid to the coarsest, which is no wider than its stencil reaches.
  std::vector<Stencil> stencils;
  // A constant left out of the last stencil, which would drown the forces in a tiny layout.
  double offset = 0;
  // What a point gets from itself through all but the first stencil, with the offset.
  double smooth_self = 0;
};

// The stencils act on the coefficients of cubic B-splines. There are at least two levels.
KernelSplit split_kernel(double power, double spacing, int n_levels);

}  // namespace mf::sne
