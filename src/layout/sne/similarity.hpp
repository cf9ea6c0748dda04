// How similar two points of the map are, at a squared distance s.
//
// Student's kernel is closeness^power, where closeness = 1 / (1 + s). Gauss's is exp(-s).
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace mf::sne {

// The 14 bits of AVX-512's estimate are enough for a force. Other estimates are too coarse.
inline Floats invert(Floats values) {
  if constexpr (kLanes<float> == 16) return xsimd::reciprocal(values);
  return Floats(1) / values;
}

// exp(-energy), without denormal numbers.
inline Floats decay(Floats energy) {
  constexpr float kNegligible = 50;
  return xsimd::exp(-xsimd::min(energy, Floats(kNegligible)));
}

// Calls body(raise), where raise(closeness) is the quickest way to closeness^power.
template <class Body>
auto with_power(float power, Body body) {
  constexpr float kLongestProduct = 8;
  if (power == 1) return body([](Floats closeness) { return closeness; });
  if (power <= kLongestProduct && 2 * power == std::floor(2 * power)) {
    return body([halves = static_cast<int>(2 * power)](Floats closeness) {
      Floats result = halves % 2 ? xsimd::sqrt(closeness) : Floats(1);
      for (int factor = 0; factor < halves / 2; ++factor) result *= closeness;
      return result;
    });
  }
  return body([power](Floats closeness) { return decay(-power * xsimd::log(closeness)); });
}

}  // namespace mf::sne
