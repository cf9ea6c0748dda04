#pragma once

#include "base/buffer.hpp"
#include "linalg/sparse/assembly_tree.hpp"

namespace mf {

// A multifrontal factorisation A = L D⁻¹ Uᵀ, in which a symmetric matrix has U = L. Pivots are
// taken from the diagonal in an order chosen for fill alone, so callers check the results of an
// indefinite matrix. A zero pivot gives solutions that are not finite.
class Factorization {
 public:
  // Plans the work. `transposed` is `matrix` itself, and not a copy, to say that it is symmetric.
  Factorization(SparseRows<double> matrix, SparseRows<double> transposed);

  // An estimate of the most memory that `factor` holds.
  double peak_bytes() const;

  // Takes matrices with the planned pattern.
  void factor(SparseRows<double> matrix, SparseRows<double> transposed);

  // Solves with the matrix or its transpose. The number of columns is a multiple of eight.
  void solve(ConstMatrix<double> block, bool transpose, Matrix<double> result) const;

 private:
  AssemblyTree tree_;
  Index n_sides_;
  Buffer<double> panels_;  // L, and then U if it differs
  Buffer<double> inverse_pivots_;
};

}  // namespace mf
