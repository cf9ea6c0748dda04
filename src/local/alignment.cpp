// Assembly of the alignment matrix, as in finite elements. Each row of the sum gathers from the
// patches that contain its point, so rows are independent, and the order of the additions is fixed.
#include "local/alignment.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

constexpr Index kRowsPerChunk = 256;
// Large patches with many vectors take fewer rows, so that a chunk never keeps Ctrl-C waiting.
constexpr Index kMostProductsPerChunk = 1 << 22;

}  // namespace

Alignment::Alignment(ConstMatrix<std::int32_t> patches, Span<std::int64_t> offsets)
    : patches_(patches),
      offsets_(offsets),
      membership_offsets_(patches.rows + 1),
      memberships_(patches.size()) {
  const Index n = patches.rows;
  for (Index i = 0; i < patches.size(); ++i) ++membership_offsets_[patches.data[i]];
  std::partial_sum(membership_offsets_.begin(), membership_offsets_.end(),
                   membership_offsets_.begin());
  for (std::int32_t patch = 0; patch < n; ++patch) {
    for (std::int32_t slot = 0; slot < patches.columns; ++slot) {
      memberships_[--membership_offsets_[patches(patch, slot)]] = {patch, slot};
    }
  }

  const auto make_scratch = [&] { return Buffer<std::int32_t>(n, -1); };
  parallel_for(n, kRowsPerChunk, make_scratch, [&](Index begin, Index end, auto& last_row) {
    for (auto row = static_cast<std::int32_t>(begin); row < end; ++row) {
      Index count = 0;
      for (const Membership membership : memberships_of(row)) {
        for (Index slot = 0; slot < patches.columns; ++slot) {
          count += std::exchange(last_row[patches(membership.patch, slot)], row) != row;
        }
      }
      offsets[row + 1] = count;
    }
  });
  offsets[0] = 0;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
}

ConstSpan<Alignment::Membership> Alignment::memberships_of(Index point) const {
  return {memberships_.data() + membership_offsets_[point],
          memberships_.data() + membership_offsets_[point + 1]};
}

void Alignment::assemble(ConstMatrix<double> vectors, bool complement, Span<std::int32_t> columns,
                         Span<double> values) const {
  const Index n = patches_.rows, size = patches_.columns;
  const double sign = complement ? -1 : 1;
  // A thread takes rows in ascending order, so an entry from an earlier row lies before this one's.
  const auto make_scratch = [&] { return std::pair(Buffer<Index>(n, -1), Buffer<double>(size)); };
  const Index chunk_size =
      std::clamp<Index>(kMostProductsPerChunk / (size * vectors.columns + 1), 1, kRowsPerChunk);
  parallel_for(n, chunk_size, make_scratch, [&](Index begin, Index end, auto& scratch) {
    auto& [entry_of, sums] = scratch;
    for (Index row = begin; row < end; ++row) {
      const Index first = offsets_[row];
      std::fill(values.begin() + first, values.begin() + offsets_[row + 1], 0.0);
      Index next = first;
      for (const auto [patch, own_slot] : memberships_of(row)) {
        std::ranges::fill(sums, 0.0);
        sums[own_slot] = complement;
        for (Index start = 0; start < vectors.columns; start += size) {
          const double* vector = &vectors(patch, start);
          const double factor = sign * vector[own_slot];
          for (Index slot = 0; slot < size; ++slot) sums[slot] += factor * vector[slot];
        }
        for (Index slot = 0; slot < size; ++slot) {
          const std::int32_t column = patches_(patch, slot);
          const bool is_new = entry_of[column] < first;
          const Index entry = entry_of[column] = is_new ? next : entry_of[column];
          next += is_new;
          columns[entry] = column;
          values[entry] += sums[slot];
        }
      }
    }
  });
}

}  // namespace mf
