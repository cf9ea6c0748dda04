// A force law on vectors of squared distances.
#pragma once

#include <cmath>

#include "base/simd.hpp"
#include "layout/force_law.hpp"

namespace mf {

class PairForces {
 public:
  // Sums of squares start from this, so that points which coincide divide nothing by zero.
  static constexpr float kLeastSquare = 1e-12f;

  explicit PairForces(ForceLaw law)
      : b_(law.b),
        shift_((std::log2(law.a) + (kBias - kSag) * (1 - law.b)) * kOne),
        pull_(2 * law.b),
        push_(2 * law.b * law.strength),
        softening_(law.softening),
        strongest_(law.strongest) {}

  Floats similarity(Floats squares) const { return xsimd::reciprocal(odds(squares) + 1); }

  Floats attraction(Floats squares) const {
    const Floats against = odds(squares);
    return pull_ * against * xsimd::reciprocal(xsimd::fma(against, squares, squares));
  }

  Floats repulsion(Floats squares) const {
    const Floats softened = squares + softening_;
    const Floats force = push_ * xsimd::reciprocal(xsimd::fma(odds(squares), softened, softened));
    return xsimd::min(force, strongest_ * xsimd::rsqrt(squares));
  }

 private:
  // The bits of a positive float, read as an integer, are kOne * (log2 + kBias) at powers of two
  // and a straight line between them, which lies below the logarithm by kSag on average.
  static constexpr float kOne = 1 << 23, kBias = 127, kSag = 0.0573f;
  static constexpr float kLeastBits = kOne * (kBias - 60), kMostBits = kOne * (kBias + 60);

  // a s^b. It is exact for a = b = 1, and otherwise ripples about the truth by a few per cent, far
  // less than the noise of sampling does.
  Floats odds(Floats squares) const {
    const Floats log = xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(squares));
    const Floats bits =
        xsimd::clip(xsimd::fma(log, b_, shift_), Floats(kLeastBits), Floats(kMostBits));
    return xsimd::bitwise_cast<float>(xsimd::to_int(bits));
  }

  Floats b_, shift_, pull_, push_, softening_, strongest_;
};

}  // namespace mf
