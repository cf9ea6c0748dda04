// Rows are entered in order into open-addressing tables, one for each range of hashes, so the
// result does not depend on the number of threads. Near duplicates are hashed by their cell in a
// randomly shifted grid that is much coarser than the tolerance.
#include "base/duplicates.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "base/buffer.hpp"
#include "base/counting_sort.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace mf {
namespace {

struct Options {
  // A cell's side in tolerances. A group of near duplicates then seldom lies across a boundary.
  double cell_side = 87;
  // A second grid joins the parts of a group that the first one has cut.
  int n_grids = 2;
  // The tolerance is at most this share of the rows' range, which matters under a large offset.
  double max_share_of_range = 1e-3;
  // A row is compared with this many others in its cell, which keeps the time linear.
  int max_comparisons = 8;
};
constexpr Options kOptions;

constexpr std::uint64_t kColumnStep = 0x9e3779b97f4a7c15;

template <class T>
double value_of(T stored) {
  if constexpr (std::is_same_v<T, std::uint16_t>) {
    const std::uint32_t bits = stored;
    return std::bit_cast<float>((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * 0x1p112;
  } else {
    return stored;
  }
}

// A row's hash is the sum of these, so the loop vectorises and zeros need not be stored.
std::uint64_t hash_entry(double value, std::uint64_t column_key) {
  const std::uint64_t bits = value == value ? std::bit_cast<std::uint64_t>(value) : 1;
  return value == 0 ? 0 : scramble(bits + column_key);
}

template <class T>
std::uint64_t hash_row(const T* values, Index count, std::uint64_t step) {
  std::uint64_t hash = 0, word;
  Index j = 0;
  if constexpr (sizeof(T) == 1) {  // Bytes are often mostly zero, and are skipped eight at a time.
    for (; j + 8 <= count; j += 8) {
      std::memcpy(&word, values + j, 8);
      if (word == 0) continue;
      for (Index b = j; b < j + 8; ++b) hash += hash_entry(values[b], b * step);
    }
  }
  for (; j < count; ++j) hash += hash_entry(value_of(values[j]), j * step);
  return hash;
}

// Sets first[i], where it is i, to an earlier such row with its hash for which matches() holds.
// Returns how many rows found one.
template <class Matches>
Index link_to_first(ConstSpan<std::uint64_t> hashes, Matches matches, Span<std::int32_t> first) {
  constexpr Index kRowsPerTable = 1 << 13, kMostTables = 1 << 10, kRowsPerPoll = 1 << 16;
  constexpr std::int32_t kEmpty = -1;
  struct Entry {
    std::uint64_t hash;
    std::int32_t row;
  };
  const Index n = std::ssize(first),
              n_tables = std::clamp<Index>(n / kRowsPerTable, 1, kMostTables);
  Buffer<Entry> entries(n);
  const auto starts = counting_sort(
      n, n_tables, [&](Index i) { return Index(hashes[i] >> 48) * n_tables >> 16; },
      [&](Index i, Index at) { entries[at] = {hashes[i], std::int32_t(i)}; });
  return parallel_sum(n_tables, 1, [&](Index part, Index) {
    const Index n_own = starts[part + 1] - starts[part];
    const Entry* const own = entries.data() + starts[part];
    Buffer<std::int32_t> table(std::bit_ceil<std::uint64_t>(4 * n_own + 1), kEmpty);
    const std::uint64_t mask = table.size() - 1;
    Index n_linked = 0;
    for (std::int32_t next = 0; next < n_own; ++next) {
      if ((next + 1) % kRowsPerPoll == 0) poll_interrupt();
      const auto [hash, i] = own[next];
      if (first[i] != i) continue;
      int n_compared = 0;
      for (auto slot = hash & mask; n_compared < kOptions.max_comparisons;
           slot = (slot + 1) & mask) {
        if (table[slot] == kEmpty) {
          table[slot] = next;
          break;
        }
        const auto [other_hash, other] = own[table[slot]];
        if (other_hash != hash) continue;
        ++n_compared;
        if (matches(other, i)) {
          first[i] = other;
          ++n_linked;
          break;
        }
      }
    }
    return n_linked;
  });
}

template <class T>
double widest_range(ConstMatrix<T> rows) {
  std::vector<double> ranges(rows.columns);
  parallel_for(rows.columns, chunk_size_for(rows.rows), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      double low = HUGE_VAL, high = -HUGE_VAL;
      for (Index i = 0; i < rows.rows; ++i) {
        low = std::min<double>(low, rows(i, j));
        high = std::max<double>(high, rows(i, j));
      }
      ranges[j] = high - low;
    }
  });
  return std::ranges::max(ranges);
}

}  // namespace

template <class T>
void hash_rows(ConstMatrix<T> rows, bool by_column, Span<std::uint64_t> hashes) {
  parallel_for(rows.rows, chunk_size_for(rows.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      hashes[i] = hash_row(rows.row(i), rows.columns, by_column ? kColumnStep : 0);
    }
  });
}

template <class T>
void hash_sparse_rows(ConstSpan<std::int64_t> offsets, ConstSpan<std::int64_t> columns,
                      ConstSpan<T> values, Span<std::uint64_t> hashes) {
  const Index n = std::ssize(hashes);
  parallel_for(n, chunk_size_for(std::ssize(values) / (n + 1) + 1), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      std::uint64_t hash = 0;
      for (Index e = offsets[i]; e < offsets[i + 1]; ++e) {
        hash += hash_entry(values[e], columns[e] * kColumnStep);
      }
      hashes[i] = hash;
    }
  });
}

void first_equal_hashes(ConstSpan<std::uint64_t> hashes, Span<std::int32_t> first) {
  std::iota(first.begin(), first.end(), 0);
  link_to_first(hashes, [](Index, Index) { return true; }, first);
}

template <class T>
void first_near_duplicates(ConstMatrix<T> rows, double tolerance, bool is_angular,
                           Span<std::int32_t> first) {
  const double limit = is_angular ? HUGE_VAL : kOptions.max_share_of_range * widest_range(rows);
  // The factor by which a row is compared, and the largest difference that is allowed after it.
  const auto scale_and_slack = [&](Index i) {
    double size = 0;
    for (Index j = 0; j < rows.columns; ++j) size = std::max<double>(size, std::abs(rows(i, j)));
    return is_angular ? std::pair(1 / size, tolerance)
                      : std::pair(1.0, std::min(tolerance * size, limit));
  };
  const auto matches = [&](Index a, Index b) {
    const auto [scale, slack] = scale_and_slack(a);
    const double other_scale = scale_and_slack(b).first;
    return std::equal(rows.row(a), rows.row(a + 1), rows.row(b),
                      [&, scale = scale, slack = slack](T x, T y) {
                        return std::abs(x * scale - y * other_scale) <= slack;
                      });
  };

  Buffer<std::uint64_t> hashes(rows.rows);
  for (int grid = 0; grid < kOptions.n_grids; ++grid) {
    parallel_for(rows.rows, chunk_size_for(16 * rows.columns), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        const auto [scale, slack] = scale_and_slack(i);
        // Rounded down to a power of two, on which nearly equal rows agree.
        const std::uint64_t side =
            std::bit_cast<std::uint64_t>(kOptions.cell_side * slack) >> 52 << 52;
        const double per_side = scale / std::bit_cast<double>(side);
        Random shifts(0, grid);
        hashes[i] = side;
        for (Index j = 0; j < rows.columns; ++j) {
          const double cell = std::floor(rows(i, j) * per_side + shifts.uniform());
          hashes[i] = scramble(hashes[i] + std::bit_cast<std::uint64_t>(cell));
        }
      }
    });
    if (link_to_first(hashes, matches, first) == 0) break;
  }
  for (std::int32_t& leader : first) leader = first[leader];
}

#define INSTANTIATE(T) template void hash_rows(ConstMatrix<T>, bool, Span<std::uint64_t>);
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(std::uint16_t)
INSTANTIATE(std::uint8_t)
INSTANTIATE(std::int8_t)
template void hash_sparse_rows(ConstSpan<std::int64_t>, ConstSpan<std::int64_t>, ConstSpan<float>,
                               Span<std::uint64_t>);
template void hash_sparse_rows(ConstSpan<std::int64_t>, ConstSpan<std::int64_t>, ConstSpan<double>,
                               Span<std::uint64_t>);
template void first_near_duplicates(ConstMatrix<float>, double, bool, Span<std::int32_t>);
template void first_near_duplicates(ConstMatrix<double>, double, bool, Span<std::int32_t>);

}  // namespace mf
