// The negative-sampling optimiser of UMAP and LargeVis, with Adam steps. Every point gathers its
// own forces from the last epoch's positions, so no thread writes what another reads. Points go in
// slices, one to a SIMD lane.
//
// Positive samples are drawn once, for a few rounds that then repeat. Every point has the same
// number, so the lanes never diverge and no weights are stored. A point's degree would scale its
// attraction and its repulsion alike, and Adam's step ignores the scale.
//
// Negative samples come from a small pool that is drawn afresh in each epoch. The pool has a row
// for each stretch of the locality order, and a slice takes one contiguous vector from every row: a
// stratified sample of the map, with less noise than independent draws.
//
//   positions_  [point][axis], padded to stride_     positives_  [round][slice][sample][lane]
//   moments_    [slice][axis, then squares][lane]    pool_       [sample][axis][choice]
#include "layout/negative_sampling/optimizer.hpp"

#include <array>
#include <cmath>
#include <cstring>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "layout/negative_sampling/pair_forces.hpp"
#include "layout/negative_sampling/systematic_sample.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;
// Axes are fetched this many at a time, once there are more than two.
constexpr int kAxisGroup = 4;
constexpr int kAnyAxes = 0;
// The force law is a long chain of dependent steps, so this many are worked out side by side.
constexpr Index kSampleBlock = 4;

struct Options {
  // Adam's decay rates. They are shorter than usual because a run has only some hundred epochs.
  float beta1 = 0.8f, beta2 = 0.99f;
  // Added to the second moment, so that a point without forces divides nothing by zero.
  float adam_epsilon = 1e-16f;
  // How many different sets of negative samples an epoch offers. The pool must stay in the cache.
  Index max_pool_choices = 64;
};
constexpr Options kOptions;

// From [lane][axis] to [axis][lane], or back. Compilers turn the loop over lanes into shuffles.
template <int kGroup, bool kToAxes>
void transpose(const float* __restrict source, float* __restrict target) {
#pragma GCC unroll 1
  for (Index lane = 0; lane < kWidth; ++lane) {
    for (Index axis = 0; axis < kGroup; ++axis) {
      const Index by_point = lane * kGroup + axis, by_axis = axis * kWidth + lane;
      target[kToAxes ? by_axis : by_point] = source[kToAxes ? by_point : by_axis];
    }
  }
}

}  // namespace

// One thread's workspace for moving slices. Two axes are compiled on their own, without the loops.
template <int kAxes>
class NegativeSampling::Slice {
 public:
  explicit Slice(NegativeSampling& layout)
      : layout_(layout),
        fetched_((layout.sampling_.n_positives + 1) * stride() * kWidth),
        points_(fetched_.size()),
        force_(n_axes() * kWidth) {}

  void move(Index slice, PairForces forces, float step) {
    const Sampling& sampling = layout_.sampling_;
    fetch(slice);
    unpack(0, 1);
    std::ranges::fill(force_, 0.0f);

    const Index row_length = layout_.pool_choices_ + kWidth;
    const Index choice = Random(sampling.seed + layout_.epoch_, slice).below(layout_.pool_choices_);
    const Floats balance = load(&layout_.repulsion_[slice * kWidth]) *
                           (-static_cast<float>(sampling.n_positives) / sampling.n_negatives);
    add_forces({&layout_.pool_[choice], sampling.n_negatives, n_axes() * row_length, row_length},
               [&](Floats squares) { return balance * forces.repulsion(squares); });

    unpack(1, sampling.n_positives + 1);
    add_forces({&points_[stride() * kWidth], sampling.n_positives, stride() * kWidth, kWidth},
               [&](Floats squares) { return forces.attraction(squares); });
    take_step(slice, step);
    put_back(slice);
  }

 private:
  static constexpr int kGroup = kAxes == 2 ? 2 : kAxisGroup;

  // Vectors of other points, one point for each lane.
  struct Others {
    const float* first;
    Index count, stride, axis_stride;

    Floats operator()(Index other, Index axis) const {
      return load(first + other * stride + axis * axis_stride);
    }
  };

  Index n_axes() const { return kAxes ? kAxes : layout_.n_axes_; }
  Index stride() const { return kAxes ? kAxes : layout_.stride_; }

  template <class Law>
  void add_forces(Others others, Law law) {
    const float* const own = points_.data();
    float* const force = force_.data();
    const Index n_axes = this->n_axes();
    for (Index first = 0; first < others.count; first += kSampleBlock) {
      std::array<Floats, kSampleBlock> terms;
      terms.fill(Floats(PairForces::kLeastSquare));
      for (Index axis = 0; axis < n_axes; ++axis) {
        for (Index i = 0; i < kSampleBlock; ++i) {
          const Floats offset = others(first + i, axis) - load(own + axis * kWidth);
          terms[i] = xsimd::fma(offset, offset, terms[i]);
        }
      }
      for (Floats& term : terms) term = law(term);
      for (Index axis = 0; axis < n_axes; ++axis) {
        Floats sum = load(force + axis * kWidth);
        for (Index i = 0; i < kSampleBlock; ++i) {
          sum = xsimd::fma(terms[i], others(first + i, axis) - load(own + axis * kWidth), sum);
        }
        store(force + axis * kWidth, sum);
      }
    }
  }

  // Copies the slice's own points and then its positives to [sample][group of axes][lane][axis].
  // Plain copies beat gather instructions, and the repulsion is worked out while they arrive.
  void fetch(Index slice) {
    const Index n_positives = layout_.sampling_.n_positives;
    const std::int32_t* positives =
        layout_.positives_of(layout_.epoch_ % layout_.sampling_.n_rounds, slice);
    const float* positions = layout_.positions_.data();
    const Index stride = this->stride();
    float* target = fetched_.data();
    const auto copy_points = [&](auto point_of_lane) {
      for (Index axis = 0; axis < stride; axis += kGroup) {
        for (Index lane = 0; lane < kWidth; ++lane, target += kGroup) {
          std::memcpy(target, positions + point_of_lane(lane) * stride + axis,
                      kGroup * sizeof(float));
        }
      }
    };
    copy_points([&](Index lane) { return slice * kWidth + lane; });
    for (Index sample = 0; sample < n_positives; ++sample) {
      copy_points([&](Index lane) { return positives[sample * kWidth + lane]; });
    }
  }

  // To [sample][axis][lane].
  void unpack(Index first_sample, Index end_sample) {
    const Index end = end_sample * stride() * kWidth;
    for (Index at = first_sample * stride() * kWidth; at < end; at += kGroup * kWidth) {
      transpose<kGroup, true>(&fetched_[at], &points_[at]);
    }
  }

  // One second moment serves all of a point's axes, so that no direction is favoured.
  void take_step(Index slice, float step) {
    const Index length = n_axes() * kWidth;
    float* const means = &layout_.moments_[slice * (length + kWidth)];
    Floats squares(kOptions.adam_epsilon);
    for (Index at = 0; at < length; at += kWidth) {
      squares = xsimd::fma(load(&force_[at]), load(&force_[at]), squares);
    }
    squares = kOptions.beta2 * load(means + length) + (1 - kOptions.beta2) * squares;
    store(means + length, squares);
    const Floats rate = step * xsimd::rsqrt(squares);
    for (Index at = 0; at < length; at += kWidth) {
      const Floats mean =
          kOptions.beta1 * load(means + at) + (1 - kOptions.beta1) * load(&force_[at]);
      store(means + at, mean);
      store(&points_[at], xsimd::fma(rate, mean, load(&points_[at])));
    }
  }

  void put_back(Index slice) {
    const Index stride = this->stride();
    float* target = &layout_.next_positions_[slice * kWidth * stride];
    for (Index axis = 0; axis < stride; axis += kGroup) {
      std::array<float, kWidth * kGroup> points;
      transpose<kGroup, false>(&points_[axis * kWidth], points.data());
      for (Index lane = 0; lane < kWidth; ++lane) {
        std::memcpy(target + lane * stride + axis, &points[lane * kGroup], kGroup * sizeof(float));
      }
    }
  }

  NegativeSampling& layout_;
  Buffer<float> fetched_, points_, force_;
};

NegativeSampling::NegativeSampling(SparseRows<float> graph, ConstSpan<std::int32_t> order,
                                   ConstSpan<std::int32_t> candidates, ConstSpan<float> repulsion,
                                   ConstMatrix<float> initial, ForceLaw law, Sampling sampling)
    : law_(law),
      sampling_(sampling),
      n_axes_(std::max<Index>(initial.columns, 2)),
      stride_(n_axes_ == 2 ? 2 : round_up(n_axes_, kAxisGroup)),
      n_slices_(divide_up(initial.rows, kWidth)),
      pool_choices_(
          std::min(divide_up(initial.rows, 4 * sampling.n_negatives), kOptions.max_pool_choices)),
      ranks_(initial.rows),
      positives_(sampling.n_rounds * n_slices_ * sampling.n_positives * kWidth),
      candidates_(candidates.size()),
      repulsion_(n_slices_ * kWidth, 0),
      positions_(n_slices_ * kWidth * stride_, 0),
      next_positions_(positions_.size()),
      moments_(n_slices_ * kWidth * (n_axes_ + 1), 0),
      pool_(sampling.n_negatives * n_axes_ * (pool_choices_ + kWidth)) {
  for (std::int32_t rank = 0; rank < initial.rows; ++rank) {
    ranks_[order[rank]] = rank;
    repulsion_[rank] = repulsion[order[rank]];
    std::copy_n(initial.row(order[rank]), initial.columns, &positions_[rank * stride_]);
  }
  std::ranges::transform(candidates, candidates_.begin(),
                         [&](auto point) { return ranks_[point]; });
  draw_positives(graph, order);
}

void NegativeSampling::draw_positives(SparseRows<float> graph, ConstSpan<std::int32_t> order) {
  const Index n_positives = sampling_.n_positives, n_rounds = sampling_.n_rounds;
  const Index n_draws = n_positives * n_rounds;
  parallel_for(
      n_slices_, chunk_size_for(4 * kWidth * n_draws),
      [&] { return Buffer<std::int32_t>(kWidth * (n_draws + 1)); },
      [&](Index begin, Index end, Buffer<std::int32_t>& room) {
        const Matrix<std::int32_t> draws(room.data(), kWidth, n_draws + 1);
        for (Index slice = begin; slice < end; ++slice) {
          for (Index lane = 0; lane < kWidth; ++lane) {
            draw_for_point(graph, order, slice * kWidth + lane,
                           {draws.row(lane), draws.row(lane + 1)});
          }
          // Consecutive draws go to different rounds, which makes each round an even sample too.
          for (Index round = 0; round < n_rounds; ++round) {
            std::int32_t* positives = positives_of(round, slice);
            for (Index draw = round; draw < n_draws; draw += n_rounds) {
              for (Index lane = 0; lane < kWidth; ++lane) *positives++ = draws(lane, draw);
            }
          }
        }
      });
}

// Padding, and a point without edges, draw themselves and so feel no attraction.
void NegativeSampling::draw_for_point(SparseRows<float> graph, ConstSpan<std::int32_t> order,
                                      Index rank, Span<std::int32_t> draws) const {
  if (rank < graph.rows()) {
    const Index point = order[rank], begin = graph.begin(point);
    const auto weights = graph.values.subspan(begin, graph.end(point) - begin);
    if (systematic_sample(weights, Random(~sampling_.seed, point).uniform(), draws)) {
      for (std::int32_t& draw : draws) draw = ranks_[graph.columns[begin + draw]];
      return;
    }
  }
  std::ranges::fill(draws, rank);
}

std::int32_t* NegativeSampling::positives_of(Index round, Index slice) {
  return &positives_[(round * n_slices_ + slice) * sampling_.n_positives * kWidth];
}

void NegativeSampling::draw_pool() {
  const Index row_length = pool_choices_ + kWidth, n_rows = sampling_.n_negatives;
  const auto n_candidates = static_cast<std::uint32_t>(candidates_.size());
  Random random(sampling_.seed + epoch_, n_slices_);
  for (Index row = 0; row < n_rows; ++row) {
    for (Index choice = 0; choice < row_length; ++choice) {
      const Index drawn = (row * n_candidates + random.below(n_candidates)) / n_rows;
      const float* position = &positions_[candidates_[drawn] * stride_];
      for (Index axis = 0; axis < n_axes_; ++axis) {
        pool_[(row * n_axes_ + axis) * row_length + choice] = position[axis];
      }
    }
  }
}

template <int kAxes>
void NegativeSampling::run_epoch(float step) {
  const PairForces forces(law_);
  const Index work = (sampling_.n_positives + sampling_.n_negatives) * (stride_ + 4) * 4;
  parallel_for(
      n_slices_, chunk_size_for(work), [&] { return Slice<kAxes>(*this); },
      [&](Index begin, Index end, Slice<kAxes>& mover) {
        for (Index slice = begin; slice < end; ++slice) mover.move(slice, forces, step);
      });
}

void NegativeSampling::run(ConstSpan<float> steps) {
  const auto epoch =
      n_axes_ == 2 ? &NegativeSampling::run_epoch<2> : &NegativeSampling::run_epoch<kAnyAxes>;
  for (std::size_t i = 0; i < steps.size(); ++i, ++epoch_) {
    // Adam's bias correction: both moments start from zero.
    const double age = static_cast<double>(epoch_ + 1);
    const double bias =
        (1 - std::pow(kOptions.beta1, age)) / std::sqrt(1 - std::pow(kOptions.beta2, age));
    draw_pool();
    (this->*epoch)(static_cast<float>(steps[i] / bias));
    positions_.swap(next_positions_);
  }
}

void NegativeSampling::read(Matrix<float> layout) const {
  for (Index point = 0; point < layout.rows; ++point) {
    std::copy_n(&positions_[ranks_[point] * stride_], layout.columns, layout.row(point));
  }
}

}  // namespace mf
