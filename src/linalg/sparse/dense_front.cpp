// Recursive blocked LDU factorisation of one front. Halving the pivots leaves nearly all the work
// in subtracting L D⁻¹ Uᵀ from a trapezoid: a matrix product on register tiles, with packed
// operands.
#include "linalg/sparse/dense_front.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kVector = kLanes<double>;
static_assert(kVector <= Triangle::kOverhang + 1);
// The tile takes three quarters of the vector registers.
constexpr Index kTileVectors = 3;
constexpr Index kTileRows = kTileVectors * kVector;
constexpr Index kTileColumns = kVectorRegisters / 4;
// A packed block of rows stays in the second-level cache, and a tile's columns in the first.
constexpr Index kDepth = 192;
constexpr Index kBlockRows = 144;
constexpr Index kLeafPivots = 8;

struct Range {
  Index begin, end;
  Index size() const { return end - begin; }
};

// Copies kCount rows of the pivot columns, padded with zeros, and scaled if `scales` is given.
template <Index kCount>
void pack(const Triangle& source, Range rows, Range pivots, const double* scales, double* packed) {
  const double* column = source.at(rows.begin, pivots.begin);
  for (Index pivot = pivots.begin; pivot < pivots.end; ++pivot) {
    const double scale = scales ? scales[pivot] : 1;
    if (rows.size() >= kCount) {
      for (Index i = 0; i < kCount; i += kVector) store(packed + i, load(column + i) * scale);
    } else {
      for (Index i = 0; i < kCount; ++i) packed[i] = i < rows.size() ? column[i] * scale : 0;
    }
    column += source.size + Triangle::kOverhang - pivot - 1;
    packed += kCount;
  }
}

void subtract_tile(const double* left, const double* right, Index depth, const Triangle& target,
                   Index top, Range columns) {
  Doubles sums[kTileColumns][kTileVectors];
  for (auto& column : sums) std::ranges::fill(column, Doubles(0.0));
  for (Index step = 0; step < depth; ++step, left += kTileRows, right += kTileColumns) {
    for (Index j = 0; j < kTileColumns; ++j) {
      for (Index v = 0; v < kTileVectors; ++v) {
        sums[j][v] = xsimd::fma(load(left + v * kVector), Doubles(right[j]), sums[j][v]);
      }
    }
  }
  alignas(64) double tile[kTileColumns][kTileRows];
  for (Index j = 0; j < kTileColumns; ++j) {
    for (Index v = 0; v < kTileVectors; ++v) store(&tile[j][v * kVector], sums[j][v]);
  }

  const Index n_rows = std::min(kTileRows, target.size - top);
  for (Index j = 0; j < std::min(kTileColumns, columns.size()); ++j) {
    Index i = std::max<Index>(columns.begin + j - top, 0) / kVector * kVector;
    double* entries = target.at(top + i, columns.begin + j);
    for (; i + kVector <= n_rows; i += kVector, entries += kVector) {
      store(entries, load(entries) - load(&tile[j][i]));
    }
    for (; i < n_rows; ++i) *entries++ -= tile[j][i];
  }
}

class Elimination {
 public:
  Elimination(ConstSpan<Triangle> sides, double* inverse_pivots)
      : sides_(sides),
        inverse_pivots_(inverse_pivots),
        size_(sides[0].size),
        packed_columns_(round_up(size_, kTileColumns) * std::min(kDepth, sides[0].n_pivots)) {}

  // Finishes these pivot columns, to which all earlier pivots have been applied.
  void factor(Range pivots) {
    if (pivots.size() <= kLeafPivots) return factor_leaf(pivots);
    const Index middle = pivots.begin + round_up(pivots.size() / 2, kLeafPivots);
    factor({pivots.begin, middle});
    apply({pivots.begin, middle}, {middle, pivots.end});
    factor({middle, pivots.end});
  }

  void apply(Range pivots, Range columns) {
    if (columns.size() == 0) return;
    const Index depth = divide_up(pivots.size(), divide_up(pivots.size(), kDepth));
    for (Index first = pivots.begin; first < pivots.end; first += depth) {
      for (Index side = 0; side < std::ssize(sides_); ++side) {
        subtract_product(side, {first, std::min(first + depth, pivots.end)}, columns);
      }
    }
  }

 private:
  const Triangle& opposite(Index side) const { return sides_[sides_.size() - 1 - side]; }

  void factor_leaf(Range pivots) {
    for (Index pivot = pivots.begin; pivot < pivots.end; ++pivot) {
      const double inverse = inverse_pivots_[pivot] = 1 / *sides_[0].at(pivot, pivot);
      for (Index side = 0; side < std::ssize(sides_); ++side) {
        const double* source = sides_[side].at(0, pivot);
        for (Index column = pivot + 1; column < pivots.end; ++column) {
          const double factor = *opposite(side).at(column, pivot) * inverse;
          double* target = sides_[side].at(0, column);
          for (Index row = column; row < size_; ++row) target[row] -= factor * source[row];
        }
      }
    }
  }

  void subtract_product(Index side, Range pivots, Range columns) {
    const Triangle& target = sides_[side];
    const Index depth = pivots.size();
    const auto packed = [&](Index column) {
      return packed_columns_.data() + (column - columns.begin) * depth;
    };
    parallel_for(columns.size(), kBlockRows, [&](Index begin, Index end) {
      for (Index j = columns.begin + begin; j < columns.begin + end; j += kTileColumns) {
        pack<kTileColumns>(opposite(side), {j, columns.end}, pivots, inverse_pivots_, packed(j));
      }
    });

    const Index n_rows = size_ - columns.begin, n_blocks = divide_up(n_rows, kBlockRows);
    const auto make_scratch = [&] {
      return Buffer<double>(std::min(kBlockRows, round_up(n_rows, kTileRows)) * depth);
    };
    parallel_for(n_blocks, 1, make_scratch, [&](Index task, Index, Buffer<double>& rows) {
      const Index top = columns.begin + (n_blocks - 1 - task) * kBlockRows;  // the widest first
      const Index bottom = std::min(top + kBlockRows, size_);
      for (Index i = top; i < bottom; i += kTileRows) {
        pack<kTileRows>(target, {i, bottom}, pivots, nullptr, &rows[(i - top) * depth]);
      }
      for (Index j = columns.begin; j < std::min(columns.end, bottom); j += kTileColumns) {
        for (Index i = top; i < bottom; i += kTileRows) {
          if (i + kTileRows <= j) continue;
          subtract_tile(&rows[(i - top) * depth], packed(j), depth, target, i, {j, columns.end});
        }
      }
    });
  }

  ConstSpan<Triangle> sides_;
  double* inverse_pivots_;
  Index size_;
  Buffer<double> packed_columns_;
};

}  // namespace

void eliminate_pivots(ConstSpan<Triangle> sides, double* inverse_pivots) {
  const Range pivots{0, sides[0].n_pivots};
  Elimination elimination(sides, inverse_pivots);
  elimination.factor(pivots);
  elimination.apply(pivots, {pivots.end, sides[0].size});
}

}  // namespace mf
