// One point meets a vector of others at a time. The root and the division bound the speed, so each
// pair is visited once and pushes both its points.
#include "layout/stress.hpp"

#include <array>

#include "layout/pair_sums.hpp"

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
    // Coincident points have no difference to push along, and this keeps their ratio finite.
    Lanes<T> squared(std::numeric_limits<T>::min());
    for (Index c = 0; c < dimensions(); ++c) {
      squared = xsimd::fma(difference(c), difference(c), squared);
    }
    const Lanes<T> distance = xsimd::sqrt(squared);
    const Lanes<T> shortfall = target - distance, weighted = weight * shortfall;
    const Lanes<T> strength = weighted / distance;
    stress_ = xsimd::fma(weighted, shortfall, stress_);
    squares_ = xsimd::fma(weight, squared, squares_);
    for (Index c = 0; c < dimensions(); ++c) {
      const Lanes<T> push = strength * difference(c);
      force(c) += push;
      store(&sums_(c, j), load(&sums_(c, j)) - push);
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

// One step of majorisation: to the mean of the places where each target alone would be met.
// Returns the square of its length.
double step_point(const double* targets, ConstMatrix<double> layout, double* point,
                  Buffer<Doubles>& force) {
  Doubles n_known(0.0);
  std::ranges::fill(force, Doubles(0.0));
  for (Index j = 0; j < layout.columns; j += kLanes<double>) {
    const auto difference = [&](Index c) { return point[c] - load(&layout(c, j)); };
    Doubles squared(std::numeric_limits<float>::min());
    for (Index c = 0; c < layout.rows; ++c) {
      squared = xsimd::fma(difference(c), difference(c), squared);
    }
    const Doubles target = load(targets + j);
    const auto is_missing = xsimd::isnan(target);
    const Doubles strength =
        xsimd::select(is_missing, Doubles(0.0), target / xsimd::sqrt(squared) - 1.0);
    n_known += xsimd::select(is_missing, Doubles(0.0), Doubles(1.0));
    for (Index c = 0; c < layout.rows; ++c) force[c] += strength * difference(c);
  }
  double moved = 0;
  for (Index c = 0; c < layout.rows; ++c) {
    const double step = xsimd::reduce_add(force[c]) / xsimd::reduce_add(n_known);
    point[c] += step;
    moved += step * step;
  }
  return moved;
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

void listed_distances(ConstMatrix<std::int32_t> pairs, ConstMatrix<double> layout,
                      Span<double> distances) {
  parallel_for(pairs.rows, chunk_size_for(4 * layout.columns), [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      const double *first = layout.row(pairs(p, 0)), *second = layout.row(pairs(p, 1));
      double squared = 0;
      for (Index c = 0; c < layout.columns; ++c) {
        squared += (first[c] - second[c]) * (first[c] - second[c]);
      }
      distances[p] = squared;
    }
    for (Index p = begin; p < end; ++p) distances[p] = std::sqrt(distances[p]);
  });
}

void listed_forces(ConstMatrix<std::int32_t> pairs, ConstSpan<double> strengths,
                   ConstMatrix<double> layout, Matrix<double> forces) {
  // Any pair may touch any point, so each share of the list has a table to itself.
  constexpr Index kMostShares = 32, kLeastShare = 1 << 14;
  const Index share = std::max(divide_up(pairs.rows, kMostShares), kLeastShare);
  std::vector<Buffer<double>> tables(divide_up(pairs.rows, share));
  parallel_for(pairs.rows, share, [&](Index begin, Index end) {
    tables[begin / share].assign(forces.size(), 0.0);
    const Matrix<double> table(tables[begin / share].data(), forces.rows, forces.columns);
    for (Index c = 0; c < layout.columns; ++c) {
      for (Index p = begin; p < end; ++p) {
        const double push = strengths[p] * (layout(pairs(p, 0), c) - layout(pairs(p, 1), c));
        table(c, pairs(p, 0)) += push;
        table(c, pairs(p, 1)) -= push;
      }
    }
  });
  std::fill_n(forces.data, forces.size(), 0.0);
  for (const Buffer<double>& table : tables) {
    for (Index k = 0; k < forces.size(); ++k) forces.data[k] += table[k];
  }
}

void minimize_own_stress(ConstMatrix<double> targets, ConstMatrix<double> layout, double tolerance,
                         int max_steps, Matrix<double> points) {
  const PaddedRows<double> padded(layout, layout.rows);
  parallel_for(points.rows, 1, [&](Index i, Index) {
    Buffer<double> own(padded.view().columns, std::numeric_limits<double>::quiet_NaN());
    std::copy_n(targets.row(i), targets.columns, own.data());
    Buffer<Doubles> force(layout.rows);
    for (int step = 0; step < max_steps; ++step) {
      if (step_point(own.data(), padded.view(), points.row(i), force) <= tolerance * tolerance)
        break;
    }
  });
}

}  // namespace mf
