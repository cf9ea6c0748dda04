// The product of a sparse matrix's Gram matrix with a vector, without forming it.
#pragma once

#include "base/array.hpp"

namespace mf {

// product = S'(S vector), in one pass over the rows of S.
void gram_product(SparseRows<double> rows, ConstSpan<double> vector, Span<double> product);

// Copies the entries into the transpose. Those of column j go to the positions from cursors[j] on.
void transpose_entries(SparseRows<double> rows, Span<std::int64_t> cursors,
                       Span<std::int32_t> columns, Span<double> values);

}  // namespace mf
