// Reduced vectors: dense rows centred, scaled, perhaps projected on principal axes, and rounded to
// single precision. Under an angular metric they start from the rows' directions.
//
// Under a quadratic metric, two reduced vectors are never farther apart than the root of their
// rows' reduced distance, but for rounding that `radius` allows for.
#pragma once

#include "neighbors/exact.hpp"
#include "neighbors/panels.hpp"

namespace mf {

// Lengths below this may have underflowed on their way.
inline constexpr float kTinyLength = 1e-15f;

class Reducer {
 public:
  Reducer(const Metric& metric, Reduction reduction);

  // The number of values in a reduced vector, which is even.
  Index width() const { return round_up(is_projecting() ? n_axes_ : std::ssize(centre_), 2); }
  bool is_projecting() const { return n_axes_ > 0; }

  // Writes the vectors of the rows from `first` on, and their lengths before projection.
  void reduce(const MeasuredRows& rows, Index first, Matrix<float> vectors, float* lengths) const;

  // How far from a vector of this length lie the vectors of all rows within the reduced distance.
  float radius(double rdist, float length) const {
    const float rounding = 2 * error_ * length + 16 * kTinyLength;
    return (static_cast<float>(std::sqrt(rdist)) + rounding) * (1 + 2 * error_);
  }

 private:
  float centre_row(const MeasuredRows& rows, Index i, std::vector<double>& scratch,
                   float* target) const;

  Metric metric_;
  std::vector<double> centre_;
  Panels<float> axes_;
  Index n_axes_;
  float error_;  // of a vector, relative to its length
};

// The reduced vectors of a table. Projected ones are stored. The others would be a copy of the
// table, and are made again whenever they are read.
class ReducedRows {
 public:
  ReducedRows(const Reducer& reducer, const MeasuredRows& rows);

  Index size() const { return rows_.table.rows; }
  Index width() const { return reducer_.width(); }
  // Writes the vector of row i, and returns its length before projection.
  float read(Index i, float* target) const;

 private:
  const Reducer& reducer_;
  const MeasuredRows& rows_;
  Buffer<float> values_, lengths_;
};

}  // namespace mf
