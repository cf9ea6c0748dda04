// Reduced distances between sparse rows from the columns that they share.
//
// Every metric but Chebyshev's and the ratios is a function of the two rows' norms and of one sum
// over their shared columns. An inverted index gives that sum for many rows at once.
#pragma once

#include "neighbors/exact.hpp"
#include "neighbors/norms.hpp"

namespace mf {

// Calls body with step(sum, a, b), which adds one shared column. A zero for b adds nothing.
template <class Body>
void with_shared_step(const Metric& metric, Body body) {
  if (metric.is_quadratic() || metric.is_boolean()) return body(ProductStep{});
  with_step(metric, [&](auto step) {
    // The column's term, less what the two norms have counted for it.
    body([step]<class V>(V sum, V a, V b) {
      const V zero(0);
      return sum + (step(zero, a, b) - (step(zero, a, zero) + step(zero, b, zero)));
    });
  });
}

template <class V>
struct RowSummary {
  V norm, mean;
};

// Gives the same bits for the two rows in either order.
template <class V>
V rdist_from_shared(const Metric& metric, RowSummary<V> a, RowSummary<V> b, V shared) {
  using Scalar = xsimd::scalar_type_t<V>;
  const V n_features(static_cast<Scalar>(metric.n_features));
  if (metric.is_boolean()) return boolean_distance(metric.norm, n_features, a.norm, b.norm, shared);
  if (metric.norm == Norm::euclidean) return (a.norm + b.norm) - (shared + shared);
  if (!metric.is_angular()) return (a.norm + b.norm) + shared;
  const V product = a.norm * b.norm;
  const V cosine = xsimd::fnma(a.mean * b.mean, n_features, shared) / product;
  const V rdist = xsimd::min(V(2) - (cosine + cosine), V(4));
  return xsimd::select(product > V(0), rdist, V(static_cast<Scalar>(kRightAngleRdist)));
}

}  // namespace mf
