// Eight columns of one row of a block of vectors: a cache line. Sparse kernels wait on indices and
// memory, so they serve eight vectors in about the time of one.
#pragma once

#include "base/simd.hpp"

namespace mf {

struct Strip {
  static constexpr int kWidth = 8;
  static constexpr int kParts = kWidth / kLanes<double>;

  Doubles parts[kParts];

  static Strip zero() {
    Strip strip;
    for (Doubles& part : strip.parts) part = 0.0;
    return strip;
  }

  static Strip from(const double* source) {
    Strip strip;
    for (int i = 0; i < kParts; ++i) strip.parts[i] = load(source + i * kLanes<double>);
    return strip;
  }

  void copy_to(double* target) const {
    for (int i = 0; i < kParts; ++i) store(target + i * kLanes<double>, parts[i]);
  }

  void add(double factor, const Strip& other) {
    for (int i = 0; i < kParts; ++i) {
      parts[i] = xsimd::fma(Doubles(factor), other.parts[i], parts[i]);
    }
  }

  void scale(double factor) {
    for (Doubles& part : parts) part *= factor;
  }
};

}  // namespace mf
