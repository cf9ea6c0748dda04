// How similar two points of the map are, at a squared distance s.
//
// Student's kernel is closeness^power, where closeness = 1 / (1 + s). Gauss's is exp(-s).
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace mf::sne {

// The 14 bits of AVX-512's estimates are enough for a force. Other estimates are too coarse.
inline Floats invert(Floats values) {
  if constexpr (kLanes<float> == 16) return xsimd::reciprocal(values);
  return Floats(1) / values;
}

inline Floats invert_root(Floats values) {
  if constexpr (kLanes<float> == 16) return xsimd::rsqrt(values);
  return Floats(1) / xsimd::sqrt(values);
}

// exp(-energy), without denormal numbers.
inline Floats decay(Floats energy) {
  constexpr float kNegligible = 50;
  return xsimd::exp(-xsimd::min(energy, Floats(kNegligible)));
}

struct Student {
  Floats closeness, similarity;
};

// Calls body(kernel), where kernel(1 + s) is the quickest way to a Student with this power.
template <class Body>
auto with_power(float power, Body body) {
  constexpr float kLongestProduct = 4;  // Higher powers could underflow, which is slow.
  if (power == 1) {
    return body([](Floats stretch) { return Student{invert(stretch), invert(stretch)}; });
  }
  if (power == 1.5f) {
    return body([](Floats stretch) {
      const Floats root = invert_root(stretch), closeness = root * root;
      return Student{closeness, closeness * root};
    });
  }
  if (power <= kLongestProduct && 2 * power == std::floor(2 * power)) {
    return body([n_roots = static_cast<int>(2 * power)](Floats stretch) {
      const Floats root = invert_root(stretch), closeness = root * root;
      Floats similarity = n_roots % 2 ? root : closeness;
      for (int done = 2; done < n_roots; done += 2) similarity *= closeness;
      return Student{closeness, similarity};
    });
  }
  return body([power](Floats stretch) {
    return Student{invert(stretch), decay(power * xsimd::log(stretch))};
  });
}

}  // namespace mf::sne
