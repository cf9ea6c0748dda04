// The metrics whose key is a fold over the columns. Each is a step, key = step(key, a, b), that
// grows with |a - b|, so that the gap to a bounding box bounds the key of everything inside it.
#pragma once

#include <cmath>
#include <stdexcept>

#include "base/simd.hpp"
#include "neighbors/search.hpp"

namespace mf {

struct SquaredStep {
  template <class V>
  V operator()(V key, V a, V b) const {
    return xsimd::fma(a - b, a - b, key);
  }
};

struct AbsoluteStep {
  Doubles operator()(Doubles key, Doubles a, Doubles b) const { return key + xsimd::abs(a - b); }
};

struct LargestStep {
  Doubles operator()(Doubles key, Doubles a, Doubles b) const {
    return xsimd::max(key, xsimd::abs(a - b));
  }
};

struct UnequalStep {
  Doubles operator()(Doubles key, Doubles a, Doubles b) const {
    return xsimd::select(a != b, key + 1.0, key);
  }
};

struct PowerStep {
  double power;
  Doubles operator()(Doubles key, Doubles a, Doubles b) const;
};

// Calls body with the step of the metric.
template <class Body>
void with_step(const Metric& metric, Body body) {
  switch (metric.norm) {
    case Norm::euclidean:
      return body(SquaredStep{});
    case Norm::manhattan:
      return body(AbsoluteStep{});
    case Norm::chebyshev:
      return body(LargestStep{});
    case Norm::hamming:
      return body(UnequalStep{});
    case Norm::minkowski:
      return body(PowerStep{metric.power});
    default:
      throw std::logic_error("This metric is not a fold over the columns.");
  }
}

// Row i of a dense table times `scale`, with its values `stride` apart.
inline void read_row(const Table& table, Index i, double scale, double* target, Index stride = 1) {
  table.with_row(i, [&](const auto* row) {
    for (Index j = 0; j < table.columns; ++j) target[j * stride] = row[j] * scale;
  });
}

}  // namespace mf
