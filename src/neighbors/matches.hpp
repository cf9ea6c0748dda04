// The rows within a radius of each query, held until their number is known.
#pragma once

#include <atomic>
#include <vector>

#include "base/array.hpp"

namespace mf {

class Matches {
 public:
  struct Row {
    std::vector<std::int32_t> indices;
    std::vector<double> distances;
  };

  // Beyond `capacity` matches in all, they are only counted.
  Matches(Index n_queries, Index capacity) : rows_(n_queries), capacity_(capacity) {}

  // Threads may add different queries at once.
  void add(Index query, Row row) {
    if ((size_ += std::ssize(row.indices)) <= capacity_) rows_[query] = std::move(row);
  }

  Index size() const { return size_; }

  // As compressed sparse rows, ordered by index or else as they were added.
  template <class T>
  void write(bool by_index, Span<std::int64_t> offsets, Span<std::int32_t> indices,
             Span<T> distances) const;

 private:
  std::vector<Row> rows_;
  const Index capacity_;
  std::atomic<Index> size_ = 0;
};

}  // namespace mf
