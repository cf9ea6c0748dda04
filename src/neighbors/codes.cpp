#include "neighbors/codes.hpp"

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
#if XSIMD_WITH_AVX512BW && defined(__GNUC__)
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
#if XSIMD_WITH_AVX512BW && defined(__GNUC__)
  if (xsimd::available_architectures().avx512vnni_bw) {
    return body([](Ints sums, Ints a, Ints b) {
      asm("vpdpwssd %2, %1, %0" : "+v"(sums.data) : "v"(a.data), "v"(b.data));
      return sums;
    });
  }
#endif
  body(add_pair_products);
}

}  // namespace

void CodedRows::score(const std::int32_t* codes, const float* query_steps, Index begin, Index end,
                      Matrix<float> scores) const {
  const float *row_steps = steps.data(), *row_halves = half_squares.data();

  const auto emit = [=](Index query, Index slot, Ints dots) {
    const Floats products = xsimd::to_float(dots) * load(row_steps + slot);
    store(&scores(query, slot - begin),
          xsimd::fnma(products, Floats(query_steps[query]), load(row_halves + slot)));
  };
  with_pair_step(
      [&](auto step) { sweep(panels, begin, end, codes, code_length(), scores.rows, step, emit); });
}

Codes::Codes(const Sketches& sketches, const Cells& cells) : first_slots_(cells.size() + 1) {
  for (Index cell = 0; cell < cells.size(); ++cell) {
    const Index n_slots = round_up(std::ssize(cells.members(cell)), kPanelWidth<std::int32_t>);
    first_slots_[cell + 1] = first_slots_[cell] + n_slots;
  }
  rows_ = CodedRows(first_slots_.back(), sketches.width / 2);
  // Rounding moves each code by at most half the root of its width, so a dot product is off by
  // that share of |a||b| twice over, and 2|a||b| is at most the sum of the squares.
  const float code_error = std::sqrt(static_cast<float>(sketches.width)) / kCodeLength;
  shrink_ = 1 - 1.1f * code_error - 4 * cells.square_error();
  parallel_for(cells.size(), 1, [&](Index cell, Index) { encode_cell(sketches, cells, cell); });
}

void Codes::encode_cell(const Sketches& sketches, const Cells& cells, Index cell) {
  Buffer<std::int32_t> code(rows_.code_length());
  Index slot = first_slot(cell);
  for (const std::int32_t id : cells.members(cell)) {
    const float square = cells.home_square(id);
    rows_.ids[slot] = id;
    rows_.steps[slot] = encode(sketches.row(id), cells.centre(cell), square, code.data());
    rows_.half_squares[slot] = shrink_ * square / 2;
    rows_.panels.set_row(slot++, code.data());
  }
  for (; slot < first_slot(cell + 1); ++slot) {
    rows_.ids[slot] = 0;
    rows_.steps[slot] = 0;
    rows_.half_squares[slot] = std::numeric_limits<float>::quiet_NaN();
    rows_.panels.set_row(slot, code.data());
  }
}

float Codes::encode(const float* sketch, const float* centre, float square,
                    std::int32_t* code) const {
  const float step = (std::sqrt(square) + kTinyLength) * (1 / kCodeLength), inverse = 1 / step;

  const Index half = rows_.panels.depth();
  for (Index j = 0; j < half; j += kLanes<float>) {
    const Floats low = (load(sketch + j) - load(centre + j)) * inverse;
    const Floats high = (load(sketch + half + j) - load(centre + half + j)) * inverse;
    store(code + j, (round_to_ints(low) & Ints(0xffff)) | (round_to_ints(high) << 16));
  }
  return step;
}

}  // namespace mf
