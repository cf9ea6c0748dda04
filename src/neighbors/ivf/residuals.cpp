#include "neighbors/ivf/residuals.hpp"

#include "base/cpu.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

// The length of a code. No value overflows 16 bits, nor a dot product 32.
constexpr float kCodeLength = 30000;

// Adding 1.5 * 2^23 leaves the nearest integer in the low 16 bits. The high ones mean nothing.
Ints round_to_ints(Floats values) { return xsimd::bitwise_cast<std::int32_t>(values + 0x1.8p23f); }

// Adds to each lane the products of its two 16-bit halves. GCC copies every sum in and out of the
// intrinsic for the addition, and then runs out of registers.
constexpr auto add_pair_products = [](Ints sums, Ints a, Ints b) {
#if XSIMD_WITH_AVX512BW && MF_GNU_EXTENSIONS
  asm("vpaddd %1, %0, %0" : "+v"(sums.data) : "v"(_mm512_madd_epi16(a, b)));
  return sums;
#elif XSIMD_WITH_AVX512BW
  return sums + Ints(_mm512_madd_epi16(a, b));
#elif XSIMD_WITH_AVX2
  return sums + Ints(_mm256_madd_epi16(a, b));
#elif XSIMD_WITH_SSE2
  return sums + Ints(_mm_madd_epi16(a, b));
#elif XSIMD_WITH_NEON64
  const int16x8_t x = vreinterpretq_s16_s32(a), y = vreinterpretq_s16_s32(b);
  return sums + Ints(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y)));
#else
  return sums + ((a << 16) >> 16) * ((b << 16) >> 16) + (a >> 16) * (b >> 16);
#endif
};

// Calls body with the quickest form of that step. Most processors with AVX-512 have it as one
// instruction, which gives the same integers and so needs no build of its own.
template <class Body>
void with_pair_step(Body body) {
#if XSIMD_WITH_AVX512BW
  if (has_vnni()) {
    return body([](Ints sums, Ints a, Ints b) {
#if MF_GNU_EXTENSIONS
      asm("vpdpwssd %2, %1, %0" : "+v"(sums.data) : "v"(a.data), "v"(b.data));
#else
      sums = _mm512_dpwssd_epi32(sums, a, b);
#endif
      return sums;
    });
  }
#endif
  body(add_pair_products);
}

}  // namespace

void Residuals::score(const std::int32_t* codes, const float* query_steps, Index begin, Index end,
                      Matrix<float> scores) const {
  const float *row_steps = steps_.data(), *row_halves = half_squares_.data();

  const auto emit = [=](Index query, Index slot, Ints dots) {
    const Floats products = xsimd::to_float(dots) * load(row_steps + slot);
    store(&scores(query, slot - begin),
          xsimd::fnma(products, Floats(query_steps[query]), load(row_halves + slot)));
  };
  with_pair_step([&](auto step) {
    sweep(panels_, begin, end, codes, code_length(), scores.rows, step, emit);
  });
}

Residuals::Residuals(const ReducedRows& reduced, const IvfLists& lists)
    : first_slots_(lists.size() + 1) {
  for (Index list = 0; list < lists.size(); ++list) {
    const Index n_slots = round_up(std::ssize(lists.members(list)), kPanelWidth<std::int32_t>);
    first_slots_[list + 1] = first_slots_[list] + n_slots;
  }
  const Index n_slots = first_slots_.back();
  panels_ = Panels<std::int32_t>(n_slots, reduced.width() / 2);
  ids_.resize(n_slots);
  steps_.resize(n_slots);
  half_squares_.resize(n_slots);
  // Rounding moves each code by at most half the root of its width, so a dot product is off by
  // that share of |a||b| twice over, and 2|a||b| is at most the sum of the squares.
  const float code_error = std::sqrt(static_cast<float>(reduced.width())) / kCodeLength;
  shrink_ = 1 - 1.1f * code_error - 4 * lists.square_error();
  parallel_for(lists.size(), 1, [&](Index list, Index) { encode_list(reduced, lists, list); });
}

void Residuals::encode_list(const ReducedRows& reduced, const IvfLists& lists, Index list) {
  Buffer<std::int32_t> code(code_length());
  Buffer<float> vector(reduced.width() + kLanes<float>, 0.0f);
  Index slot = first_slot(list);
  for (const std::int32_t id : lists.members(list)) {
    const float square = lists.residual_square(id);
    reduced.read(id, vector.data());
    ids_[slot] = id;
    steps_[slot] = encode(vector.data(), lists.centroid(list), square, code.data());
    half_squares_[slot] = shrink_ * square / 2;
    panels_.set_row(slot++, code.data());
  }
  for (; slot < first_slot(list + 1); ++slot) {
    ids_[slot] = 0;
    steps_[slot] = 0;
    half_squares_[slot] = std::numeric_limits<float>::quiet_NaN();
    panels_.set_row(slot, code.data());
  }
}

float Residuals::encode(const float* vector, const float* centroid, float square,
                        std::int32_t* code) const {
  const float step = (std::sqrt(square) + kTinyLength) * (1 / kCodeLength), inverse = 1 / step;

  const Index half = panels_.depth();
  for (Index j = 0; j < half; j += kLanes<float>) {
    const Floats low = (load(vector + j) - load(centroid + j)) * inverse;
    const Floats high = (load(vector + half + j) - load(centroid + half + j)) * inverse;
    store(code + j, (round_to_ints(low) & Ints(0xffff)) | (round_to_ints(high) << 16));
  }
  return step;
}

}  // namespace mf
