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

// Rows that are parallel but for the rounding of their values lie at distance 0.
inline double unless_parallel(double key, bool is_single) {
  const double rounding = is_single ? 2 * double{std::numeric_limits<float>::epsilon()}
                                    : 16 * std::numeric_limits<double>::epsilon();
  return key > rounding * rounding ? key : 0;
}

// The cosine key from a dot product, which keeps ties among whole numbers exact. Where that would
// cancel or overflow it is direct_key(), the squared distance between the two directions.
template <class DirectKey>
double cosine_key(double dot, double length, double other_length, bool is_single,
                  DirectKey direct_key) {
  constexpr double kLeastFromDot = 1e-4, kSafeProduct = 1e250;
  if (length == 0 || other_length == 0) return kRightAngleKey;
  const double lengths = length * other_length, key = 2 - 2 * (dot / lengths);
  const bool is_safe = key > kLeastFromDot && lengths < kSafeProduct && lengths > 1 / kSafeProduct;
  return is_safe ? std::min(key, 4.0) : unless_parallel(direct_key(), is_single);
}

}  // namespace mf
