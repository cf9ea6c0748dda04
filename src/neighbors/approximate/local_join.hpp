// The local join of NN-descent (Dong, Charikar and Li, 2011): a row's neighbours and reverse
// neighbours meet each other, since a neighbour's neighbour is likely to be a neighbour.
#pragma once

#include "neighbors/approximate/pools.hpp"

namespace mf {

// Joins around every row, along the first `width` entries of each pool. Two rows meet only if one
// of them is new there.
void local_join(const Codes& codes, Pools& pools, Index width);

}  // namespace mf
