// The Euclidean length of a vector whose squares are within range.
#pragma once

#include <cmath>

#include "base/array.hpp"
#include "base/simd.hpp"

namespace mf {

inline double length_of(ConstSpan<double> vector) {
  Doubles squares = 0.0;
  Index j = 0;
  for (; j + kLanes<double> <= std::ssize(vector); j += kLanes<double>) {
    squares = xsimd::fma(load(&vector[j]), load(&vector[j]), squares);
  }
  double sum = xsimd::reduce_add(squares);
  for (; j < std::ssize(vector); ++j) sum += vector[j] * vector[j];
  return std::sqrt(sum);
}

}  // namespace mf
