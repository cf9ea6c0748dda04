// Riemannian normal coordinates, grown outwards (Lin and Zha's Riemannian manifold learning). Each
// point is placed at its true distance from an anchor that is already placed, and as nearly as
// possible at its true angles to some placed reference points.
#pragma once

#include "base/array.hpp"

namespace mf {

// Points are placed in the order of their ranks. Row i lists the points nearest to anchors[i],
// within two edges, whose ranks are below first_rank + i. Where they run out it lists the anchor.
void choose_references(SparseRows<double> graph, ConstSpan<std::int32_t> ranks, Index first_rank,
                       ConstSpan<std::int32_t> anchors, Matrix<std::int32_t> references);

// Row i of `placed` lies lengths[i] from its anchor in the layout. The true distances of its
// references from the anchor and from itself are in units of that length, and NaN where unknown.
// Rows are placed in order, so `placed` may be the later rows of the layout itself.
void place_by_angles(ConstSpan<std::int32_t> anchors, ConstSpan<double> lengths,
                     ConstMatrix<std::int32_t> references, ConstMatrix<double> from_anchor,
                     ConstMatrix<double> from_point, ConstMatrix<double> layout,
                     Matrix<double> placed);

}  // namespace mf
