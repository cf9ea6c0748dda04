// Scalar quantisation of dense rows, for a model to keep in their place. See `Quantization`.
#pragma once

#include "neighbors/metric.hpp"
#include "neighbors/table.hpp"

namespace mf {

// What `quantize_rows` writes.
struct Quantized {
  void* codes = nullptr;
  Element element = Element::int8;  // or int16
  Span<float> steps;
  // The distance from each row to what its code stands for. It is infinite if there is no code.
  Span<double> errors;
  // The range of each column, which is widened from what it is on entry.
  Span<double> lows, highs;
};

// Each row gets the least step at which its codes fit their type.
void quantize_rows(const Table& rows, const Metric& metric, ConstSpan<double> origins,
                   ConstSpan<double> units, const Quantized& result);

}  // namespace mf
