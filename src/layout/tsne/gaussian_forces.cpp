// Targets sit in the lanes and sources are broadcast. Totals are kept as logarithms, so a point
// far from all others still has neighbours.
#include "layout/tsne/gaussian_forces.hpp"

#include <limits>

#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"
#include "layout/tsne/similarity.hpp"

namespace mf::tsne {
namespace {

constexpr float kFar = std::numeric_limits<float>::max();

// The points from `first` on, one to a lane.
template <int D>
class Targets {
 public:
  Targets(ConstMatrix<float> layout, Index first)
      : layout_(layout), first_(first), points_(zero_lanes<D>(layout.columns)) {
    load_points<D>(layout, first, points_);
  }

  // Calls visit(j, squared distance, difference) for each point j. A point is far from itself.
  template <class Visit>
  void meet_all(Visit visit) const {
    auto difference = points_;
    for (Index j = 0; j < layout_.rows; ++j) {
      Floats squared = subtract(points_, [&](Index axis) { return layout_(j, axis); }, difference);
      if (j >= first_ && j < first_ + kWidth) {
        const auto is_self = lane_numbers() == static_cast<float>(j - first_);
        squared = xsimd::select(is_self, Floats(kFar), squared);
      }
      visit(j, squared, difference);
    }
  }

 private:
  ConstMatrix<float> layout_;
  Index first_;
  PointLanes<D> points_;
};

}  // namespace

void gaussian_attraction(const Attraction& edges, ConstMatrix<float> layout,
                         Matrix<float> attraction) {
  Buffer<float> preconditioner(layout.rows);
  parallel_for(edges.n_blocks(), 1, [&](Index block, Index) {
    edges.attract_block(block, MapKernel::kGaussian, layout, attraction, preconditioner);
  });
}

void gaussian_log_totals(ConstMatrix<float> layout, Span<float> log_totals) {
  with_dimension(layout.columns, [&]<int D> {
    parallel_for(layout.rows, kWidth, [&](Index first, Index) {
      const Targets<D> targets(layout, first);
      Floats least(kFar), total(0);
      targets.meet_all([&](Index, Floats squared, auto&) { least = xsimd::min(least, squared); });
      targets.meet_all([&](Index, Floats squared, auto&) { total += decay(squared - least); });
      store_points<1>({xsimd::log(total) - least}, first, {log_totals.data(), layout.rows, 1});
    });
  });
}

void gaussian_repulsion(ConstMatrix<float> layout, ConstSpan<float> log_totals,
                        Matrix<float> repulsion) {
  with_dimension(layout.columns, [&]<int D> {
    parallel_for(layout.rows, kWidth, [&](Index first, Index) {
      PointLanes<1> own;
      load_points<1>({log_totals.data(), layout.rows, 1}, first, own);
      auto sums = zero_lanes<D>(layout.columns);
      Targets<D>(layout, first).meet_all([&](Index j, Floats squared, auto& difference) {
        add_scaled(sums, decay(squared + own[0]) + decay(squared + log_totals[j]), difference);
      });
      store_points<D>(sums, first, repulsion);
    });
  });
}

}  // namespace mf::tsne
