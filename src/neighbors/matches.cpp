#include "neighbors/matches.hpp"

#include <bit>

#include "base/parallel.hpp"

namespace mf {
namespace {

// Sorts distinct indices without comparing them: each sets a bit, and goes to the number of bits
// before its own. Words that were set are noted, so that the cost does not grow with the range.
class BitSorter {
 public:
  template <class T>
  void sort(const Matches::Row& row, std::int32_t* indices, T* distances) {
    for (const std::uint32_t index : row.indices) {
      if (index / 64 >= words_.size()) words_.resize(index / 64 + 1);
      if (words_[index / 64].bits == 0) used_.push_back(index / 64);
      words_[index / 64].bits |= bit_of(index);
    }
    std::ranges::sort(used_);
    for (Index count = 0; const std::uint32_t word : used_) {
      words_[word].n_before = count;
      count += std::popcount(words_[word].bits);
    }
    for (std::size_t i = 0; i < row.indices.size(); ++i) {
      const auto [bits, n_before] = words_[row.indices[i] / 64];
      const Index place = n_before + std::popcount(bits & (bit_of(row.indices[i]) - 1));
      indices[place] = row.indices[i];
      distances[place] = static_cast<T>(row.distances[i]);
    }
    for (const std::uint32_t word : used_) words_[word].bits = 0;
    used_.clear();
  }

 private:
  struct Word {
    std::uint64_t bits = 0;
    Index n_before = 0;
  };

  static std::uint64_t bit_of(std::uint32_t index) { return std::uint64_t{1} << index % 64; }

  std::vector<Word> words_;
  std::vector<std::uint32_t> used_;
};

}  // namespace

template <class T>
void Matches::write(bool by_index, Span<std::int64_t> offsets, Span<std::int32_t> indices,
                    Span<T> distances) const {
  if (size_ > capacity_) throw std::bad_alloc();
  const Index n = std::ssize(rows_);
  offsets[0] = 0;
  for (Index i = 0; i < n; ++i) offsets[i + 1] = offsets[i] + std::ssize(rows_[i].indices);
  const auto write_rows = [&](Index begin, Index end, BitSorter& sorter) {
    for (Index i = begin; i < end; ++i) {
      if (by_index) {
        sorter.sort(rows_[i], indices.data() + offsets[i], distances.data() + offsets[i]);
      } else {
        std::ranges::copy(rows_[i].indices, indices.data() + offsets[i]);
        std::ranges::copy(rows_[i].distances, distances.data() + offsets[i]);
      }
    }
  };
  parallel_for(
      n, chunk_size_for(8 * (size_ / (n + 1) + 1)), [] { return BitSorter(); }, write_rows);
}

template void Matches::write(bool, Span<std::int64_t>, Span<std::int32_t>, Span<float>) const;
template void Matches::write(bool, Span<std::int64_t>, Span<std::int32_t>, Span<double>) const;

}  // namespace mf
