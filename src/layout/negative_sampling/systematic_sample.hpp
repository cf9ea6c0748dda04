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

// Threshold sampling of rows whose weights descend: the heaviest edges are kept as they are, and a
// systematic sample of the others shares their weight. Each edge keeps its weight in expectation.
void sample_edges(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                  std::uint64_t seed, Matrix<std::int32_t> kept, Matrix<float> kept_weights);

}  // namespace mf
