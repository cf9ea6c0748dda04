// Forward and back substitution on eight vectors at once, one front at a time. Going forward,
// subtrees would race to update the variables above them, so each sums its updates apart.
#include "linalg/sparse/substitution.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "linalg/sparse/strip.hpp"
#include "linalg/sparse/triangle.hpp"

namespace mf {
namespace {

// Pivot columns taken together, as many as the registers hold.
constexpr int kGroup = 8 / Strip::kParts;

// The kCount columns of a panel that begin at `first`, with rows counted from there too.
template <int kCount>
struct Columns {
  const double* starts[kCount];
  const double* inverse_pivots;
  Index n_rows;

  Columns(const double* panels, const double* inverses, const Front& front, Index first)
      : inverse_pivots(inverses + front.first_pivot + first), n_rows(front.size() - first) {
    for (int j = 0; j < kCount; ++j) {
      starts[j] = panels + front.panel_start + Triangle::offset(front.size(), first, first + j);
    }
  }

  double operator()(Index row, int column) const { return starts[column][row]; }
};

template <int kCount>
void forward_columns(const Columns<kCount> columns, Strip* rows) {
  Strip solved[kCount];
  for (int j = 0; j < kCount; ++j) {
    solved[j] = rows[j];
    for (int earlier = 0; earlier < j; ++earlier) {
      solved[j].add(columns(j, earlier), solved[earlier]);
    }
    rows[j] = solved[j];
    solved[j].scale(-columns.inverse_pivots[j]);
  }
  for (Index i = kCount; i < columns.n_rows; ++i) {
    Strip row = rows[i];
    for (int j = 0; j < kCount; ++j) row.add(columns(i, j), solved[j]);
    rows[i] = row;
  }
}

template <int kCount>
void backward_columns(const Columns<kCount> columns, Strip* rows) {
  Strip sums[kCount];
  for (Strip& sum : sums) sum = Strip::zero();
  for (Index i = kCount; i < columns.n_rows; ++i) {
    for (int j = 0; j < kCount; ++j) sums[j].add(columns(i, j), rows[i]);
  }
  for (int j = kCount - 1; j >= 0; --j) {
    rows[j].add(-1, sums[j]);
    rows[j].scale(columns.inverse_pivots[j]);
    for (int earlier = 0; earlier < j; ++earlier) {
      sums[earlier].add(columns(j, earlier), rows[j]);
    }
  }
}

// Calls step(width, first) on groups of columns that cover a front's pivots, in either direction.
template <bool kForward, int kCount = kGroup, class Step>
void for_each_group(Index begin, Index end, Step step) {
  constexpr std::integral_constant<int, kCount> kWidth;
  for (; end - begin >= kCount; kForward ? begin += kCount : end -= kCount) {
    step(kWidth, kForward ? begin : end - kCount);
  }
  if constexpr (kCount > 1) for_each_group<kForward, kCount / 2>(begin, end, step);
}

class Substitution {
 public:
  Substitution(const AssemblyTree& tree, Factors factors, Strip* values)
      : tree_(tree), factors_(factors), values_(values) {}

  void forward() {
    std::vector<Buffer<Strip>> spills(tree_.subtrees.size());
    for_each_subtree([&](Index task, Subtree subtree, Buffer<Strip>& rows) {
      const Front& root = tree_.fronts[subtree.root];
      spills[task].assign(root.update_indices.size(), Strip::zero());
      for (Index id = subtree.first_front; id <= subtree.root; ++id) {
        const Front& front = tree_.fronts[id];
        const Strip* update = forward_front(front, rows);
        auto place = root.update_indices.begin();
        for (const std::int32_t variable : front.update_indices) {
          if (variable < root.end_pivot()) {
            values_[variable].add(1, *update++);
          } else {
            place = std::find(place, root.update_indices.end(), variable);
            spills[task][place - root.update_indices.begin()].add(1, *update++);
          }
        }
      }
    });
    for (std::size_t task = 0; task < spills.size(); ++task) {
      scatter_update(tree_.fronts[tree_.subtrees[task].root], spills[task].data());
    }
    Buffer<Strip> rows;
    for (const std::int32_t id : tree_.top) {
      scatter_update(tree_.fronts[id], forward_front(tree_.fronts[id], rows));
      poll_interrupt();
    }
  }

  void backward() {
    Buffer<Strip> rows;
    for (auto id = tree_.top.rbegin(); id != tree_.top.rend(); ++id) {
      backward_front(tree_.fronts[*id], rows);
      poll_interrupt();
    }
    for_each_subtree([&](Index, Subtree subtree, Buffer<Strip>& rows) {
      for (Index id = subtree.root; id >= subtree.first_front; --id) {
        backward_front(tree_.fronts[id], rows);
      }
    });
  }

 private:
  template <class Body>
  void for_each_subtree(Body body) {
    parallel_for(
        std::ssize(tree_.subtrees), 1, [] { return Buffer<Strip>(); },
        [&](Index task, Index, Buffer<Strip>& rows) { body(task, tree_.subtrees[task], rows); });
  }

  void scatter_update(const Front& front, const Strip* update) {
    for (const std::int32_t variable : front.update_indices) values_[variable].add(1, *update++);
  }

  // Returns where the rows of the update indices go.
  Strip* load_pivots(const Front& front, Buffer<Strip>& rows) {
    if (std::ssize(rows) < front.size()) rows = Buffer<Strip>(2 * front.size());
    return std::copy_n(values_ + front.first_pivot, front.n_pivots, rows.data());
  }

  // Returns what must be added at the update indices.
  const Strip* forward_front(const Front& front, Buffer<Strip>& rows) {
    Strip* update = load_pivots(front, rows);
    std::fill_n(update, front.update_indices.size(), Strip::zero());
    for_each_group<true>(0, front.n_pivots, [&](auto width, Index j) {
      forward_columns<width()>({factors_.lower, factors_.inverse_pivots, front, j}, &rows[j]);
    });
    std::copy_n(rows.data(), front.n_pivots, values_ + front.first_pivot);
    return update;
  }

  void backward_front(const Front& front, Buffer<Strip>& rows) {
    Strip* known = load_pivots(front, rows);
    for (const std::int32_t variable : front.update_indices) *known++ = values_[variable];
    for_each_group<false>(0, front.n_pivots, [&](auto width, Index j) {
      backward_columns<width()>({factors_.upper, factors_.inverse_pivots, front, j}, &rows[j]);
    });
    std::copy_n(rows.data(), front.n_pivots, values_ + front.first_pivot);
  }

  const AssemblyTree& tree_;
  Factors factors_;
  Strip* values_;
};

}  // namespace

void substitute(const AssemblyTree& tree, Factors factors, ConstMatrix<double> block,
                Matrix<double> result) {
  constexpr Index kRowsPerChunk = 4096;
  Buffer<Strip> values(block.rows);
  Substitution substitution(tree, factors, values.data());
  for (Index column = 0; column < block.columns; column += Strip::kWidth) {
    parallel_for(block.rows, kRowsPerChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) values[i] = Strip::from(&block(tree.order[i], column));
    });
    substitution.forward();
    substitution.backward();
    parallel_for(block.rows, kRowsPerChunk, [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) values[tree.position[i]].copy_to(&result(i, column));
    });
  }
}

}  // namespace mf
