#pragma once

namespace mf {

// Two points at the squared distance s are similar by q = 1 / (1 + a s^b). A positive pair
// descends -log q and a negative pair descends -strength * log(1 - q), which gives these forces for
// each unit of their offset:
//
//   attraction = 2 a b s^(b - 1) q          repulsion = 2 strength b q / (epsilon + s)
struct ForceLaw {
  float a;
  float b;
  float strength;
  float epsilon;
  float gradient_clip;  // the greatest length of one repulsion
};

}  // namespace mf
