#pragma once

#include "base/array.hpp"

namespace mf {

// Neighbour lists, nearest first and with -1 for no point, and what a place in each is worth.
struct Neighborhoods {
  ConstMatrix<std::int32_t> in_data;  // of the last points, which include those that move
  ConstSpan<float> data_weights;
  ConstMatrix<std::int32_t> on_map;
  ConstMatrix<float> map_distances;
  ConstSpan<float> map_weights;  // no more than `on_map` has columns
};

// The places that some points may take.
struct Moves {
  ConstSpan<std::int32_t> points;
  ConstMatrix<std::int32_t> hosts;  // of each point; -1 is none
  ConstMatrix<float> offsets;       // of the place from each host of each point
  // A place whose last weighted rank is nearer than the point's radius is crowded, and loses this
  // weight times the logarithm of the ratio.
  ConstSpan<float> radii;
  float crowding_weight;
};

// For each point of `moves`, the best of those places and its own, if all other points stay.
void best_places(ConstMatrix<float> layout, Neighborhoods lists, Moves moves, Matrix<float> places);

}  // namespace mf
