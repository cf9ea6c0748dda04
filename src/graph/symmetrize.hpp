#pragma once

#include "base/array.hpp"

namespace mf {

// What an edge weighs, given its weights a and b in the two directions. An absent one is 0.
struct EdgeRule {
  bool takes_larger;  // max(a, b) if set, and otherwise sum * (a + b) + product * a * b
  double sum;
  double product;
};

// Joins each edge of a neighbour graph with its reverse, into sparse rows with sorted columns.
// `columns` and `values` need room for twice the edges; offsets.back() says how many are used.
template <class T>
void symmetrize(ConstMatrix<std::int32_t> neighbors, ConstMatrix<T> weights, EdgeRule rule,
                Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<T> values);

}  // namespace mf
