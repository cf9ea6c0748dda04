#pragma once

#include "base/array.hpp"

namespace mf {

// UMAP's weights exp(-max(0, d - rho) / sigma) for rows of ascending distances. rho is the distance
// to the positive neighbour numbered `connectivity`, which may be fractional. sigma makes a row of
// k weights sum to log2(k + 1), as the point itself counts among its neighbours.
template <class T>
void fuzzy_memberships(ConstMatrix<T> distances, double connectivity, Matrix<float> weights);

}  // namespace mf
