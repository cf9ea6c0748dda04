// Each row of the result is its own accumulator, so no pattern is found or stored.
#include "sparse/dense_product.hpp"

#include "base/parallel.hpp"

namespace mf {

void multiply_into_dense(SparseRows<double> left, SparseRows<double> right,
                         Matrix<double> product) {
  parallel_for(product.rows, chunk_size_for(4 * product.columns), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      double* sums = product.row(i);
      std::fill_n(sums, product.columns, 0.0);
      for (Index entry = left.begin(i); entry < left.end(i); ++entry) {
        const Index middle = left.columns[entry], last = right.end(middle);
        const double weight = left.values[entry];
        for (Index other = right.begin(middle); other < last; ++other) {
          sums[right.columns[other]] += weight * right.values[other];
        }
      }
    }
  });
}

}  // namespace mf
