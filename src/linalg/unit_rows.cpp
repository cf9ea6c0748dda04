#include "linalg/unit_rows.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "linalg/length.hpp"

namespace mf {
namespace {

// Outside this and its inverse, the squares of a row's larger values may have left the range.
constexpr double kLongest = 1e100;

void divide(Span<double> row, double divisor) {
  for (double& value : row) value /= divisor;
}

void normalize(Span<double> row) {
  double length = length_of(row);
  if (!(length > 1 / kLongest && length < kLongest)) {
    double largest = 0;
    for (double value : row) largest = std::max(largest, std::abs(value));
    if (largest == 0) return;
    divide(row, std::ldexp(1.0, std::ilogb(largest)));
    length = length_of(row);
  }
  divide(row, length);
}

}  // namespace

template <class T>
void scale_to_unit_length(ConstSpan<T> values, ConstSpan<std::int64_t> offsets,
                          Span<double> result) {
  const Index n_rows = std::ssize(offsets) - 1;
  const Index chunk_size = chunk_size_for(2 * std::ssize(values) / std::max<Index>(n_rows, 1));
  parallel_for(n_rows, chunk_size, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Span<double> row = result.subspan(offsets[i], offsets[i + 1] - offsets[i]);
      std::copy_n(values.begin() + offsets[i], row.size(), row.begin());
      normalize(row);
    }
  });
}

template void scale_to_unit_length(ConstSpan<float>, ConstSpan<std::int64_t>, Span<double>);
template void scale_to_unit_length(ConstSpan<double>, ConstSpan<std::int64_t>, Span<double>);

}  // namespace mf
