// A force law on vectors of squared distances.
#pragma once

#include <cmath>

#include "base/simd.hpp"
#include "layout/negative_sampling/force_law.hpp"

namespace mf {

class PairForces {
 public:
  // Sums of squares start from this, so that points which coincide divide nothing by zero.
  static constexpr float kLeastSquare = 1e-12f;

  explicit PairForces(ForceLaw law)
      : b_(law.b),
        shift_((std::log2(law.a) + (kBias - kSag) * (1 - law.b)) * kOne),
        attraction_scale_(2 * law.b),
        repulsion_scale_(2 * law.b * law.strength),
        epsilon_(law.epsilon),
        gradient_clip_(law.gradient_clip) {}

  Floats similarity(Floats squares) const { return xsimd::reciprocal(scaled_power(squares) + 1); }

  Floats attraction(Floats squares) const {
    const Floats power = scaled_power(squares);
    return attraction_scale_ * power * xsimd::reciprocal(xsimd::fma(power, squares, squares));
  }

  Floats repulsion(Floats squares) const {
    const Floats padded = squares + epsilon_;
    const Floats force =
        repulsion_scale_ * xsimd::reciprocal(xsimd::fma(scaled_power(squares), padded, padded));
    return xsimd::min(force, gradient_clip_ * xsimd::rsqrt(squares));
  }

 private:
  // The bits of a positive float, read as an integer, are kOne * (log2 + kBias) at powers of two
  // and a straight line between them, which lies below the logarithm by kSag on average.
  static constexpr float kOne = 1 << 23, kBias = 127, kSag = 0.0573f;
  static constexpr float kLeastBits = kOne * (kBias - 60), kMostBits = kOne * (kBias + 60);

  // a s^b, by Schraudolph's approximation. It is exact for a = b = 1, and otherwise errs by a few
  // per cent, far less than the noise of sampling.
  Floats scaled_power(Floats squares) const {
    const Floats log = xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(squares));
    const Floats bits =
        xsimd::clip(xsimd::fma(log, b_, shift_), Floats(kLeastBits), Floats(kMostBits));
    return xsimd::bitwise_cast<float>(xsimd::to_int(bits));
  }

  Floats b_, shift_, attraction_scale_, repulsion_scale_, epsilon_, gradient_clip_;
};

}  // namespace mf
