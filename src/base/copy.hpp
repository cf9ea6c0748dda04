// A copy on all threads, which share its page faults too.
#pragma once

#include <cstring>

#include "base/parallel.hpp"

namespace mf {

inline void copy_bytes(ConstSpan<std::uint8_t> source, Span<std::uint8_t> target) {
  const Index size = std::ssize(source);
  // Two threads that fault in one huge page wait for each other, so large copies get long chunks.
  parallel_for(size, std::clamp<Index>(size / 8, 1 << 17, 1 << 23), [&](Index begin, Index end) {
    std::memcpy(&target[begin], &source[begin], end - begin);
  });
}

}  // namespace mf
