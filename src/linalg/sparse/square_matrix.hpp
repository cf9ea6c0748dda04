#pragma once

#include "base/array.hpp"

namespace mf {

// A square matrix by rows and by columns. A symmetric one has the same arrays for both.
struct SquareMatrix {
  SparseRows<double> rows;
  SparseRows<double> columns;

  Index size() const { return rows.rows(); }
  bool is_symmetric() const { return rows.offsets.data() == columns.offsets.data(); }

  // Visits the indices in row i and in column i. They may repeat, and may include i.
  template <class Visit>
  void for_each_neighbor(Index i, Visit visit) const {
    for (Index entry = rows.begin(i), end = rows.end(i); entry < end; ++entry) {
      visit(rows.columns[entry]);
    }
    if (is_symmetric()) return;
    for (Index entry = columns.begin(i), end = columns.end(i); entry < end; ++entry) {
      visit(columns.columns[entry]);
    }
  }
};

}  // namespace mf
