#include "neighbors/norms.hpp"

namespace mf {

template <class V>
V raise(V base, double power) {
  const V exponent(static_cast<xsimd::scalar_type_t<V>>(power));
  return xsimd::select(base == V(0), base, xsimd::exp(exponent * xsimd::log(base)));
}

template float raise(float, double);
template double raise(double, double);
template Doubles raise(Doubles, double);
template Floats raise(Floats, double);

double Metric::rdist_of(double distance) const {
  switch (norm) {
    case Norm::euclidean:
      return distance * scale * (distance * scale);
    case Norm::nan_euclidean:  // the mean square over the columns that are present
      return distance * scale * (distance * scale) / n_features;
    case Norm::cosine:  // the squared distance between unit vectors
    case Norm::correlation:
      return 2 * distance;
    case Norm::minkowski:
      return std::pow(distance * scale, power);
    case Norm::hamming:
      return distance * n_features;
    case Norm::manhattan:
    case Norm::chebyshev:
      return distance * scale;
    default:
      return distance;
  }
}

double Metric::distance_of(double rdist) const {
  switch (norm) {
    case Norm::euclidean:
      return std::sqrt(rdist) * (1 / scale);
    case Norm::nan_euclidean:
      return std::sqrt(rdist * n_features) * (1 / scale);
    case Norm::cosine:
    case Norm::correlation:
      return rdist / 2;
    case Norm::minkowski:
      return std::pow(rdist, 1 / power) * (1 / scale);
    case Norm::hamming:
      return rdist / n_features;
    case Norm::manhattan:
    case Norm::chebyshev:
      return rdist * (1 / scale);
    default:
      return rdist;
  }
}

}  // namespace mf
