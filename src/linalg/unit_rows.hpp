// Scales dense or sparse rows to unit length, in double precision.
#pragma once

#include "base/array.hpp"

namespace mf {

// Row i owns the values from offsets[i] up to offsets[i + 1]. A row of zeros stays zero.
template <class T>
void scale_to_unit_length(ConstSpan<T> values, ConstSpan<std::int64_t> offsets,
                          Span<double> result);

}  // namespace mf
