#include "neighbors/table.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "base/simd.hpp"

namespace mf {
namespace {

// Decodes IEEE half precision without branches, so that a loop over it vectorises.
float from_half(std::int32_t bits) {
  const std::int32_t magnitude = bits & 0x7fff, exponent_bias = magnitude < 0x7c00 ? 112 : 224;
  const auto normal = std::bit_cast<float>((magnitude << 13) + (exponent_bias << 23));
  const float value = magnitude < 0x400 ? static_cast<float>(magnitude) * 0x1p-24f : normal;
  return bits & 0x8000 ? -value : value;
}

}  // namespace

void Table::widen_row(Index i, double* target) const {
  const auto copy = [&](const auto* source) { std::copy_n(source, columns, target); };
  switch (element) {
    case Element::float64:
    case Element::float32:
      return with_row(i, copy);
    case Element::float16:
      std::transform(row<std::uint16_t>(i), row<std::uint16_t>(i + 1), target, from_half);
      return;
    case Element::int8:
      return copy(row<std::int8_t>(i));
    case Element::uint8:
      return copy(row<std::uint8_t>(i));
    case Element::bits:
      throw std::logic_error("Packed bits have no real values.");
  }
}

void Table::prefetch_row(Index i) const {
  constexpr Index kElementBytes[] = {8, 4, 2, 1, 1, 8};
  constexpr Index kMaxBytes = 4096;  // the processor's own prefetcher follows longer rows
  const Index size = kElementBytes[static_cast<int>(element)];
  const Index n_bytes = std::min(length(i) * size, kMaxBytes);
  const char* first = static_cast<const char*>(values) + begin(i) * size;
  prefetch(first, n_bytes);
  prefetch(first + std::max<Index>(n_bytes - 1, 0));
  if (offsets) prefetch(entry_columns + begin(i));
}

}  // namespace mf
