// The vector types of the instruction set being compiled. Only kernel sources include this: the
// headers that the bindings see are shared by all instruction sets.
#pragma once

#include <cstdint>
#include <xsimd/xsimd.hpp>

namespace mf {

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

// Starts to bring an address into the cache.
inline void prefetch([[maybe_unused]] const void* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

template <class T>
inline void prefetch(const T* values, std::int64_t count) {
  constexpr int kPerLine = 64 / sizeof(T);
  for (std::int64_t i = 0; i < count; i += kPerLine) prefetch(values + i);
}

}  // namespace mf
