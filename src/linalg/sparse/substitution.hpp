#pragma once

#include "linalg/sparse/assembly_tree.hpp"

namespace mf {

struct Factors {
  const double* lower;
  const double* upper;
  const double* inverse_pivots;
};

// Solves L D⁻¹ Uᵀ result = block.
void substitute(const AssemblyTree& tree, Factors factors, ConstMatrix<double> block,
                Matrix<double> result);

}  // namespace mf
