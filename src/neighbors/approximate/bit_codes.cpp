// Packed bits. Every boolean metric follows from the popcounts of two rows and of their AND.
#include <cstring>

#include "base/cpu.hpp"
#include "neighbors/approximate/dense_codes.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

using Words = Lanes<std::uint32_t>;
using Bytes = Lanes<std::uint8_t>;

Words words_of(Floats values) { return xsimd::bitwise_cast<std::uint32_t>(values); }

// The popcount of a AND b, in each byte.
Bytes count_shared(Words a, Words b) {
  const Words nibbles(0x0f0f0f0f);
#if XSIMD_WITH_AVX2
  // Mula's table lookup. The shifts and masks are shared by a whole tile.
  const __m128i table = _mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
#if XSIMD_WITH_AVX512BW
  const auto count = [&](Words x) {
    return Bytes(_mm512_shuffle_epi8(_mm512_broadcast_i32x4(table), x));
  };
#else
  const auto count = [&](Words x) {
    return Bytes(_mm256_shuffle_epi8(_mm256_broadcastsi128_si256(table), x));
  };
#endif
  return count((a & nibbles) & b) + count(((a >> 4) & nibbles) & (b >> 4));
#elif XSIMD_WITH_NEON
  return vcntq_u8(xsimd::bitwise_cast<std::uint8_t>(a & b));
#else
  Words x = a & b;
  x -= (x >> 1) & Words(0x55555555);
  x = (x & Words(0x33333333)) + ((x >> 2) & Words(0x33333333));
  return xsimd::bitwise_cast<std::uint8_t>((x + (x >> 4)) & nibbles);
#endif
}

// Adds that to the two 16-bit halves of each lane.
constexpr auto add_shared = [](Floats sums, Floats a, Floats b) {
  const Bytes counts = count_shared(words_of(a), words_of(b));
#if XSIMD_WITH_AVX512BW
  const Words pairs = _mm512_maddubs_epi16(counts, Bytes(1));
#elif XSIMD_WITH_AVX2
  const Words pairs = _mm256_maddubs_epi16(counts, Bytes(1));
#else
  const Words words = xsimd::bitwise_cast<std::uint32_t>(counts);
  const Words pairs = (words + (words >> 8)) & Words(0x00ff00ff);
#endif
  return xsimd::bitwise_cast<float>(words_of(sums) + pairs);
};

// A row has fewer than 2^16 bits, so no count overflows.
class BitCodes final : public DenseCodes {
 public:
  BitCodes(Index size, Index n_words, const Metric& metric)
      : DenseCodes(size, n_words, 1), metric_(metric) {}

  BitCodes(const MeasuredRows& rows, const Metric& metric)
      : BitCodes(rows.table.rows, 2 * rows.table.columns, metric) {
    parallel_for(size(), chunk_size_for(depth()), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        std::memcpy(row(i), rows.table.row<std::uint64_t>(i), depth() * sizeof(float));
        row(i)[depth()] = static_cast<float>(rows.norms[i]);
      }
    });
  }

 private:
  std::unique_ptr<DenseCodes> blank(Index size) const override {
    return std::make_unique<BitCodes>(size, depth(), metric_);
  }

  // The most frequent bits, as many as a member has on average.
  void write_centroid(Ids members, float, float* target) const override {
    std::vector<std::int32_t> counts(32 * depth());
    Index n_ones = 0;
    for (const std::int32_t i : members) {
      for (Index j = 0; j < depth(); ++j) {
        for (auto bits = std::bit_cast<std::uint32_t>(row(i)[j]); bits != 0; bits &= bits - 1) {
          ++counts[32 * j + std::countr_zero(bits)];
          ++n_ones;
        }
      }
    }
    n_ones /= std::ssize(members);
    std::vector<std::pair<std::int32_t, std::int32_t>> ranked;
    for (std::int32_t bit = 0; bit < std::ssize(counts); ++bit) {
      if (counts[bit] > 0) ranked.emplace_back(-counts[bit], bit);
    }
    std::nth_element(ranked.begin(), ranked.begin() + n_ones, ranked.end());
    std::vector<std::uint32_t> words(depth());
    for (const auto& [count, bit] : std::span(ranked).first(n_ones)) {
      words[bit / 32] |= 1u << bit % 32;
    }
    std::memcpy(target, words.data(), depth() * sizeof(float));
    target[depth()] = static_cast<float>(n_ones);
  }

  template <class Step>
  void compare(const Comparison& comparison, Step step) const {
    const Norm norm = metric_.norm;
    const auto n_features = static_cast<float>(metric_.n_features);
    comparison.fold(step, [=](Floats sums, const float* query, const float* rows, const float*) {
      const Ints halves = xsimd::bitwise_cast<std::int32_t>(sums);
      const Floats n_shared = xsimd::to_float((halves & Ints(0xffff)) + (halves >> 16));
      return boolean_distance<Floats>(norm, n_features, *query, load(rows), n_shared);
    });
  }

  void compare(const Comparison& comparison) const override {
#if XSIMD_WITH_AVX512BW
    if (has_vector_popcount()) {
      return compare(comparison, [](Floats sums, Floats a, Floats b) {
        Floats shared = a & b;
#if MF_GNU_EXTENSIONS
        asm("vpopcntd %1, %1; vpaddd %1, %0, %0" : "+v"(sums.data), "+v"(shared.data));
#else
        sums = xsimd::bitwise_cast<float>(words_of(sums) + Words(_mm512_popcnt_epi32(words_of(shared))));
#endif
        return sums;
      });
    }
#endif
    compare(comparison, add_shared);
  }

  Metric metric_;
};

}  // namespace

std::unique_ptr<Codes> make_bit_codes(const MeasuredRows& rows, const Metric& metric) {
  return std::make_unique<BitCodes>(rows, metric);
}

}  // namespace mf
