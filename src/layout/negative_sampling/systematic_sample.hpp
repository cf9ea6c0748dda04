// Systematic sampling with unequal probabilities.
#pragma once

#include "base/array.hpp"

namespace mf {

// Lays the weights end to end and reads off the item under evenly spaced marks, the first at
// `phase` of a space. Each item is drawn within one of its expected number of times.
//
// Fills all but the last entry of `items`, which is workspace. Returns false, with zeros drawn,
// if there is no weight.
bool systematic_sample(ConstSpan<float> weights, float phase, Span<std::int32_t> items);

// Fills each row of `drawn` with a systematic sample of that row's neighbours.
void draw_neighbors(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                    std::uint64_t seed, Matrix<std::int32_t> drawn);

}  // namespace mf
