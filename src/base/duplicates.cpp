#include "base/duplicates.hpp"

#include <bit>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace mf {
namespace {

// A sum of terms that are mixed one by one, so that the loop vectorises.
template <class T>
std::uint64_t hash_values(const T* values, Index count) {
  std::uint64_t hash = 0;
  for (Index j = 0; j < count; ++j) {
    const double unsigned_zero = static_cast<double>(values[j]) + 0.0;
    hash += scramble(std::bit_cast<std::uint64_t>(unsigned_zero) + static_cast<std::uint64_t>(j));
  }
  return hash;
}

// Hashes the rows in parallel, then enters them in order into an open-addressing table.
template <class Hash, class Equal>
void find_first_duplicates(Index row_cost, Hash hash, Equal equal, Span<std::int32_t> first) {
  const Index n = std::ssize(first);
  Buffer<std::uint64_t> hashes(n);
  parallel_for(n, chunk_size_for(row_cost), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) hashes[i] = hash(i);
  });

  constexpr std::int32_t kEmpty = -1;
  Buffer<std::int32_t> table(std::bit_ceil(static_cast<std::uint64_t>(2 * n + 1)), kEmpty);
  const std::uint64_t mask = table.size() - 1;
  for (Index i = 0; i < n; ++i) {
    std::uint64_t slot = hashes[i] & mask;
    while (table[slot] != kEmpty && !(hashes[table[slot]] == hashes[i] && equal(table[slot], i))) {
      slot = (slot + 1) & mask;
    }
    if (table[slot] == kEmpty) table[slot] = static_cast<std::int32_t>(i);
    first[i] = table[slot];
  }
}

}  // namespace

template <class T>
void first_duplicates(ConstMatrix<T> rows, Span<std::int32_t> first) {
  find_first_duplicates(
      rows.columns, [&](Index i) { return hash_values(rows.row(i), rows.columns); },
      [&](Index a, Index b) { return std::equal(rows.row(a), rows.row(a + 1), rows.row(b)); },
      first);
}

template <class T>
void first_duplicates(SparseRows<T> rows, Span<std::int32_t> first) {
  const auto part = [&](auto entries, Index i) {
    return entries.subspan(rows.begin(i), rows.end(i) - rows.begin(i));
  };
  const auto hash = [&](Index i) {
    const auto columns = part(rows.columns, i);
    return scramble(hash_values(columns.data(), std::ssize(columns))) +
           hash_values(part(rows.values, i).data(), std::ssize(columns));
  };
  const auto equal = [&](Index a, Index b) {
    return std::ranges::equal(part(rows.columns, a), part(rows.columns, b)) &&
           std::ranges::equal(part(rows.values, a), part(rows.values, b));
  };
  find_first_duplicates(std::ssize(rows.values) / std::max<Index>(rows.rows(), 1), hash, equal,
                        first);
}

template void first_duplicates(ConstMatrix<float>, Span<std::int32_t>);
template void first_duplicates(ConstMatrix<double>, Span<std::int32_t>);
template void first_duplicates(SparseRows<float>, Span<std::int32_t>);
template void first_duplicates(SparseRows<double>, Span<std::int32_t>);

}  // namespace mf
