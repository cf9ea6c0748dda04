// How similar two points of the map are, at a squared distance s.
//
// Student's kernel is cauchy^power, where cauchy = 1 / (1 + s). Gauss's is exp(-s).
#pragma once

#include <cmath>

#include "base/simd.hpp"

namespace mf::tsne {

// The 14 bits of AVX-512's estimates are enough for a force. Other estimates are too coarse.
inline Floats invert(Floats values) {
  if constexpr (kLanes<float> == 16) return rough_reciprocal(values);
  return Floats(1) / values;
}

inline Floats invert_root(Floats values) {
  if constexpr (kLanes<float> == 16) return rough_rsqrt(values);
  return Floats(1) / xsimd::sqrt(values);
}

// exp(-energy), without denormal numbers.
inline Floats decay(Floats energy) {
  constexpr float kNegligible = 50;
  return xsimd::exp(-xsimd::min(energy, Floats(kNegligible)));
}

struct Student {
  Floats cauchy, similarity;
};

// Calls body(kernel), where kernel(1 + s) is the quickest way to a Student with this power.
template <class Body>
auto with_power(float power, Body body) {
  constexpr float kLongestProduct = 4;  // Higher powers could underflow, which is slow.
  if (power == 1) {
    return body([](Floats one_plus_s) { return Student{invert(one_plus_s), invert(one_plus_s)}; });
  }
  if (power == 1.5f) {
    return body([](Floats one_plus_s) {
      const Floats root = invert_root(one_plus_s), cauchy = root * root;
      return Student{cauchy, cauchy * root};
    });
  }
  if (power <= kLongestProduct && 2 * power == std::floor(2 * power)) {
    return body([n_roots = static_cast<int>(2 * power)](Floats one_plus_s) {
      const Floats root = invert_root(one_plus_s), cauchy = root * root;
      Floats similarity = n_roots % 2 ? root : cauchy;
      for (int done = 2; done < n_roots; done += 2) similarity *= cauchy;
      return Student{cauchy, similarity};
    });
  }
  return body([power](Floats one_plus_s) {
    return Student{invert(one_plus_s), decay(power * xsimd::log(one_plus_s))};
  });
}

}  // namespace mf::tsne
