#include "neighbors/table.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "base/parallel.hpp"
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

void widen_halves(const std::uint16_t* halves, Index count, double* target) {
  Index j = 0;
#if XSIMD_WITH_AVX2
  for (; j + 4 <= count; j += 4) {
    const __m128i four = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(halves + j));
    _mm256_storeu_pd(target + j, _mm256_cvtps_pd(_mm_cvtph_ps(four)));
  }
#endif
  std::transform(halves + j, halves + count, target + j, from_half);
}

template <class Code>
void decode_row(const Table& table, Index i, double* target) {
  const auto [origins, units, steps, exact_rows, exact] = table.quantization;
  const Index stored = table.stored_row(i);
  if (steps[stored] != 0) {
    return decode(table.row<Code>(i), table.columns, origins, units, steps[stored], target);
  }
  const Index place = std::lower_bound(exact_rows, exact_rows + exact->rows, stored) - exact_rows;
  exact->widen_row(place, target);
}

}  // namespace

void Table::widen_row(Index i, double* target) const {
  const auto copy = [&](const auto* source) { std::copy_n(source, columns, target); };
  switch (element) {
    case Element::float64:
    case Element::float32:
      return with_row(i, copy);
    case Element::float16:
      return widen_halves(row<std::uint16_t>(i), columns, target);
    case Element::int16:
      return decode_row<std::int16_t>(*this, i, target);
    case Element::int8:
      if (quantization.steps) return decode_row<std::int8_t>(*this, i, target);
      return copy(row<std::int8_t>(i));
    case Element::uint8:
      return copy(row<std::uint8_t>(i));
    case Element::bits:
      throw std::logic_error("Packed bits have no real values.");
  }
}

void Table::prefetch_row(Index i) const {
  constexpr Index kElementBytes[] = {8, 4, 2, 1, 1, 8, 2};
  constexpr Index kMaxBytes = 4096;  // the processor's own prefetcher follows longer rows
  const Index size = kElementBytes[static_cast<int>(element)];
  const Index n_bytes = std::min(length(i) * size, kMaxBytes);
  const char* first = static_cast<const char*>(values) + begin(i) * size;
  prefetch(first, n_bytes);
  prefetch(first + std::max<Index>(n_bytes - 1, 0));
  if (offsets) prefetch(entry_columns + begin(i));
  if (quantization.steps) prefetch(quantization.steps + stored_row(i));
}

void widen_rows(const Table& table, Matrix<double> target) {
  parallel_for(table.rows, chunk_size_for(table.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) table.widen_row(i, target.row(i));
  });
}

}  // namespace mf
