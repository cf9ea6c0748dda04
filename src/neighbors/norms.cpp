#include "neighbors/norms.hpp"

namespace mf {

Doubles PowerStep::operator()(Doubles key, Doubles a, Doubles b) const {
  constexpr double kMostMultiplied = 16;
  const Doubles gap = xsimd::abs(a - b);
  if (power > kMostMultiplied || 2 * power != std::floor(2 * power)) {
    return key + xsimd::select(gap == 0.0, gap, xsimd::exp(power * xsimd::log(gap)));
  }
  // Whole and half powers are quicker by multiplying, which also keeps ties among integers exact.
  Doubles term = power == std::floor(power) ? Doubles(1) : xsimd::sqrt(gap);
  for (int i = 1; i <= power; ++i) term *= gap;
  return key + term;
}

}  // namespace mf
