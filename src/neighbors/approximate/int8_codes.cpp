// Scalar quantisation to 8 bits, with a step for each row.
//
// A code's squared length fits in 15 bits, and so does every dot product of two codes. Sums can
// therefore stay in 16-bit lanes and wrap, which gives 64 multiplications a cycle with AVX2.
// x86 multiplies unsigned bytes by signed ones, so a block holds its codes plus an offset, and
// each dot product is corrected by the offset times the sum of the query's code.
#include "base/cpu.hpp"
#include "neighbors/approximate/dense_codes.hpp"

namespace mf {
namespace {

using Shorts = Lanes<std::int16_t>;

constexpr int kMaxSquare = 32767;
// Two products of a value and an offset value must not saturate 16 bits.
constexpr int kMaxValue = 90;

// The scalars that follow a code.
enum Scalar { kStep, kSquare, kCorrection, kScalars };

// Adds the products of the query's signed bytes and the rows' unsigned ones, in 16-bit lanes.
constexpr auto add_byte_products = [](Floats sums, Floats query, Floats rows) {
  const Shorts a = xsimd::bitwise_cast<std::int16_t>(rows);
  const Shorts b = xsimd::bitwise_cast<std::int16_t>(query);
#if XSIMD_WITH_AVX512BW
  const Shorts products = _mm512_maddubs_epi16(a, b);
#elif XSIMD_WITH_AVX2
  const Shorts products = _mm256_maddubs_epi16(a, b);
#else
  const Shorts low_byte(0xff);
  const Shorts products = (a & low_byte) * ((b << 8) >> 8) + ((a >> 8) & low_byte) * (b >> 8);
#endif
#if XSIMD_WITH_AVX2 && MF_GNU_EXTENSIONS
  // GCC would copy each sum in and out of the intrinsic, and run out of registers.
  asm("vpaddw %1, %0, %0" : "+v"(sums.data) : "v"(products.data));
  return sums;
#else
  return xsimd::bitwise_cast<float>(xsimd::bitwise_cast<std::int16_t>(sums) + products);
#endif
};

class Int8Codes final : public DenseCodes {
 public:
  Int8Codes(Index size, Index width)
      : DenseCodes(size, divide_up(width, 4), kScalars), width_(width) {}

  Int8Codes(const MeasuredRows& rows, const Metric& metric, const Reducer& reducer)
      : Int8Codes(rows.table.rows, reducer.width()) {
    for_each_reduced(rows, reducer, [&](Index i, const float* vector) {
      encode(vector, row(i));
      row(i)[depth() + kSquare] += offset_of(rows, metric, i);
    });
  }

  // Rounding two rows adds a sixth of a squared step in each column. The more columns, the less
  // that sum varies. At this margin above it, an estimate is good to about a seventh.
  float resolution(Index i) const override {
    const auto width = static_cast<float>(width_);
    const float step = row(i)[depth() + kStep], margin = 3 + 160 / width;
    return margin * step * step * width / 6;
  }

 private:
  void encode(const float* vector, float* target) const {
    const Index width = width_;
    Floats squares(0), largest(0);
    Index j = 0;
    for (; j + kLanes<float> <= width; j += kLanes<float>) {
      squares = xsimd::fma(load(vector + j), load(vector + j), squares);
      largest = xsimd::max(largest, xsimd::abs(load(vector + j)));
    }
    float square = xsimd::reduce_add(squares), peak = xsimd::reduce_max(largest);
    for (; j < width; ++j) {
      square += vector[j] * vector[j];
      peak = std::max(peak, std::abs(vector[j]));
    }

    auto* code = reinterpret_cast<std::int8_t*>(target);
    target[depth() - 1] = 0;
    // Rounding may lengthen a code, which is then made again with a larger step.
    float step =
        std::max({std::sqrt(square / (0.98f * kMaxSquare)), peak / kMaxValue, kTinyLength});
    for (;; step *= 1.02f) {
      const float inverse = 1 / step;
      int sum = 0, code_square = 0;
      for (j = 0; j < width; ++j) {
        // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
        const int value = std::bit_cast<int>(vector[j] * inverse + 0x1.8p23f) - 0x4b400000;
        code[j] = static_cast<std::int8_t>(value);
        sum += value;
        code_square += value * value;
      }
      if (code_square > kMaxSquare) continue;
      target[depth() + kStep] = step;
      target[depth() + kSquare] = step * step * static_cast<float>(code_square);
      target[depth() + kCorrection] = std::bit_cast<float>((sum * kMaxValue) & 0xffff);
      return;
    }
  }

  std::unique_ptr<DenseCodes> blank(Index size) const override {
    return std::make_unique<Int8Codes>(size, width_);
  }

  // The mean, with long rows shortened so that an outlier does not carry it off.
  void write_centroid(Ids members, float variance_share, float* target) const override {
    constexpr float kMaxStepRatio = 4;
    const Index width = width_;
    std::vector<float> mean(width), steps;
    for (const std::int32_t i : members) steps.push_back(row(i)[depth() + kStep]);
    std::nth_element(steps.begin(), steps.begin() + steps.size() / 2, steps.end());
    const float max_step = kMaxStepRatio * steps[steps.size() / 2];
    const float share = 1 / static_cast<float>(members.size());
    float mean_square = 0;
    for (const std::int32_t i : members) {
      const auto* code = reinterpret_cast<const std::int8_t*>(row(i));
      const float step = row(i)[depth() + kStep], shrink = std::min(max_step / step, 1.0f);
      const float weight = share * shrink * step;
      for (Index j = 0; j < width; ++j) mean[j] += weight * code[j];
      mean_square += share * shrink * shrink * row(i)[depth() + kSquare];
    }
    encode(mean.data(), target);
    target[depth() + kSquare] +=
        variance_share * std::max(mean_square - target[depth() + kSquare], 0.0f);
  }

  void prepare(float* column) const override {
    for (Index j = 0, count = depth(); j < count; ++j, column += kPanelWidth<float>) {
      const auto bytes = xsimd::bitwise_cast<std::uint8_t>(load(column));
      store(column, xsimd::bitwise_cast<float>(bytes + Lanes<std::uint8_t>(kMaxValue)));
    }
  }

  // `to_high_half` leaves each lane's sum, modulo 2^16, in the upper half of the lane.
  template <class Step, class ToHighHalf>
  static void compare(const Comparison& comparison, Step step, ToHighHalf to_high_half) {
    comparison.fold(step, [=](Floats sums, const float* query, const float* rows, const float*) {
      const Ints correction = xsimd::bitwise_cast<std::int32_t>(Floats(query[kCorrection])) << 16;
      const Ints dots = to_high_half(xsimd::bitwise_cast<std::int32_t>(sums)) - correction;
      const Floats steps = load(rows + kStep * kPanelWidth<float>) * query[kStep];
      const Floats squares = load(rows + kSquare * kPanelWidth<float>) + query[kSquare];
      return xsimd::fnma(xsimd::to_float(dots >> 15), steps, squares);
    });
  }

  void compare(const Comparison& comparison) const override {
#if XSIMD_WITH_AVX512BW
    // VNNI has the whole step as one instruction, which gives the same integers.
    if (has_vnni()) {
      const auto add_dots = [](Floats sums, Floats query, Floats rows) {
#if MF_GNU_EXTENSIONS
        asm("vpdpbusd %2, %1, %0" : "+v"(sums.data) : "v"(rows.data), "v"(query.data));
#else
        sums = _mm512_castsi512_ps(_mm512_dpbusd_epi32(
            _mm512_castps_si512(sums), _mm512_castps_si512(rows), _mm512_castps_si512(query)));
#endif
        return sums;
      };
      return compare(comparison, add_dots, [](Ints sums) { return sums << 16; });
    }
#endif
    compare(comparison, add_byte_products,
            [](Ints sums) { return (sums + (sums << 16)) & Ints(~0xffff); });
  }

  Index width_;
};

}  // namespace

std::unique_ptr<Codes> make_int8_codes(const MeasuredRows& rows, const Metric& metric,
                                       const Reducer& reducer) {
  return std::make_unique<Int8Codes>(rows, metric, reducer);
}

}  // namespace mf
