// The plan of a multifrontal factorisation, which depends only on where a matrix has entries.
#pragma once

#include <vector>

#include "sparse/square_matrix.hpp"

namespace mf {

// A dense matrix in which consecutive variables, the pivots, are eliminated together. What that
// adds to the later variables that they touch, the border, is handed to the parent front.
struct Front {
  Index first_pivot = 0;
  Index n_pivots = 0;
  std::vector<std::int32_t> border;  // ascending
  std::vector<std::int32_t> children;
  Index depth = 0;
  Index panel_start = 0;  // of its pivot columns in a factor

  Index size() const { return n_pivots + std::ssize(border); }
  Index end_pivot() const { return first_pivot + n_pivots; }
  double multiplications() const;
};

// A run of fronts that depends on no others.
struct Subtree {
  Index first_front = 0;
  Index root = 0;
};

struct FrontTree {
  explicit FrontTree(const SquareMatrix& matrix);

  std::vector<std::int32_t> order;     // the rows of the matrix as they are eliminated
  std::vector<std::int32_t> position;  // its inverse; fronts number variables by position
  std::vector<Front> fronts;           // each after its descendants
  std::vector<Subtree> subtrees;       // a thread's task each, the largest first
  std::vector<std::int32_t> crown;     // the large fronts above them, ascending
  Index factor_size = 0;
};

}  // namespace mf
