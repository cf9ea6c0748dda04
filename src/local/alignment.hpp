#pragma once

#include <vector>

#include "base/array.hpp"

namespace mf {

// Sums one small symmetric matrix for each patch of points into a sparse matrix over all points.
// There are as many patches as points.
class Alignment {
 public:
  // Keeps the view of `patches`, and writes the row offsets of the sum.
  Alignment(ConstMatrix<std::int32_t> patches, Span<std::int64_t> offsets);

  // Row i of `vectors` holds vectors v on patch i, one after another. The patch adds the sum of
  // their v vᵀ, or with `complement` the identity less that sum. Columns are left unsorted.
  void assemble(ConstMatrix<double> vectors, bool complement, Span<std::int32_t> columns,
                Span<double> values) const;

 private:
  struct Membership {
    std::int32_t patch, slot;
  };

  ConstSpan<Membership> memberships_of(Index point) const;

  ConstMatrix<std::int32_t> patches_;
  ConstSpan<std::int64_t> offsets_;
  std::vector<Index> membership_offsets_;
  std::vector<Membership> memberships_;
};

}  // namespace mf
