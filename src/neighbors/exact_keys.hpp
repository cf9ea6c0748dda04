// The Euclidean and cosine keys of chosen pairs of dense rows, in double precision.
#pragma once

#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "neighbors/search.hpp"

namespace mf {

// Rows with what their keys need: under the cosine metric, their lengths.
struct MeasuredRows {
  MeasuredRows(const Table& table, const Metric& metric);

  Table table;
  Buffer<double> lengths;
};

struct Pair {
  std::int32_t query, row;
};

void exact_keys(const Metric& metric, const MeasuredRows& queries, const MeasuredRows& rows,
                ConstSpan<Pair> pairs, double* keys);

// A row of zeros counts as lying at right angles to everything.
inline constexpr double kRightAngleKey = 2;

// A smaller key has lost too many digits if it comes from a dot product.
inline constexpr double kLeastKeyFromDot = 1e-4;

// Rows that are parallel but for the rounding of their values lie at distance 0.
inline double unless_parallel(double key, bool is_single) {
  const double rounding = is_single ? 2 * double{std::numeric_limits<float>::epsilon()}
                                    : 16 * std::numeric_limits<double>::epsilon();
  return key > rounding * rounding ? key : 0;
}

}  // namespace mf
