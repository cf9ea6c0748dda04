#pragma once

#include "base/array.hpp"

namespace mf {

// Labels the connected components of a neighbour graph, with edges taken in both directions, in the
// order of their first points. Returns how many there are.
Index label_components(ConstMatrix<std::int32_t> neighbors, Span<std::int32_t> labels);

}  // namespace mf
