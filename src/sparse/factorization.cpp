// A front is the sum of the matrix's entries in its pivot rows and columns, and of the remainders
// of its children. Small subtrees run side by side; the large fronts above them run one at a time,
// on all threads.
#include "sparse/factorization.hpp"

#include "base/parallel.hpp"
#include "sparse/dense_front.hpp"
#include "sparse/substitution.hpp"

namespace mf {
namespace {

class Multifrontal {
 public:
  Multifrontal(const FrontTree& tree, SquareMatrix matrix, double* panels, double* inverse_pivots)
      : tree_(tree),
        matrix_(matrix),
        n_sides_(matrix.is_symmetric() ? 1 : 2),
        panels_(panels),
        inverse_pivots_(inverse_pivots),
        remainders_(tree.fronts.size()) {}

  // `slots` is scratch with an entry for each variable.
  void process(Index id, Buffer<std::int32_t>& slots) {
    const Front& front = tree_.fronts[id];
    for (std::int32_t i = 0; i < front.n_pivots; ++i) slots[front.first_pivot + i] = i;
    auto slot = static_cast<std::int32_t>(front.n_pivots);
    for (const std::int32_t variable : front.border) slots[variable] = slot++;

    remainders_[id] = Buffer<double>(n_sides_ * front.border.size() * front.border.size());
    const Triangle sides[] = {triangle(id, 0), triangle(id, n_sides_ - 1)};
    for (Index side = 0; side < n_sides_; ++side) {
      clear(sides[side]);
      add_entries(front, side == 0 ? matrix_.columns : matrix_.rows, slots, sides[side]);
    }
    std::vector<std::int32_t> places;
    for (const std::int32_t child : front.children) {
      places = tree_.fronts[child].border;
      for (std::int32_t& place : places) place = slots[place];
      for (Index side = 0; side < n_sides_; ++side) {
        add_remainder(triangle(child, side), places, sides[side]);
      }
      remainders_[child] = Buffer<double>();
    }
    eliminate_pivots({sides, std::size_t(n_sides_)}, inverse_pivots_ + front.first_pivot);
  }

 private:
  Triangle triangle(Index id, Index side) {
    const Front& front = tree_.fronts[id];
    return {panels_ + side * tree_.factor_size + front.panel_start,
            remainders_[id].data() + side * front.border.size() * front.border.size(), front.size(),
            front.n_pivots};
  }

  static void clear(const Triangle& target) {
    parallel_for(target.size, chunk_size_for(target.size), [&](Index begin, Index end) {
      for (Index column = begin; column < end; ++column) {
        const Index top = std::max(target.first_row(column), column - Triangle::kOverhang);
        std::fill_n(target.at(top, column), target.size - top, 0.0);
      }
    });
  }

  void add_entries(const Front& front, SparseRows<double> lines, const Buffer<std::int32_t>& slots,
                   const Triangle& target) const {
    for (Index pivot = front.first_pivot; pivot < front.end_pivot(); ++pivot) {
      double* column = target.at(0, pivot - front.first_pivot);
      const Index line = tree_.order[pivot];
      for (Index entry = lines.begin(line); entry < lines.end(line); ++entry) {
        const std::int32_t variable = tree_.position[lines.columns[entry]];
        if (variable >= pivot) column[slots[variable]] += lines.values[entry];
      }
    }
  }

  static void add_remainder(const Triangle& child, ConstSpan<std::int32_t> places,
                            const Triangle& target) {
    const Index size = std::ssize(places);
    parallel_for(size, chunk_size_for(2 * size), [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        const double* source = child.remainder + j * size;
        const Index top = places[j];
        double* column = target.at(top, top);
        for (Index i = j; i < size; ++i) column[places[i] - top] += source[i];
      }
    });
  }

  const FrontTree& tree_;
  SquareMatrix matrix_;
  Index n_sides_;
  double* panels_;
  double* inverse_pivots_;
  std::vector<Buffer<double>> remainders_;
};

}  // namespace

Factorization::Factorization(SparseRows<double> matrix, SparseRows<double> transposed)
    : tree_({matrix, transposed}),
      n_sides_(SquareMatrix{matrix, transposed}.is_symmetric() ? 1 : 2) {}

double Factorization::peak_bytes() const {
  const auto remainder = [](const Front& front) {
    return front.border.size() * front.border.size();
  };
  double held = 0, peak = 0;
  for (const Front& front : tree_.fronts) {
    held += remainder(front);
    peak = std::max(peak, held);
    for (const std::int32_t child : front.children) held -= remainder(tree_.fronts[child]);
  }
  return (tree_.factor_size + peak) * n_sides_ * sizeof(double);
}

void Factorization::factor(SparseRows<double> matrix, SparseRows<double> transposed) {
  panels_.resize(n_sides_ * tree_.factor_size);
  inverse_pivots_.resize(matrix.rows());
  Multifrontal fronts(tree_, {matrix, transposed}, panels_.data(), inverse_pivots_.data());
  const auto make_slots = [&] { return Buffer<std::int32_t>(matrix.rows()); };
  parallel_for(std::ssize(tree_.subtrees), 1, make_slots, [&](Index task, Index, auto& slots) {
    const auto [first, root] = tree_.subtrees[task];
    for (Index id = first; id <= root; ++id) fronts.process(id, slots);
  });
  auto slots = make_slots();
  for (const std::int32_t id : tree_.crown) fronts.process(id, slots);
}

void Factorization::solve(ConstMatrix<double> block, bool transpose, Matrix<double> result) const {
  const double* lower = panels_.data();
  const double* upper = lower + (n_sides_ - 1) * tree_.factor_size;
  if (transpose) std::swap(lower, upper);
  substitute(tree_, {lower, upper, inverse_pivots_.data()}, block, result);
}

}  // namespace mf
