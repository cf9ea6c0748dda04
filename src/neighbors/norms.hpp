// The formula of each metric, written once for scalars and for vectors of either precision.
//
// Most are a fold over the columns: sum = step(sum, a, b). The steps of Minkowski's norms and of
// Hamming's grow with |a - b|, so the gap to a bounding box bounds everything inside the box.
#pragma once

#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/simd.hpp"
#include "neighbors/metric.hpp"

namespace mf {

// 0 where the divisor is 0.
template <class V>
V divide_or_zero(V dividend, V divisor) {
  return xsimd::select(divisor == V(0), V(0), dividend / divisor);
}

struct ProductStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return xsimd::fma(a, b, sum);
  }
};

struct SquaredStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return xsimd::fma(a - b, a - b, sum);
  }
};

struct AbsoluteStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return sum + xsimd::abs(a - b);
  }
};

struct LargestStep {
  template <class V>
  V operator()(V largest, V a, V b) const {
    return xsimd::max(largest, xsimd::abs(a - b));
  }
};

struct UnequalStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return xsimd::select(a != b, sum + V(1), sum);
  }
};

// Any power. Instantiated for scalars and vectors of both precisions.
template <class V>
V raise(V base, double power);

struct PowerStep {
  // Whole and half powers up to this are quicker by multiplying, which also keeps ties exact.
  static constexpr double kMaxMultiplied = 16;

  explicit PowerStep(double power)
      : power(power),
        n_halves(power <= kMaxMultiplied && 2 * power == std::floor(2 * power) ? int(2 * power)
                                                                               : 0) {}

  template <class V>
  V operator()(V sum, V a, V b) const {
    const V gap = xsimd::abs(a - b);
    if (n_halves == 0) return sum + raise(gap, power);
    V term = n_halves % 2 ? xsimd::sqrt(gap) : gap;
    for (int i = 2 - n_halves % 2; i < n_halves; i += 2) term *= gap;
    return sum + term;
  }

  double power;
  int n_halves;
};

struct CanberraStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    // The floor turns 0 / 0 into 0.
    const V floor(std::numeric_limits<xsimd::scalar_type_t<V>>::min());
    return sum + xsimd::abs(a - b) / xsimd::max(xsimd::abs(a) + xsimd::abs(b), floor);
  }
};

struct AbsoluteSumStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return sum + xsimd::abs(a + b);
  }
};

// These two skip the columns in which either value is missing.
struct PresentSquaredStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return xsimd::select(xsimd::isnan(a - b), sum, SquaredStep{}(sum, a, b));
  }
};

struct PresentCountStep {
  template <class V>
  V operator()(V sum, V a, V b) const {
    return xsimd::select(xsimd::isnan(a - b), sum, sum + V(1));
  }
};

// The weighted terms of Gower's dividend, or of its divisor. A missing value adds to neither.
template <bool kIsDivisor, class V>
V add_gower_term(V sum, V a, V b, V weight) {
  const V term = kIsDivisor ? weight : weight * xsimd::min(xsimd::abs(a - b), V(1));
  return sum + xsimd::select(xsimd::isnan(a - b), V(0), term);
}

// Calls body with the step of a metric that a bounding box can bound.
template <class Body>
auto with_bounded_step(const Metric& metric, Body body) {
  switch (metric.norm) {
    case Norm::euclidean:
    case Norm::cosine:  // between directions
    case Norm::correlation:
      return body(SquaredStep{});
    case Norm::manhattan:
    case Norm::braycurtis:
      return body(AbsoluteStep{});
    case Norm::chebyshev:
      return body(LargestStep{});
    case Norm::hamming:
      return body(UnequalStep{});
    case Norm::minkowski:
      return body(PowerStep(metric.power));
    default:
      throw std::logic_error("This metric is not a fold over the columns.");
  }
}

// Calls body with the step of any fold, which for a ratio is that of its dividend.
template <class Body>
auto with_step(const Metric& metric, Body body) {
  if (metric.norm == Norm::canberra) return body(CanberraStep{});
  if (metric.norm == Norm::nan_euclidean) return body(PresentSquaredStep{});
  return with_bounded_step(metric, body);
}

template <class Body>
auto with_divisor_step(const Metric& metric, Body body) {
  return metric.norm == Norm::braycurtis ? body(AbsoluteSumStep{}) : body(PresentCountStep{});
}

// Rows that have no column in common give NaN under nan_euclidean, and 1 under Gower's metric.
template <class V>
V ratio_rdist(const Metric& metric, V dividend, V divisor) {
  if (metric.norm == Norm::gower) return xsimd::select(divisor == V(0), V(1), dividend / divisor);
  if (metric.norm != Norm::braycurtis) return dividend / divisor;
  return xsimd::select(dividend == V(0), V(0), dividend / divisor);
}

// A boolean distance, from the number of ones in each row and the number that they share.
template <class V>
V boolean_distance(Norm norm, V n_features, V n_left, V n_right, V n_shared) {
  const V n_either = n_left + n_right - n_shared, n_unshared = n_either - n_shared;
  switch (norm) {
    case Norm::jaccard:
      return divide_or_zero(n_unshared, n_either);
    case Norm::dice:
      return divide_or_zero(n_unshared, n_left + n_right);
    case Norm::rogerstanimoto:
      return (n_unshared + n_unshared) / (n_features + n_unshared);
    case Norm::russellrao:
      return (n_features - n_shared) / n_features;
    case Norm::sokalsneath:
      return divide_or_zero(n_unshared + n_unshared, n_either + n_unshared);
    default: {  // Yule's
      const V discordant = (n_left - n_shared) * (n_right - n_shared);
      return divide_or_zero(discordant + discordant,
                            xsimd::fma(n_shared, n_features - n_either, discordant));
    }
  }
}

}  // namespace mf
