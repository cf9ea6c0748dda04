// Out-of-sample extension by iteratively reweighted means. A new point's cost has a local minimum
// at each cluster of its neighbours, and their mean may lie in the empty space between. So the
// point starts on the neighbour with the most weight around it, and then moves repeatedly to the
// mean weighted by the current attractions. That is majorisation, and needs no step length.
// Neighbours are held one to a lane, as [axis][neighbour].
#include "layout/negative_sampling/out_of_sample.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "layout/negative_sampling/pair_forces.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;

struct Options {
  // The nearest neighbours that are tried as initialisations. Each costs a pass over all of them.
  Index max_starts = 16;
  // A fixed number, so that a point's result is a smooth function of its weights.
  int n_steps = 8;
  // Added to squared distances. Where b < 1, attraction is unbounded at a neighbour's own position.
  float epsilon = 1e-2f;
};
constexpr Options kOptions;

class Placer {
 public:
  Placer(Index n_neighbors, Index n_axes, ForceLaw law)
      : attraction_(law),
        n_neighbors_(n_neighbors),
        padded_(round_up(n_neighbors, kWidth)),
        weights_(padded_, 0),
        coordinates_(n_axes * padded_, 0),
        attractions_(padded_),
        point_(n_axes) {}

  template <class T>
  void place(const std::int32_t* neighbors, const float* weights, ConstMatrix<T> map, double unit,
             T* placed) {
    const T* origin = map.row(neighbors[0]);
    const double scale = 1 / unit;
    std::copy_n(weights, n_neighbors_, weights_.begin());
    for (Index e = 0; e < n_neighbors_; ++e) {
      for (Index axis = 0; axis < map.columns; ++axis) {
        coordinates_[axis * padded_ + e] =
            static_cast<float>((map(neighbors[e], axis) - origin[axis]) * scale);
      }
    }
    start_in_the_heaviest_cluster();
    for (int step = 0; step < kOptions.n_steps; ++step) move_to_the_weighted_mean();
    for (Index axis = 0; axis < map.columns; ++axis) {
      placed[axis] = static_cast<T>(origin[axis] + point_[axis] * unit);
    }
  }

 private:
  Index n_axes() const { return std::ssize(point_); }

  Floats squares_to(Index first) const {
    Floats squares(kOptions.epsilon);
    for (Index axis = 0; axis < n_axes(); ++axis) {
      const Floats offset = load(&coordinates_[axis * padded_ + first]) - point_[axis];
      squares = xsimd::fma(offset, offset, squares);
    }
    return squares;
  }

  void move_to_neighbor(Index e) {
    for (Index axis = 0; axis < n_axes(); ++axis) point_[axis] = coordinates_[axis * padded_ + e];
  }

  void start_in_the_heaviest_cluster() {
    Index best = 0;
    float best_weight = 0;
    for (Index start = 0; start < std::min(n_neighbors_, kOptions.max_starts); ++start) {
      move_to_neighbor(start);
      Floats around(0);
      for (Index e = 0; e < padded_; e += kWidth) {
        around = xsimd::fma(load(&weights_[e]), attraction_.similarity(squares_to(e)), around);
      }
      const float weight = xsimd::reduce_add(around);
      best = weight > best_weight ? start : best;
      best_weight = std::max(best_weight, weight);
    }
    move_to_neighbor(best);
  }

  void move_to_the_weighted_mean() {
    Floats attraction(0);
    for (Index e = 0; e < padded_; e += kWidth) {
      store(&attractions_[e], load(&weights_[e]) * attraction_(squares_to(e)));
      attraction += load(&attractions_[e]);
    }
    const float total = xsimd::reduce_add(attraction);
    if (!(total > 0)) return;
    for (Index axis = 0; axis < n_axes(); ++axis) {
      Floats sum(0);
      for (Index e = 0; e < padded_; e += kWidth) {
        sum = xsimd::fma(load(&attractions_[e]), load(&coordinates_[axis * padded_ + e]), sum);
      }
      point_[axis] = xsimd::reduce_add(sum) / total;
    }
  }

  LogSimilarityForce attraction_;
  Index n_neighbors_, padded_;
  Buffer<float> weights_, coordinates_, attractions_, point_;
};

}  // namespace

template <class T>
void place_by_attraction(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                         ConstMatrix<T> map, ForceLaw law, double unit, Matrix<T> placed) {
  parallel_for(
      neighbors.rows, chunk_size_for(kOptions.max_starts * neighbors.columns * map.columns),
      [&] { return Placer(neighbors.columns, map.columns, law); },
      [&](Index begin, Index end, Placer& placer) {
        for (Index i = begin; i < end; ++i) {
          placer.place(neighbors.row(i), weights.row(i), map, unit, placed.row(i));
        }
      });
}

template void place_by_attraction(ConstMatrix<std::int32_t>, ConstMatrix<float>, ConstMatrix<float>,
                                  ForceLaw, double, Matrix<float>);
template void place_by_attraction(ConstMatrix<std::int32_t>, ConstMatrix<float>,
                                  ConstMatrix<double>, ForceLaw, double, Matrix<double>);

}  // namespace mf
