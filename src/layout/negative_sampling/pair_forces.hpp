// The force laws, on vectors of squared distances. Each gives the attraction for a unit of offset.
#pragma once

#include <cmath>

#include "base/simd.hpp"
#include "layout/negative_sampling/force_law.hpp"

namespace mf {

// Sums of squares start from this, so that points which coincide divide nothing by zero.
constexpr float kLeastSquare = 1e-12f;

// a s^b, by Schraudolph's approximation. It is exact for a = b = 1, and otherwise errs by a few per
// cent, far less than the noise of sampling.
class ScaledPower {
 public:
  explicit ScaledPower(ForceLaw law)
      : b_(law.b), shift_((std::log2(law.a) + (kBias - kSag) * (1 - law.b)) * kOne) {}

  Floats operator()(Floats squares) const {
    const Floats log = xsimd::to_float(xsimd::bitwise_cast<std::int32_t>(squares));
    const Floats bits =
        xsimd::clip(xsimd::fma(log, b_, shift_), Floats(kLeastBits), Floats(kMostBits));
    return xsimd::bitwise_cast<float>(xsimd::to_int(bits));
  }

 private:
  // The bits of a positive float, read as an integer, are kOne * (log2 + kBias) at powers of two
  // and a straight line between them, which lies below the logarithm by kSag on average.
  static constexpr float kOne = 1 << 23, kBias = 127, kSag = 0.0573f;
  static constexpr float kLeastBits = kOne * (kBias - 60), kMostBits = kOne * (kBias + 60);

  Floats b_, shift_;
};

class LogSimilarityForce {
 public:
  explicit LogSimilarityForce(ForceLaw law) : power_(law), scale_(2 * law.b) {}

  Floats similarity(Floats squares) const { return rough_reciprocal(power_(squares) + 1); }

  Floats operator()(Floats squares) const {
    const Floats power = power_(squares);
    return scale_ * power * rough_reciprocal(xsimd::fma(power, squares, squares));
  }

 private:
  ScaledPower power_;
  Floats scale_;
};

class LogDissimilarityForce {
 public:
  explicit LogDissimilarityForce(ForceLaw law)
      : power_(law), scale_(-2 * law.b), epsilon_(law.epsilon), limit_(-law.gradient_clip) {}

  Floats operator()(Floats squares) const {
    const Floats padded = squares + epsilon_;
    const Floats force = scale_ * rough_reciprocal(xsimd::fma(power_(squares), padded, padded));
    return xsimd::max(force, limit_ * rough_rsqrt(squares));
  }

 private:
  ScaledPower power_;
  Floats scale_, epsilon_, limit_;
};

class SimilarityForce {
 public:
  explicit SimilarityForce(ForceLaw law) : inverse_a_(1 / law.a), scale_(2 / law.a) {}

  Floats operator()(Floats squares) const {
    const Floats inverse = rough_reciprocal(squares + inverse_a_);
    return scale_ * inverse * inverse;
  }

 private:
  Floats inverse_a_, scale_;
};

}  // namespace mf
