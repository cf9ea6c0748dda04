// The negative-sampling optimiser: Adam steps on a list of sampled terms, each with its force law.
// Every point gathers its own forces from the last epoch's positions, so no thread writes what
// another reads. Points go in slices, one to a SIMD lane.
//
// A term is a mean over samples. A point's degree would scale all its terms alike, and Adam's step
// ignores the scale.
//
//   positions_      [slot][axis], padded to stride_
//   moments_        [slice][axis, then squares][lane]
//   linear_forces_  [slice][axis, then stiffness][lane]
#include "layout/negative_sampling/optimizer.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <variant>

#include "base/parallel.hpp"
#include "layout/negative_sampling/pair_forces.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;
// Axes are fetched this many at a time, once there are more than two.
constexpr int kAxisGroup = 4;
constexpr int kAnyAxes = 0;
// A force law is a long chain of dependent steps, so this many are worked out side by side.
constexpr Index kSampleBlock = 4;

struct Options {
  // Adam's decay rates. They are shorter than usual because a run has only some hundred epochs.
  float beta1 = 0.8f, beta2 = 0.99f;
  // Added to the second moment, so that a point without forces divides nothing by zero.
  float adam_epsilon = 1e-18f;
};
constexpr Options kOptions;

using Force = std::variant<LogSimilarityForce, LogDissimilarityForce, SimilarityForce>;

Force force_of(PairLoss loss, ForceLaw law) {
  if (loss == PairLoss::kLogSimilarity) return LogSimilarityForce(law);
  if (loss == PairLoss::kLogDissimilarity) return LogDissimilarityForce(law);
  return SimilarityForce(law);
}

// Writes a value of each free point to one row of `lanes`, which is [slice][row][lane].
template <class Value>
void fill_lanes(const Slots& slots, Buffer<float>& lanes, Index row, Index n_rows, Value value_of) {
  parallel_for(std::ssize(slots.free_points), chunk_size_for(4), [&](Index begin, Index end) {
    for (Index slot = begin; slot < end; ++slot) {
      lanes[(slot / kWidth * n_rows + row) * kWidth + slot % kWidth] =
          value_of(slots.free_points[slot]);
    }
  });
}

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

// One thread's workspace for one epoch. Two axes are compiled on their own, without the loops.
template <int kAxes>
class NegativeSampling::Slice {
 public:
  Slice(NegativeSampling& layout, const float* weights)
      : layout_(layout),
        edges_(weighted(layout.edge_terms_, weights)),
        negatives_(weighted(layout.negative_terms_, weights)),
        force_(n_axes() * kWidth) {
    for (const auto& edges : edges_) n_fetched_ += edges.term.n_samples;
    fetched_.resize(n_fetched_ * stride() * kWidth);
    points_.resize(fetched_.size());
  }

  void move(Index slice, float step) {
    fetch(slice);
    unpack(0, 1);
    start_from_linear_force(slice);
    for (const auto& negatives : negatives_) {
      const NegativePool& pool = negatives.term.samples;
      add_term(negatives, slice,
               {pool.of(layout_.epoch_, slice), n_axes() * pool.row_length(), pool.row_length()});
    }
    unpack(1, n_fetched_);
    const float* samples = points_.data() + stride() * kWidth;
    for (const auto& edges : edges_) {
      add_term(edges, slice, {samples, stride() * kWidth, kWidth});
      samples += edges.term.n_samples * stride() * kWidth;
    }
    take_step(slice, step);
    put_back(slice);
  }

 private:
  static constexpr int kGroup = kAxes == 2 ? 2 : kAxisGroup;

  template <class Samples>
  struct Weighted {
    Force force;
    const SampledTerm<Samples>& term;
    float sample_weight;
  };

  // Vectors of other points, one point for each lane.
  struct Others {
    const float* first;
    Index stride, axis_stride;

    Floats operator()(Index other, Index axis) const {
      return load(first + other * stride + axis * axis_stride);
    }
  };

  // The terms that have a weight in this epoch.
  template <class Samples>
  static std::vector<Weighted<Samples>> weighted(const std::vector<SampledTerm<Samples>>& terms,
                                                 const float* weights) {
    std::vector<Weighted<Samples>> found;
    for (const auto& term : terms) {
      const float weight = weights[term.column] / static_cast<float>(term.n_samples);
      if (weight != 0) found.push_back({force_of(term.loss, term.law), term, weight});
    }
    return found;
  }

  Index n_axes() const { return kAxes ? kAxes : layout_.n_axes_; }
  Index stride() const { return kAxes ? kAxes : layout_.stride_; }

  void start_from_linear_force(Index slice) {
    const Index length = n_axes() * kWidth;
    if (layout_.linear_forces_.empty()) {
      std::fill_n(force_.data(), length, 0.0f);
      return;
    }
    const float* offsets = &layout_.linear_forces_[slice * (length + kWidth)];
    for (Index at = 0; at < length; at += kWidth) {
      store(&force_[at], load(offsets + at) - load(offsets + length) * load(&points_[at]));
    }
  }

  template <class Samples>
  void add_term(const Weighted<Samples>& each, Index slice, Others others) {
    const Floats scale = each.sample_weight * load(&each.term.scales[slice * kWidth]);
    std::visit([&](const auto& law) { add_forces(law, scale, others, each.term.n_samples); },
               each.force);
  }

  template <class Law>
  void add_forces(const Law law, Floats scale, Others others, Index count) {
    const float* const own = points_.data();
    float* const force = force_.data();
    const Index n_axes = this->n_axes();
    for (Index first = 0; first < count; first += kSampleBlock) {
      std::array<Floats, kSampleBlock> terms;
      terms.fill(Floats(kLeastSquare));
      for (Index axis = 0; axis < n_axes; ++axis) {
        for (Index i = 0; i < kSampleBlock; ++i) {
          const Floats offset = others(first + i, axis) - load(own + axis * kWidth);
          terms[i] = xsimd::fma(offset, offset, terms[i]);
        }
      }
      for (Floats& term : terms) term = law(term);
      for (Index axis = 0; axis < n_axes; ++axis) {
        Floats sum(0);
        for (Index i = 0; i < kSampleBlock; ++i) {
          sum = xsimd::fma(terms[i], others(first + i, axis) - load(own + axis * kWidth), sum);
        }
        store(force + axis * kWidth, xsimd::fma(scale, sum, load(force + axis * kWidth)));
      }
    }
  }

  // Copies the slice's own points and then its positives to [sample][group of axes][lane][axis].
  // Plain copies beat gather instructions, and the repulsion is worked out while they arrive.
  void fetch(Index slice) {
    const float* positions = layout_.positions_.data();
    const Index stride = this->stride();
    float* target = fetched_.data();
    const auto copy_points = [&](auto slot_of_lane) {
      for (Index axis = 0; axis < stride; axis += kGroup) {
        for (Index lane = 0; lane < kWidth; ++lane, target += kGroup) {
          std::memcpy(target, positions + slot_of_lane(lane) * stride + axis,
                      kGroup * sizeof(float));
        }
      }
    };
    copy_points([&](Index lane) { return slice * kWidth + lane; });
    for (const auto& edges : edges_) {
      const std::int32_t* slots = edges.term.samples.of(layout_.epoch_, slice);
      for (Index left = edges.term.n_samples; left > 0; --left, slots += kWidth) {
        copy_points([&](Index lane) { return slots[lane]; });
      }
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
    const Floats rate = step * rough_rsqrt(squares);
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
  std::vector<Weighted<EdgeSamples>> edges_;
  std::vector<Weighted<NegativePool>> negatives_;
  Index n_fetched_ = 1;
  Buffer<float> fetched_, points_, force_;
};

NegativeSampling::NegativeSampling(ConstMatrix<float> initial, ConstSpan<std::int32_t> order,
                                   Index n_free)
    : slots_(order, n_free),
      n_axes_(std::max<Index>(initial.columns, 2)),
      stride_(n_axes_ == 2 ? 2 : round_up(n_axes_, kAxisGroup)),
      positions_(slots_.n_slots * stride_, 0),
      moments_(slots_.n_slices * kWidth * (n_axes_ + 1), 0) {
  parallel_for(initial.rows, chunk_size_for(4 * stride_), [&](Index begin, Index end) {
    for (Index point = begin; point < end; ++point) {
      std::copy_n(initial.row(point), initial.columns,
                  &positions_[slots_.slot_of_point[point] * stride_]);
    }
  });
  next_positions_ = positions_;
}

template <class Samples>
NegativeSampling::SampledTerm<Samples> NegativeSampling::sampled(Term term, Samples samples) const {
  Buffer<float> scales(slots_.n_slices * kWidth, 0);
  fill_lanes(slots_, scales, 0, 1, [&](Index point) { return term.scales[point]; });
  const Index column = std::ssize(edge_terms_) + std::ssize(negative_terms_);
  return {term.loss, term.law, term.n_samples, column, std::move(scales), std::move(samples)};
}

void NegativeSampling::add_edges(Term term, SparseRows<float> graph, Index n_rounds) {
  edge_terms_.push_back(
      sampled(term, EdgeSamples(graph, slots_, term.n_samples, n_rounds, term.seed)));
}

void NegativeSampling::add_negatives(Term term, ConstSpan<std::int32_t> candidates) {
  negative_terms_.push_back(
      sampled(term, NegativePool(candidates, slots_, term.n_samples, n_axes_, term.seed)));
}

void NegativeSampling::set_linear_forces(ConstMatrix<float> offsets, ConstSpan<float> stiffness) {
  linear_forces_.resize(moments_.size(), 0);
  for (Index axis = 0; axis < offsets.columns; ++axis) {
    fill_lanes(slots_, linear_forces_, axis, n_axes_ + 1,
               [&](Index point) { return offsets(point, axis); });
  }
  fill_lanes(slots_, linear_forces_, n_axes_, n_axes_ + 1,
             [&](Index point) { return stiffness[point]; });
}

template <int kAxes>
void NegativeSampling::run_epoch(float step, const float* weights) {
  Index n_samples = 0;
  for (const auto& edges : edge_terms_) n_samples += edges.n_samples;
  for (auto& negatives : negative_terms_) {
    if (weights[negatives.column] == 0) continue;
    n_samples += negatives.n_samples;
    negatives.samples.draw(epoch_, {positions_.data(), slots_.n_slots, stride_});
  }
  parallel_for(
      slots_.n_slices, chunk_size_for(n_samples * (stride_ + 4) * 4),
      [&] { return Slice<kAxes>(*this, weights); },
      [&](Index begin, Index end, Slice<kAxes>& mover) {
        for (Index slice = begin; slice < end; ++slice) mover.move(slice, step);
      });
}

void NegativeSampling::run(ConstSpan<float> steps, ConstMatrix<float> weights) {
  const auto epoch =
      n_axes_ == 2 ? &NegativeSampling::run_epoch<2> : &NegativeSampling::run_epoch<kAnyAxes>;
  for (Index i = 0; i < std::ssize(steps); ++i, ++epoch_) {
    // Adam's bias correction: both moments start from zero.
    const double age = static_cast<double>(epoch_ + 1);
    const double bias =
        (1 - std::pow(kOptions.beta1, age)) / std::sqrt(1 - std::pow(kOptions.beta2, age));
    (this->*epoch)(static_cast<float>(steps[i] / bias), weights.row(i));
    positions_.swap(next_positions_);
  }
}

void NegativeSampling::read(Matrix<float> layout) const {
  parallel_for(layout.rows, chunk_size_for(4 * stride_), [&](Index begin, Index end) {
    for (Index point = begin; point < end; ++point) {
      const float* position = &positions_[slots_.slot_of_point[point] * stride_];
      for (Index axis = 0; axis < layout.columns; ++axis) layout(point, axis) = position[axis];
    }
  });
}

}  // namespace mf
