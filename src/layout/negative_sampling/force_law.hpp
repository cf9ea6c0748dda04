#pragma once

namespace mf {

// Two points at the squared distance s are similar by q = 1 / (1 + a s^b).
struct ForceLaw {
  float a;
  float b;
  float epsilon;        // added to s where it divides a repulsion
  float gradient_clip;  // the greatest length of one repulsion, before it is weighted
};

// What a pair of points descends, and the attraction that results for each unit of their offset.
enum class PairLoss {
  kLogSimilarity,     // -log q           2 a b s^(b - 1) q
  kLogDissimilarity,  // -log(1 - q)      -2 b q / (epsilon + s)
  kSimilarity,        // -q, for b = 1    2 a q^2
};

}  // namespace mf
