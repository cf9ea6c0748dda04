// A view of the caller's rows, in the caller's own element type, so that a search is compiled once
// and never needs a wider copy.
#pragma once

#include "base/array.hpp"

namespace mf {

// The columns of `bits` are 64-bit words.
enum class Element { float64, float32, float16, int8, uint8, bits };

// Sparse rows hold float64 or float32, and have offsets and their columns in ascending order.
struct Table {
  const void* values = nullptr;
  Element element = Element::float64;
  Index rows = 0;
  Index columns = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* entry_columns = nullptr;

  bool is_single() const { return element == Element::float32; }
  Index begin(Index i) const { return offsets ? offsets[i] : i * columns; }
  Index length(Index i) const { return begin(i + 1) - begin(i); }
  Index mean_length() const { return rows > 0 ? begin(rows) / rows : 0; }

  template <class T>
  const T* row(Index i) const {
    return static_cast<const T*>(values) + begin(i);
  }

  // Writes dense row i, of any type but bits.
  void widen_row(Index i, double* target) const;
  void prefetch_row(Index i) const;

  // The rest is for float64 and float32 only.

  double value(Index entry) const {
    return is_single() ? static_cast<const float*>(values)[entry]
                       : static_cast<const double*>(values)[entry];
  }

  // Calls body with a typed pointer to the values of row i.
  template <class Body>
  auto with_row(Index i, Body body) const {
    return is_single() ? body(row<float>(i)) : body(row<double>(i));
  }

  // Calls body with a typed view of dense rows.
  template <class Body>
  void with_matrix(Body body) const {
    with_row(0, [&]<class T>(const T* first) { body(ConstMatrix<T>(first, rows, columns)); });
  }
};

}  // namespace mf
