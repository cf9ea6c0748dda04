#include "neighbors/quantize.hpp"

#include <mutex>

#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "neighbors/exact.hpp"

namespace mf {
namespace {

// The rows of a batch, before and after, stay in the cache while their errors are measured.
constexpr Index kBatchRows = 8, kChunkRows = 512;

double largest_size(const double* values, Index count) {
  Doubles lanes(0);
  Index j = 0;
  for (; j + kLanes<double> <= count; j += kLanes<double>) {
    lanes = xsimd::max(lanes, xsimd::abs(load(values + j)));
  }
  double largest = xsimd::reduce_max(lanes);
  for (; j < count; ++j) largest = std::max(largest, std::abs(values[j]));
  return largest;
}

void widen_range(const double* row_lows, const double* row_highs, Span<double> lows,
                 Span<double> highs) {
  for (std::size_t j = 0; j < lows.size(); ++j) lows[j] = std::min(lows[j], row_lows[j]);
  for (std::size_t j = 0; j < highs.size(); ++j) highs[j] = std::max(highs[j], row_highs[j]);
}

// Returns the step, or 0 if it would not be a normal float.
template <class Code>
float encode(const double* values, Index count, Code* codes) {
  const double least = largest_size(values, count) / std::numeric_limits<Code>::max();
  if (!(least > std::numeric_limits<float>::min() && least < std::numeric_limits<float>::max())) {
    std::fill_n(codes, count, 0);
    return 0;
  }
  const auto step = static_cast<float>(least);
  const double inverse = 1 / double{step};
  for (Index j = 0; j < count; ++j) {
    // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
    const float shifted = static_cast<float>(values[j] * inverse) + 0x1.8p23f;
    codes[j] = static_cast<Code>(std::bit_cast<int>(shifted) - 0x4b400000);
  }
  return step;
}

template <class Code>
void quantize_as(const Table& rows, const Metric& metric, const double* origins,
                 const double* units, const Quantized& result) {
  const Index width = rows.columns;
  std::vector<double> inverses(width);
  for (Index j = 0; j < width; ++j) inverses[j] = 1 / units[j];
  std::mutex mutex;
  parallel_for(rows.rows, kChunkRows, [&](Index begin, Index end) {
    Buffer<double> before(kBatchRows * width), after(kBatchRows * width);
    std::vector<double> lows(width, HUGE_VAL), highs(width, -HUGE_VAL);
    for (Index first = begin; first < end; first += kBatchRows) {
      const Index count = std::min(kBatchRows, end - first);
      Pair pairs[kBatchRows];
      for (std::int32_t i = 0; i < count; ++i) {
        double *row = &before[i * width], *image = &after[i * width];
        Code* codes = static_cast<Code*>(result.codes) + (first + i) * width;
        rows.widen_row(first + i, row);
        widen_range(row, row, lows, highs);
        for (Index j = 0; j < width; ++j) image[j] = (row[j] - origins[j]) * inverses[j];
        result.steps[first + i] = encode(image, width, codes);
        decode(codes, width, origins, units, result.steps[first + i], image);
        pairs[i] = {i, i};
      }
      const auto measured = [&](const Buffer<double>& values) {
        return MeasuredRows({values.data(), Element::float64, count, width}, metric);
      };
      exact_rdists(metric, measured(before), measured(after), {pairs, std::size_t(count)},
                   &result.errors[first]);
      for (Index i = first; i < first + count; ++i) {
        result.errors[i] = result.steps[i] > 0 ? metric.distance_of(result.errors[i]) : HUGE_VAL;
      }
    }
    const std::lock_guard lock(mutex);
    widen_range(lows.data(), highs.data(), result.lows, result.highs);
  });
}

}  // namespace

void quantize_rows(const Table& rows, const Metric& metric, ConstSpan<double> origins,
                   ConstSpan<double> units, const Quantized& result) {
  const auto quantize =
      result.element == Element::int8 ? quantize_as<std::int8_t> : quantize_as<std::int16_t>;
  quantize(rows, metric, origins.data(), units.data(), result);
}

}  // namespace mf
