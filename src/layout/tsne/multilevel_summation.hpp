// Multilevel summation of the repulsion of repulsion.hpp in the plane, in time linear in the points
// and in the map's area.
#pragma once

#include <array>
#include <vector>

#include "base/array.hpp"
#include "layout/tsne/grid.hpp"
#include "layout/tsne/stencils.hpp"

namespace mf::tsne {

// Where the finest grid lies. The counts are doubles because a wide map can overflow any integer.
struct Frame {
  float spacing;
  std::array<float, 2> origin;
  std::array<double, 2> counts;

  double n_nodes() const { return counts[0] * counts[1]; }
};

// A frame around the layout. A compact layout gets a finer spacing, as long as that is cheap.
Frame frame_around(ConstMatrix<float> layout, float widest_spacing);

class MultilevelSum {
 public:
  explicit MultilevelSum(float power) : power_(power) {}

  // Works out the potential of the points.
  void solve(ConstMatrix<float> layout, const Frame& frame);

  double repel(ConstMatrix<float> layout, Matrix<float> repulsion) const;

 private:
  void anterpolate(ConstMatrix<float> layout);
  void anterpolate_by_bands(ConstMatrix<float> layout);

  float power_;
  Frame frame_{};
  KernelSplit split_;
  std::vector<Grid> masses_, potentials_;
  Buffer<float> banded_;
};

}  // namespace mf::tsne
