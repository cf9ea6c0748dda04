// The vector types of the instruction set being compiled. Only kernel sources include this: the
// headers that the bindings see are shared by all instruction sets.
#pragma once

#include <cstdint>
#include <xsimd/xsimd.hpp>

// Inline assembly and builtins. clang-cl has them, though it does not define __GNUC__.
#if defined(__GNUC__) || defined(__clang__)
#define MF_GNU_EXTENSIONS 1
#else
#define MF_GNU_EXTENSIONS 0
#include <intrin.h>
#endif

namespace mf {

inline constexpr int kVectorRegisters = XSIMD_WITH_AVX512F || XSIMD_WITH_NEON64 ? 32 : 16;

template <class T>
using Lanes = xsimd::batch<T>;

template <class T>
inline constexpr int kLanes = static_cast<int>(Lanes<T>::size);

using Floats = Lanes<float>;
using Doubles = Lanes<double>;
using Ints = Lanes<std::int32_t>;

template <class T>
inline Lanes<T> load(const T* source) {
  return Lanes<T>::load_unaligned(source);
}

template <class T>
inline void store(T* target, Lanes<T> values) {
  values.store_unaligned(target);
}

inline Floats lane_numbers() {
  static constexpr float kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

// Estimates of 1 / x and 1 / sqrt(x), to 11 bits or more. NEON's have 8, and need a Newton step.
inline Floats rough_reciprocal(Floats values) {
  Floats estimate = xsimd::reciprocal(values);
#if XSIMD_WITH_NEON
  estimate *= Floats(vrecpsq_f32(values, estimate));
#endif
  return estimate;
}

inline Floats rough_rsqrt(Floats values) {
  Floats estimate = xsimd::rsqrt(values);
#if XSIMD_WITH_NEON
  estimate *= Floats(vrsqrtsq_f32(values, estimate * estimate));
#endif
  return estimate;
}

// Starts to bring an address into the cache.
inline void prefetch(const void* address) {
#if MF_GNU_EXTENSIONS
  __builtin_prefetch(address);
#elif defined(_M_ARM64)
  __prefetch(address);
#else
  _mm_prefetch(static_cast<const char*>(address), _MM_HINT_T0);
#endif
}

template <class T>
inline void prefetch(const T* values, std::int64_t count) {
  constexpr int kPerLine = 64 / sizeof(T);
  for (std::int64_t i = 0; i < count; i += kPerLine) prefetch(values + i);
}

}  // namespace mf
