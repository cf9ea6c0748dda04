// What an x86-64 processor says of itself. Elsewhere every word is zero.
#pragma once

#include <array>
#include <cstdint>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(_M_X64)
#include <intrin.h>
#endif

namespace mf {

// The words of CPUID that list the extensions, and XCR0: the registers that the system saves.
struct CpuWords {
  std::uint32_t leaf1_ecx, leaf7_ebx, leaf7_ecx, extended1_ecx, xcr0;
};

#if defined(__x86_64__) || defined(_M_X64)
// EAX, EBX, ECX and EDX.
inline std::array<std::uint32_t, 4> read_cpuid(std::uint32_t leaf) {
  std::array<std::uint32_t, 4> words{};
#ifdef __x86_64__
  __cpuid_count(leaf, 0, words[0], words[1], words[2], words[3]);
#else
  __cpuidex(reinterpret_cast<int*>(words.data()), static_cast<int>(leaf), 0);
#endif
  return words;
}

inline std::uint32_t read_xcr0() {
#ifdef __x86_64__
  std::uint32_t low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return low;
#else
  return static_cast<std::uint32_t>(_xgetbv(0));
#endif
}

inline CpuWords read_cpu_words() {
  constexpr std::uint32_t kOsXsave = 1 << 27;  // Without it, reading XCR0 faults.
  const std::uint32_t basic = read_cpuid(1)[2];
  const auto leaf7 = read_cpuid(0)[0] >= 7 ? read_cpuid(7) : std::array<std::uint32_t, 4>{};
  return {basic, leaf7[1], leaf7[2], read_cpuid(0x80000001)[2], basic & kOsXsave ? read_xcr0() : 0};
}
#else
inline CpuWords read_cpu_words() { return {}; }
#endif

// Two extensions of AVX-512 that its build uses if they are there. CPUID is slow, so it is read
// once.
inline bool has_vnni() {
  static const bool is_there = read_cpu_words().leaf7_ecx >> 11 & 1;
  return is_there;
}

inline bool has_vector_popcount() {
  static const bool is_there = read_cpu_words().leaf7_ecx >> 14 & 1;
  return is_there;
}

}  // namespace mf
