// An inverted index: for each column, the rows that use it and their values.
//
// A column that many rows use is stored in full, zeros too, since a pass over it then needs no
// scattered access. In counts of words or genes those few columns are most of the work.
#pragma once

#include "base/buffer.hpp"
#include "neighbors/search.hpp"

namespace mf {

class InvertedIndex {
 public:
  struct Column {
    const std::int32_t* rows = nullptr;  // none if the column is stored in full
    Index begin = 0;                     // among the values
    Index size = 0;
  };

  InvertedIndex() = default;
  // Each row's values are stored times its factor. Full columns are made only if `may_fill`.
  InvertedIndex(const Table& table, ConstSpan<double> factors, bool may_fill);

  // A query may use columns beyond those of the rows.
  Column operator[](std::int32_t column) const {
    return column < std::ssize(columns_) ? columns_[column] : Column{};
  }

  // Calls body with the values. A search waits on memory, so they are floats if that loses nothing.
  template <class Body>
  void with_values(Body body) const {
    singles_.empty() ? body(values_.data()) : body(singles_.data());
  }

 private:
  std::vector<Column> columns_;
  Buffer<std::int32_t> rows_;
  Buffer<double> values_;
  Buffer<float> singles_;
};

}  // namespace mf
