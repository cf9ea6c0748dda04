// The assembly tree of a multifrontal factorisation, which depends only on the sparsity pattern.
#pragma once

#include <vector>

#include "linalg/sparse/square_matrix.hpp"

namespace mf {

// A frontal matrix: a dense matrix in which consecutive variables, the pivots, are eliminated
// together. Its update indices are the later variables that they touch. The Schur complement on
// those, its contribution block, is added to the parent front.
struct Front {
  Index first_pivot = 0;
  Index n_pivots = 0;
  std::vector<std::int32_t> update_indices;  // ascending
  std::vector<std::int32_t> children;
  Index depth = 0;
  Index panel_start = 0;  // of its pivot columns in a factor

  Index size() const { return n_pivots + std::ssize(update_indices); }
  Index end_pivot() const { return first_pivot + n_pivots; }
  double multiplications() const;
};

// A run of fronts that depends on no others.
struct Subtree {
  Index first_front = 0;
  Index root = 0;
};

struct AssemblyTree {
  explicit AssemblyTree(const SquareMatrix& matrix);

  std::vector<std::int32_t> order;     // the rows of the matrix as they are eliminated
  std::vector<std::int32_t> position;  // its inverse; fronts number variables by position
  std::vector<Front> fronts;           // each after its descendants
  std::vector<Subtree> subtrees;       // one task each, the largest first
  std::vector<std::int32_t> top;       // the top of the tree, above them; ascending
  Index factor_size = 0;
};

}  // namespace mf
