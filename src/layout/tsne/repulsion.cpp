// Targets sit in the lanes and sources are broadcast, so one loop serves every dimension, for the
// exact sum and for the lists of the tree.
#include "layout/tsne/repulsion.hpp"

#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"
#include "layout/tsne/similarity.hpp"

namespace mf::tsne {
namespace {

// Rows that begin with a position and end with a mass.
using Sources = ConstMatrix<float>;

// The repulsion on the sources from `first` on, one to a lane. Returns their sums of similarities.
template <int D, class Kernel>
Floats repel_lanes(Sources sources, Index first, Kernel kernel, PointLanes<D>& result) {
  const Index dimension = std::ssize(result);
  auto targets = zero_lanes<D>(dimension), difference = targets, sums = targets;
  for (Index axis = 0; axis < dimension; ++axis) {
    float values[kWidth];
    for (int lane = 0; lane < kWidth; ++lane) {
      values[lane] = sources(std::min(first + lane, sources.rows - 1), axis);
    }
    targets[axis] = load(values);
  }
  Floats total(0);
  const auto add = [&](Index j, Floats mass) {
    const float* source = sources.row(j);
    const Student pair =
        kernel(subtract(targets, [&](Index axis) { return source[axis]; }, difference, 1));
    const Floats similarity = mass * pair.similarity;
    total += similarity;
    add_scaled(sums, similarity * pair.cauchy, difference);
  };
  const auto mass = [&](Index j) { return Floats(sources(j, sources.columns - 1)); };
  const Index last = std::min(first + kWidth, sources.rows);
  for (Index j = 0; j < first; ++j) add(j, mass(j));
  for (Index j = first; j < last; ++j) {
    add(j, xsimd::select(lane_numbers() == static_cast<float>(j - first), Floats(0), mass(j)));
  }
  for (Index j = last; j < sources.rows; ++j) add(j, mass(j));
  result = sums;
  return total;
}

// Which point each source is.
struct Numbering {
  const Tree* tree = nullptr;
  Index first = 0;

  Index operator()(Index j) const { return tree ? tree->point_at(first + j) : j; }
};

// The repulsion on the sources from `begin` to `end`.
double repel_sources(Sources sources, Index begin, Index end, float power, Numbering number,
                     Matrix<float> repulsion) {
  return with_dimension(repulsion.columns, [&]<int D> {
    auto sums = zero_lanes<D>(repulsion.columns);
    double total = 0;
    for (Index first = begin; first < end; first += kWidth) {
      const Floats totals = with_power(
          power, [&](auto kernel) { return repel_lanes<D>(sources, first, kernel, sums); });
      total += sum_first(totals, end - first);
      scatter_points<D>(
          sums, end - first, [&](int lane) { return number(first + lane); }, repulsion);
    }
    return total;
  });
}

}  // namespace

double exact_repulsion(ConstMatrix<float> layout, float power, Matrix<float> repulsion) {
  Buffer<float> storage(layout.rows * (layout.columns + 1), 1);
  const Matrix<float> sources(storage.data(), layout.rows, layout.columns + 1);
  for (Index i = 0; i < layout.rows; ++i) {
    for (Index axis = 0; axis < layout.columns; ++axis) sources(i, axis) = layout(i, axis);
  }
  const Index chunk_size = round_up(chunk_size_for(layout.rows), kWidth);
  return parallel_sum(layout.rows, chunk_size, [&](Index begin, Index end) {
    return repel_sources(sources, begin, end, power, Numbering{}, repulsion);
  });
}

double barnes_hut_repulsion(const Tree& tree, float angle, float power, Matrix<float> repulsion) {
  constexpr Index kGroupsPerChunk = 8;
  std::vector<double> totals(tree.groups().size());
  parallel_for(
      std::ssize(totals), kGroupsPerChunk, [] { return Tree::Walk{}; },
      [&](Index begin, Index end, Tree::Walk& walk) {
        for (Index index = begin; index < end; ++index) {
          const Tree::Group& group = tree.groups()[index];
          const auto list = tree.list_sources(group, angle, walk);
          const Sources sources(reinterpret_cast<const float*>(list.data()), std::ssize(list),
                                sizeof(Source) / sizeof(float));
          totals[index] = repel_sources(sources, 0, group.end - group.begin, power,
                                        Numbering{&tree, group.begin}, repulsion);
        }
      });
  return std::accumulate(totals.begin(), totals.end(), 0.0);
}

}  // namespace mf::tsne
