// The multifrontal method (Duff and Reid). A front is the sum of the matrix's entries in its pivot
// rows and columns, and of its children's contribution blocks. Small subtrees run side by side; the
// large fronts at the top of the assembly tree run one at a time, on all threads.
#include "linalg/sparse/factorization.hpp"

#include "base/parallel.hpp"
#include "linalg/sparse/dense_front.hpp"
#include "linalg/sparse/substitution.hpp"

namespace mf {
namespace {

Index contribution_size(const Front& front) {
  return Triangle::packed_size(std::ssize(front.update_indices), std::ssize(front.update_indices));
}

// Where the contribution blocks of a run of fronts lie in one workspace, which spares the system
// from clearing new pages for each. Fronts at even and odd depths use a stack each, so a front
// grows on one while its children are popped off the other.
struct Workspace {
  std::vector<Index> starts;  // for each front of the run
  Index size = 0;

  Workspace(const AssemblyTree& tree, ConstSpan<std::int32_t> run) {
    Index tops[2] = {}, peaks[2] = {};
    for (const std::int32_t id : run) {
      const Front& front = tree.fronts[id];
      const Index own = front.depth % 2;
      starts.push_back(tops[own]);
      peaks[own] = std::max(peaks[own], tops[own] += contribution_size(front));
      for (const std::int32_t child : front.children) {
        if (std::ranges::binary_search(run, child))
          tops[1 - own] -= contribution_size(tree.fronts[child]);
      }
    }
    for (std::size_t i = 0; i < run.size(); ++i)
      starts[i] += tree.fronts[run[i]].depth % 2 * peaks[0];
    size = peaks[0] + peaks[1];
  }
};

struct Scratch {
  Buffer<std::int32_t> slots;  // of each variable in the current front
  Buffer<double> workspace;
};

class Multifrontal {
 public:
  Multifrontal(const AssemblyTree& tree, SquareMatrix matrix, double* panels,
               double* inverse_pivots)
      : tree_(tree),
        matrix_(matrix),
        n_sides_(matrix.is_symmetric() ? 1 : 2),
        panels_(panels),
        inverse_pivots_(inverse_pivots),
        contributions_(tree.fronts.size()),
        root_contributions_(tree.subtrees.size()) {}

  void process_subtree(Index task, Scratch& scratch) {
    const auto [first, root] = tree_.subtrees[task];
    std::vector<std::int32_t> below_root(root - first);
    std::iota(below_root.begin(), below_root.end(), first);
    process_run(below_root, scratch);
    root_contributions_[task].resize(n_sides_ * contribution_size(tree_.fronts[root]));
    process(root, root_contributions_[task].data(), scratch.slots);
  }

  void process_run(ConstSpan<std::int32_t> run, Scratch& scratch) {
    const Workspace plan(tree_, run);
    if (std::ssize(scratch.workspace) < n_sides_ * plan.size) {
      scratch.workspace = Buffer<double>(n_sides_ * plan.size);
    }
    for (std::size_t i = 0; i < run.size(); ++i) {
      process(run[i], scratch.workspace.data() + n_sides_ * plan.starts[i], scratch.slots);
    }
  }

 private:
  void process(Index id, double* contribution, Buffer<std::int32_t>& slots) {
    const Front& front = tree_.fronts[id];
    for (std::int32_t i = 0; i < front.n_pivots; ++i) slots[front.first_pivot + i] = i;
    auto slot = static_cast<std::int32_t>(front.n_pivots);
    for (const std::int32_t variable : front.update_indices) slots[variable] = slot++;

    contributions_[id] = contribution;
    const Triangle sides[] = {triangle(id, 0), triangle(id, n_sides_ - 1)};
    for (Index side = 0; side < n_sides_; ++side) {
      clear(sides[side]);
      add_entries(front, side == 0 ? matrix_.columns : matrix_.rows, slots, sides[side]);
    }
    std::vector<std::int32_t> places;
    for (const std::int32_t child : front.children) {
      places = tree_.fronts[child].update_indices;
      for (std::int32_t& place : places) place = slots[place];
      for (Index side = 0; side < n_sides_; ++side) {
        extend_add(triangle(child, side), places, sides[side]);
      }
    }
    eliminate_pivots({sides, std::size_t(n_sides_)}, inverse_pivots_ + front.first_pivot);
  }

  Triangle triangle(Index id, Index side) {
    const Front& front = tree_.fronts[id];
    return {panels_ + side * tree_.factor_size + front.panel_start,
            contributions_[id] + side * contribution_size(front), front.size(), front.n_pivots};
  }

  static void clear(const Triangle& target) {
    parallel_for(target.size, chunk_size_for(target.size), [&](Index begin, Index end) {
      for (Index column = begin; column < end; ++column) {
        const Index top = column - Triangle::kOverhang;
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

  static void extend_add(const Triangle& child, ConstSpan<std::int32_t> places,
                         const Triangle& target) {
    const Index size = std::ssize(places);
    parallel_for(size, chunk_size_for(2 * size), [&](Index begin, Index end) {
      for (Index j = begin; j < end; ++j) {
        const double* source = child.at(child.n_pivots + j, child.n_pivots + j);
        const Index top = places[j];
        double* column = target.at(top, top);
        for (Index i = j; i < size; ++i) column[places[i] - top] += *source++;
      }
    });
  }

  const AssemblyTree& tree_;
  SquareMatrix matrix_;
  Index n_sides_;
  double* panels_;
  double* inverse_pivots_;
  std::vector<double*> contributions_;
  std::vector<Buffer<double>> root_contributions_;
};

}  // namespace

Factorization::Factorization(SparseRows<double> matrix, SparseRows<double> transposed)
    : tree_({matrix, transposed}),
      n_sides_(SquareMatrix{matrix, transposed}.is_symmetric() ? 1 : 2) {}

double Factorization::peak_bytes() const {
  Index count = tree_.factor_size + Workspace(tree_, tree_.top).size;
  for (const Subtree subtree : tree_.subtrees)
    count += contribution_size(tree_.fronts[subtree.root]);
  return static_cast<double>(count * n_sides_ * sizeof(double));
}

void Factorization::factor(SparseRows<double> matrix, SparseRows<double> transposed) {
  panels_.resize(n_sides_ * tree_.factor_size);
  inverse_pivots_.resize(matrix.rows());
  Multifrontal fronts(tree_, {matrix, transposed}, panels_.data(), inverse_pivots_.data());
  const auto make_scratch = [&] { return Scratch{Buffer<std::int32_t>(matrix.rows()), {}}; };
  parallel_for(std::ssize(tree_.subtrees), 1, make_scratch,
               [&](Index task, Index, Scratch& scratch) { fronts.process_subtree(task, scratch); });
  Scratch scratch = make_scratch();
  fronts.process_run(tree_.top, scratch);
}

void Factorization::solve(ConstMatrix<double> block, bool transpose, Matrix<double> result) const {
  const double* lower = panels_.data();
  const double* upper = lower + (n_sides_ - 1) * tree_.factor_size;
  if (transpose) std::swap(lower, upper);
  substitute(tree_, {lower, upper, inverse_pivots_.data()}, block, result);
}

}  // namespace mf
