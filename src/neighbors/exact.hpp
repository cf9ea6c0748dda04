// Exact reduced distances of chosen pairs of rows, in double precision. Every index re-ranks by
// them.
#pragma once

#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "neighbors/search.hpp"

namespace mf {

// Rows, with what each of them brings to all its distances.
struct MeasuredRows {
  MeasuredRows(const Table& table, const Metric& metric);

  // Whether dense rows are read as they are stored, in single precision.
  bool is_single() const { return table.is_single() && means.empty(); }
  // Writes dense row i, less its mean under correlation.
  void read(Index i, double* target) const;

  Table table;
  // The length under an angular metric, and the number of ones under a boolean one. For other
  // sparse rows, the fold of the row with the origin.
  Buffer<double> norms;
  Buffer<double> means;
  // The values of a sparse row count times its factor, a power of two.
  Buffer<double> factors;
};

struct Pair {
  std::int32_t query, row;
};

void exact_rdists(const Metric& metric, const MeasuredRows& queries, const MeasuredRows& rows,
                  ConstSpan<Pair> pairs, double* rdists);

// A row of zeros counts as lying at right angles to everything.
inline constexpr double kRightAngleRdist = 2;

// A smaller reduced distance has lost too many digits if it comes from a dot product.
inline constexpr double kMinRdistFromDot = 1e-4;

// 0 for rows that are parallel but for the rounding of their values, and otherwise `rdist`.
inline double unless_parallel(double rdist, bool is_single) {
  const double rounding = is_single ? 2 * double{std::numeric_limits<float>::epsilon()}
                                    : 16 * std::numeric_limits<double>::epsilon();
  return rdist > rounding * rounding ? rdist : 0;
}

}  // namespace mf
