// Counter-based random numbers. A stream is named by a seed and by the work that it serves (a
// point, an epoch), so that what is drawn does not depend on which thread draws it.
#pragma once

#include <cstdint>

namespace mf {

// The SplitMix64 finaliser: every input bit affects every output bit.
constexpr std::uint64_t scramble(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

class Random {
 public:
  constexpr Random(std::uint64_t seed, std::uint64_t stream)
      : counter_(scramble(scramble(seed + kStep) + stream)) {}

  constexpr std::uint64_t bits() { return scramble(counter_ += kStep); }

  // Uniform in [0, bound).
  constexpr std::uint32_t below(std::uint32_t bound) {
    return static_cast<std::uint32_t>(((bits() >> 32) * bound) >> 32);
  }

  // Uniform in [0, 1).
  constexpr float uniform() { return static_cast<float>(bits() >> 40) * 0x1p-24f; }

 private:
  static constexpr std::uint64_t kStep = 0x9e3779b97f4a7c15;  // 2^64 over the golden ratio
  std::uint64_t counter_;
};

}  // namespace mf
