// Perplexity calibration (entropic affinities), by Newton's method on the logarithm of the
// precision. The entropy is nearly linear in it, so four or five passes replace thirty bisections.
//
// A row is first reduced to energies: squared distances less the least, in a unit taken from the
// row itself. Neither the data's unit nor a remote neighbour can then overflow single precision.
#include "graph/perplexity.hpp"

#include <cmath>
#include <limits>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr float kEntropyTolerance = 1e-5f;
constexpr int kMostSteps = 64;
constexpr float kLongestStep = 2;
// The precision stays within e^40 of 1, at which the highest energy still has no weight.
constexpr float kLogPrecisionLimit = 40;
constexpr float kHighestEnergy = 1e20f;
// Smaller weights are zero, which keeps denormal numbers out of all later arithmetic.
constexpr float kLargestExponent = 50;

class RowCalibrator {
 public:
  explicit RowCalibrator(Index count)
      : count_(count),
        energies_(round_up(count, kLanes<float>), kHighestEnergy),
        weights_(energies_.size()) {}

  template <class T>
  void add_probabilities(const T* distances, double perplexity, float share, float* probabilities) {
    set_energies(distances, perplexity);
    const float scale = share / solve(static_cast<float>(std::log(perplexity)));
    for (Index j = 0; j < count_; ++j) probabilities[j] += scale * weights_[j];
  }

 private:
  struct Moments {
    float total, mean, variance;
  };

  // The neighbour whose rank is the perplexity gets an energy of 1.
  template <class T>
  void set_energies(const T* distances, double perplexity) {
    const double nearest = distances[0];
    Index rank = static_cast<Index>(std::min<double>(perplexity, count_ - 1));
    while (rank + 1 < count_ && distances[rank] == nearest) ++rank;
    const double gap = distances[rank] - nearest;
    const double per_gap = gap > 0 ? 1 / gap : 0;
    const double per_sum = gap > 0 ? 1 / (distances[rank] + nearest) : 0;
    for (Index j = 0; j < count_; ++j) {
      const double energy =
          (distances[j] - nearest) * per_gap * ((distances[j] + nearest) * per_sum);
      energies_[j] = static_cast<float>(energy < kHighestEnergy ? energy : kHighestEnergy);
    }
  }

  // Sets the weights, and returns their sum with the moments of their exponents.
  Moments weigh(float precision) {
    Floats total(0), first(0), second(0);
    for (std::size_t j = 0; j < energies_.size(); j += kLanes<float>) {
      const Floats exponent = xsimd::min(load(&energies_[j]) * precision, Floats(kLargestExponent));
      const Floats weight =
          xsimd::select(exponent < kLargestExponent, xsimd::exp(-exponent), Floats(0));
      store(&weights_[j], weight);
      total += weight;
      first += weight * exponent;
      second += weight * exponent * exponent;
    }
    const float sum = xsimd::reduce_add(total), mean = xsimd::reduce_add(first) / sum;
    return {sum, mean, xsimd::reduce_add(second) / sum - mean * mean};
  }

  // Returns the sum of the weights. An entropy that ties or too few neighbours put out of reach
  // is approached as closely as they allow.
  float solve(float entropy) {
    float low = -kLogPrecisionLimit, high = kLogPrecisionLimit, log_precision = 1;
    for (int step = 1;; ++step) {
      const Moments moments = weigh(std::exp(log_precision));
      const float excess = std::log(moments.total) + moments.mean - entropy;
      if (std::abs(excess) < kEntropyTolerance || step == kMostSteps) return moments.total;
      (excess > 0 ? low : high) = log_precision;
      const float slope = std::max(moments.variance, std::numeric_limits<float>::epsilon());
      log_precision += std::clamp(excess / slope, -kLongestStep, kLongestStep);
      if (log_precision <= low || log_precision >= high) log_precision = (low + high) / 2;
    }
  }

  Index count_;
  Buffer<float> energies_, weights_;
};

}  // namespace

template <class T>
void calibrate_perplexity(ConstMatrix<T> distances, ConstSpan<double> perplexities,
                          Matrix<float> probabilities) {
  const Index count = distances.columns;
  const float share = 1.0f / perplexities.size();
  parallel_for(
      distances.rows, chunk_size_for(8 * count), [&] { return RowCalibrator(count); },
      [&](Index begin, Index end, RowCalibrator& calibrator) {
        std::fill(probabilities.row(begin), probabilities.row(end), 0.0f);
        for (Index i = begin; i < end; ++i) {
          for (const double perplexity : perplexities) {
            calibrator.add_probabilities(distances.row(i), perplexity, share, probabilities.row(i));
          }
        }
      });
}

template void calibrate_perplexity(ConstMatrix<float>, ConstSpan<double>, Matrix<float>);
template void calibrate_perplexity(ConstMatrix<double>, ConstSpan<double>, Matrix<float>);

}  // namespace mf
