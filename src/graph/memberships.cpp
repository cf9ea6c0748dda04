// UMAP's smooth kNN distances. The logarithm of a row's sum is convex and falling in the precision
// 1 / sigma, so Newton's steps from zero approach the root from one side and need no bracket.
// Distances are first divided by their mean, which makes the solve free of units.
#include "graph/memberships.hpp"

#include <cmath>
#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;
// sigma is at least a thousandth of the mean distance, the point's own zero included.
constexpr float kMaxPrecision = 1000;
constexpr float kTolerance = 1e-6f;
constexpr int kMostSteps = 64;
// Stands in for the padding and for infinite distances, whose weight is zero.
constexpr float kFar = 1e30f;
// Nearly zero, but large enough that kFar gets no weight.
constexpr float kMinPrecision = 1e-20f;
// Smaller weights are dropped before they turn into subnormal numbers, which are slow.
constexpr float kLargestExponent = 80;

template <class T>
double local_radius(ConstSpan<T> distances, double connectivity) {
  const ConstSpan<T> positive(std::ranges::upper_bound(distances, T{0}), distances.end());
  if (positive.empty()) return 0;
  if (connectivity >= static_cast<double>(positive.size())) return positive.back();
  const auto whole = static_cast<Index>(connectivity);
  return std::lerp(whole > 0 ? double{positive[whole - 1]} : 0.0, double{positive[whole]},
                   connectivity - static_cast<double>(whole));
}

class RowSolver {
 public:
  explicit RowSolver(Index count)
      : target_(std::log2(static_cast<float>(count + 1))),
        excesses_(round_up(count, kWidth)),
        weights_(excesses_.size()) {}

  template <class T>
  void solve(ConstSpan<T> row, double connectivity, float* weights) {
    const ConstSpan<T> finite(
        row.begin(), std::ranges::partition_point(row, [](T d) { return std::isfinite(d); }));
    const double radius = local_radius(finite, connectivity);
    const double mean =
        std::accumulate(finite.begin(), finite.end(), 0.0) / static_cast<double>(finite.size() + 1);
    std::ranges::fill(excesses_, kFar);
    std::ranges::transform(finite, excesses_.begin(), [&](T distance) {
      return distance > radius ? static_cast<float>((distance - radius) / mean) : 0.0f;
    });

    float precision = kMinPrecision;
    for (int step = 0; step < kMostSteps; ++step) {
      const auto [sum, slope] = weigh(precision);
      if (sum <= target_ * (1 + kTolerance) || precision == kMaxPrecision) break;
      precision = std::min(precision + std::log(sum / target_) * sum / slope, kMaxPrecision);
    }
    std::copy_n(weights_.begin(), row.size(), weights);
  }

 private:
  // Sets the weights. Returns their sum, and how fast it falls with the precision.
  std::pair<float, float> weigh(float precision) {
    Floats sum(0), slope(0);
    for (Index e = 0; e < std::ssize(excesses_); e += kWidth) {
      const Floats excess = load(&excesses_[e]);
      const Floats exponent = xsimd::min(excess * precision, Floats(kLargestExponent));
      const Floats weight =
          xsimd::select(exponent < kLargestExponent, xsimd::exp(-exponent), Floats(0));
      store(&weights_[e], weight);
      sum += weight;
      slope = xsimd::fma(weight, excess, slope);
    }
    return {xsimd::reduce_add(sum), xsimd::reduce_add(slope)};
  }

  float target_;
  Buffer<float> excesses_, weights_;
};

}  // namespace

template <class T>
void fuzzy_memberships(ConstMatrix<T> distances, double connectivity, Matrix<float> weights) {
  parallel_for(
      distances.rows, chunk_size_for(32 * distances.columns),
      [&] { return RowSolver(distances.columns); },
      [&](Index begin, Index end, RowSolver& solver) {
        for (Index i = begin; i < end; ++i) {
          solver.solve(ConstSpan<T>(distances.row(i), distances.columns), connectivity,
                       weights.row(i));
        }
      });
}

template void fuzzy_memberships(ConstMatrix<float>, double, Matrix<float>);
template void fuzzy_memberships(ConstMatrix<double>, double, Matrix<float>);

}  // namespace mf
