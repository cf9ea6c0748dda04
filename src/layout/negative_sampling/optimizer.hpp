#pragma once

#include <vector>

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "layout/negative_sampling/force_law.hpp"
#include "layout/negative_sampling/samples.hpp"

namespace mf {

// One term of the objective: the mean loss between a point and its samples, times its scale.
struct Term {
  PairLoss loss;
  ForceLaw law;
  Index n_samples;          // for each point and epoch; a multiple of four
  ConstSpan<float> scales;  // one for each point
  std::uint64_t seed;
};

// Moves each free point by Adam steps down a weighted sum of terms.
class NegativeSampling {
 public:
  // `order` is a locality order of the points, of which all but the first `n_free` are pinned.
  NegativeSampling(ConstMatrix<float> initial, ConstSpan<std::int32_t> order, Index n_free);

  // The samples are neighbours, drawn by their weights. They return after `n_rounds` epochs.
  void add_edges(Term term, SparseRows<float> graph, Index n_rounds);

  // The samples are drawn uniformly from `candidates`, which should follow the locality order.
  void add_negatives(Term term, ConstSpan<std::int32_t> candidates);

  // From now on, point i at y also feels the force offsets[i] - stiffness[i] * y.
  void set_linear_forces(ConstMatrix<float> offsets, ConstSpan<float> stiffness);

  // One epoch for each step length. `weights` is [epoch][term], in the order of their adding.
  void run(ConstSpan<float> steps, ConstMatrix<float> weights);

  void read(Matrix<float> layout) const;

 private:
  template <class Samples>
  struct SampledTerm {
    PairLoss loss;
    ForceLaw law;
    Index n_samples, column;
    Buffer<float> scales;
    Samples samples;
  };

  template <int kAxes>
  class Slice;

  template <class Samples>
  SampledTerm<Samples> sampled(Term term, Samples samples) const;
  template <int kAxes>
  void run_epoch(float step, const float* weights);

  Slots slots_;
  Index n_axes_, stride_, epoch_ = 0;
  std::vector<SampledTerm<EdgeSamples>> edge_terms_;
  std::vector<SampledTerm<NegativePool>> negative_terms_;
  Buffer<float> positions_, next_positions_, moments_, linear_forces_;
};

}  // namespace mf
