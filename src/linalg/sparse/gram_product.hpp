// The product of a sparse matrix's Gram matrix with a vector, without forming it.
#pragma once

#include "base/array.hpp"

namespace mf {

// product = S'(S vector), in one pass over the rows of S.
void gram_product(SparseRows<double> rows, ConstSpan<double> vector, Span<double> product);

}  // namespace mf
