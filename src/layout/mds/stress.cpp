// The gradient of raw stress, as SMACOF needs it. One point meets a vector of others at a time. The
// root and the division bound the speed, so each pair is visited once and acts on both its points.
#include "layout/mds/stress.hpp"

#include <array>

#include "linalg/pair_sums.hpp"

namespace mf {
namespace {

// The pairs of one point. With kFixed coordinates, as opposed to 0 for any number, its own force
// stays in registers.
template <class T, int kFixed>
class PointPairs {
 public:
  PointPairs(ConstMatrix<T> layout, Index i, Matrix<T> sums, Lanes<T>* spare)
      : layout_(layout), i_(i), sums_(sums), spare_(spare) {
    for (Index c = 0; c < dimensions(); ++c) force(c) = T{0};
  }

  void add(Index j, Lanes<T> target, Lanes<T> weight) {
    const auto difference = [&](Index c) { return layout_(c, i_) - load(&layout_(c, j)); };
    // Coincident points have no direction between them, and this keeps their ratio finite.
    Lanes<T> squared(std::numeric_limits<T>::min());
    for (Index c = 0; c < dimensions(); ++c) {
      squared = xsimd::fma(difference(c), difference(c), squared);
    }
    const Lanes<T> distance = xsimd::sqrt(squared);
    const Lanes<T> residual = target - distance, weighted = weight * residual;
    const Lanes<T> strength = weighted / distance;
    stress_ = xsimd::fma(weighted, residual, stress_);
    squares_ = xsimd::fma(weight, squared, squares_);
    for (Index c = 0; c < dimensions(); ++c) {
      const Lanes<T> term = strength * difference(c);
      force(c) += term;
      store(&sums_(c, j), load(&sums_(c, j)) - term);
    }
  }

  void finish() {
    for (Index c = 0; c < dimensions(); ++c) sums_(c, i_) += xsimd::reduce_add(force(c));
    sums_(dimensions(), i_) = xsimd::reduce_add(stress_);
    sums_(dimensions() + 1, i_) = xsimd::reduce_add(squares_);
  }

 private:
  Index dimensions() const { return kFixed > 0 ? kFixed : layout_.rows; }
  Lanes<T>& force(Index c) { return kFixed > 0 ? force_[c] : spare_[c]; }

  ConstMatrix<T> layout_;
  Index i_;
  Matrix<T> sums_;
  Lanes<T>* spare_;
  std::array<Lanes<T>, kFixed> force_;
  Lanes<T> stress_{T{0}}, squares_{T{0}};
};

template <class T, int kFixed>
void add_band(ConstMatrix<T> targets, T scale, ConstMatrix<T> weights, ConstMatrix<T> layout,
              Index begin, Index end, Matrix<T> sums) {
  const Index n = targets.rows;
  const bool is_weighted = weights.rows > 0;
  const Buffer<T> ones(is_weighted ? 0 : n, T{1});
  Buffer<Lanes<T>> spare(layout.rows);
  for (Index i = begin; i < end; ++i) {
    const T *target = targets.row(i), *weight = is_weighted ? weights.row(i) : ones.data();
    PointPairs<T, kFixed> pairs(layout, i, sums, spare.data());
    for (Index j = i - i % kLanes<T>; j < n; j += kLanes<T>) {
      const bool is_whole = j > i && j + kLanes<T> <= n;
      const Lanes<T> w = is_whole ? load(weight + j) : load_within<T>(weight, j, i + 1, n);
      const Lanes<T> t = is_whole ? load(target + j) : load_within<T>(target, j, i + 1, n);
      pairs.add(j, xsimd::select(w > T{0}, t * scale, Lanes<T>(T{0})), w);
    }
    pairs.finish();
  }
}

}  // namespace

template <class T>
void stress_forces(ConstMatrix<T> targets, double scale, ConstMatrix<T> weights,
                   ConstMatrix<double> layout, Matrix<double> sums) {
  const PaddedRows<T> padded(layout, layout.rows);
  const auto add = layout.rows == 2   ? add_band<T, 2>
                   : layout.rows == 3 ? add_band<T, 3>
                                      : add_band<T, 0>;
  sum_over_pairs<T>(sums, [&](Index begin, Index end, Matrix<T> table) {
    add(targets, static_cast<T>(scale), weights, padded.view(), begin, end, table);
  });
}

template void stress_forces(ConstMatrix<float>, double, ConstMatrix<float>, ConstMatrix<double>,
                            Matrix<double>);
template void stress_forces(ConstMatrix<double>, double, ConstMatrix<double>, ConstMatrix<double>,
                            Matrix<double>);

}  // namespace mf
