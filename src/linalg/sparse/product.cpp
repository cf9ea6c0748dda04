#include "linalg/sparse/product.hpp"

#include "base/parallel.hpp"
#include "linalg/sparse/strip.hpp"

namespace mf {
namespace {

Strip row_times_strip(SparseRows<double> matrix, Index row, const double* strip, Index stride) {
  const auto operand = [&](Index entry) {
    return Strip::from(strip + matrix.columns[entry] * stride);
  };
  Strip even = Strip::zero(), odd = Strip::zero();  // two chains hide the latency of the additions
  Index entry = matrix.begin(row);
  for (; entry + 1 < matrix.end(row); entry += 2) {
    even.add(matrix.values[entry], operand(entry));
    odd.add(matrix.values[entry + 1], operand(entry + 1));
  }
  if (entry < matrix.end(row)) even.add(matrix.values[entry], operand(entry));
  even.add(1, odd);
  return even;
}

}  // namespace

void multiply_add(SparseRows<double> matrix, ConstMatrix<double> block, double scale, double shift,
                  double keep, Matrix<double> result) {
  const Index row_cost = divide_up(std::ssize(matrix.values), matrix.rows()) * block.columns / 2;
  parallel_for(matrix.rows(), chunk_size_for(row_cost), [=](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      for (Index column = 0; column < block.columns; column += Strip::kWidth) {
        Strip sum = row_times_strip(matrix, row, block.data + column, block.columns);
        sum.scale(scale);
        sum.add(shift, Strip::from(&block(row, column)));
        sum.add(keep, Strip::from(&result(row, column)));
        sum.copy_to(&result(row, column));
      }
    }
  });
}

}  // namespace mf
