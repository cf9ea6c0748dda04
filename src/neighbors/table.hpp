// A view of the caller's rows, in the caller's own element type, so that a search is compiled once
// and never needs a wider copy.
#pragma once

#include <algorithm>

#include "base/array.hpp"

namespace mf {

// The columns of `bits` are 64-bit words. Only codes are `int16`.
enum class Element { float64, float32, float16, int8, uint8, bits, int16 };

struct Table;

// Code j of a row stands for origins[j] + units[j] * step * code, where the step is the row's.
// A row whose step is 0 has no code: it is in `exact`, and `exact_rows` lists those rows,
// ascending.
struct Quantization {
  const double* origins = nullptr;
  const double* units = nullptr;
  const float* steps = nullptr;
  const std::int32_t* exact_rows = nullptr;
  const Table* exact = nullptr;
};

template <class Code>
void decode(const Code* codes, Index count, const double* origins, const double* units, double step,
            double* target) {
  for (Index j = 0; j < count; ++j) target[j] = origins[j] + units[j] * (step * codes[j]);
}

// Sparse rows hold float64 or float32, and have offsets and their columns in ascending order.
struct Table {
  const void* values = nullptr;
  Element element = Element::float64;
  Index rows = 0;
  Index columns = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* entry_columns = nullptr;
  // If set, dense row i is the stored row selection[i]. The k-d tree does not read it.
  const std::int32_t* selection = nullptr;
  // If it has steps, the values are codes.
  Quantization quantization;

  bool is_single() const { return element == Element::float32; }
  Index stored_row(Index i) const { return selection ? selection[i] : i; }
  Index begin(Index i) const { return offsets ? offsets[i] : stored_row(i) * columns; }
  Index length(Index i) const { return offsets ? offsets[i + 1] - offsets[i] : columns; }
  Index mean_length() const { return offsets ? offsets[rows] / std::max<Index>(rows, 1) : columns; }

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

// Writes all dense rows, of any type but bits.
void widen_rows(const Table& table, Matrix<double> target);

}  // namespace mf
