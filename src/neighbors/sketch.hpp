// Sketches: rows centred, scaled, perhaps projected on a few axes, and rounded to single precision.
// Two sketches are never farther apart than the root of their rows' key, but for rounding that
// `radius` allows for.
#pragma once

#include "neighbors/exact_keys.hpp"
#include "neighbors/panels.hpp"

namespace mf {

// Lengths below this may have underflowed on their way.
inline constexpr float kTinyLength = 1e-15f;

struct Sketches {
  Index width = 0;        // even
  Buffer<float> values;   // padded, so that a vector may be loaded from any value
  Buffer<float> lengths;  // before projection

  Index size() const { return std::ssize(lengths); }
  const float* row(Index i) const { return values.data() + i * width; }
  ConstMatrix<float> rows(Index begin, Index end) const { return {row(begin), end - begin, width}; }
};

class Sketcher {
 public:
  Sketcher(const Metric& metric, ConstSpan<double> centre, ConstMatrix<float> axes);

  Sketches sketch(const MeasuredRows& rows) const;

  // How far rounding can move a sketch of this length from a neighbour.
  float rounding(float length) const { return 2 * error_ * length + 16 * kTinyLength; }

  // How far from a sketch of this length lie the sketches of all rows within the key.
  float radius(double key, float length) const {
    return (static_cast<float>(std::sqrt(key)) + rounding(length)) * (1 + 2 * error_);
  }

 private:
  float centre_row(const MeasuredRows& rows, Index i, float* target) const;

  Metric metric_;
  std::vector<double> centre_;
  Panels<float> axes_;
  Index n_axes_;
  float error_;  // of a sketch, relative to its length
};

}  // namespace mf
