// Values on the nodes of a plane grid, and the operators of multilevel summation.
#pragma once

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/tsne/stencils.hpp"

namespace mf::tsne {

// Rows are padded to whole vectors, and kRadius rows of zeros lie above and below them.
class Grid {
 public:
  // Sets every node to zero.
  void reset(Index width, Index height);

  Index width() const { return width_; }
  Index height() const { return height_; }
  Index stride() const { return stride_; }
  float* row(Index y) { return values_.data() + (y + kRadius) * stride_; }
  const float* row(Index y) const { return values_.data() + (y + kRadius) * stride_; }

 private:
  Index width_ = 0, height_ = 0, stride_ = 0;
  Buffer<float> values_;
};

// How many nodes of twice the spacing carry what `count` nodes do.
constexpr Index coarser_count(Index count) { return (count + 5) / 2; }

// A cubic B-spline is a sum of five of half its width. Restriction and prolongation follow.
void restrict_to(const Grid& fine, Grid& coarse);
void add_prolonged(const Grid& coarse, Grid& fine);

void convolve(const Grid& masses, const Stencil& stencil, Grid& potential);

}  // namespace mf::tsne
