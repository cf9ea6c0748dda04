// L-BFGS, preconditioned by a factorised graph Laplacian. Without that, a change would travel along
// only one edge of the graph in each step.
#include "layout/mvu/unfolding.hpp"

#include <cmath>
#include <deque>

#include "base/parallel.hpp"
#include "linalg/sparse/factorization.hpp"
#include "linalg/sparse/strip.hpp"

namespace mf {
namespace {

using Vector = Buffer<double>;

struct Options {
  // The steps that L-BFGS remembers. Each holds three arrays of the layout's size.
  std::size_t memory = 6;
  // After this many bisections a step length has no digits left.
  int max_trials = 50;
  // The usual constants of the Wolfe conditions for quasi-Newton methods.
  double sufficient_decrease = 1e-4, curvature = 0.9;
};
constexpr Options kOptions;

double dot(const Vector& a, const Vector& b) {
  Strip sums = Strip::zero();
  for (std::size_t i = 0; i < a.size(); i += Strip::kWidth) {
    for (int part = 0; part < Strip::kParts; ++part) {
      const std::size_t at = i + part * kLanes<double>;
      sums.parts[part] = xsimd::fma(load(&a[at]), load(&b[at]), sums.parts[part]);
    }
  }
  return xsimd::reduce_add(std::accumulate(sums.parts, sums.parts + Strip::kParts, Doubles(0.0)));
}

// result = a + factor * b
void combine(const Vector& a, double factor, const Vector& b, Vector& result) {
  result.resize(a.size());
  for (std::size_t i = 0; i < a.size(); i += kLanes<double>) {
    store(&result[i], xsimd::fma(Doubles(factor), load(&b[i]), load(&a[i])));
  }
}

struct Iterate {
  Vector position, gradient, preconditioned_gradient;
  double value = 0;
};

// Writes the gradient of minus the sum of squares about the mean, and returns that sum.
double variance(ConstMatrix<double> layout, Matrix<double> gradient) {
  Doubles squares(0.0);
  for (Index c = 0; c < layout.columns; c += kLanes<double>) {
    Doubles mean(0.0);
    for (Index i = 0; i < layout.rows; ++i) mean += load(&layout(i, c));
    mean /= static_cast<double>(layout.rows);
    for (Index i = 0; i < layout.rows; ++i) {
      const Doubles offset = load(&layout(i, c)) - mean;
      squares = xsimd::fma(offset, offset, squares);
      store(&gradient(i, c), -2.0 * offset);
    }
  }
  return xsimd::reduce_add(squares);
}

class Objective {
 public:
  Objective(const Constraints& constraints, Index width)
      : constraints_(constraints),
        width_(width),
        updated_(constraints.limits.size()),
        active_(updated_.size()) {}

  void evaluate(Iterate& at) {
    at.gradient.resize(at.position.size());
    const Index n = std::ssize(at.position) / width_;
    const ConstMatrix<double> layout(at.position.data(), n, width_);
    const Matrix<double> gradient(at.gradient.data(), n, width_);
    at.value = penalize(layout) - variance(layout, gradient);
    for (const Index e : ConstSpan<Index>(active_.data(), n_active_)) {
      const Index i = constraints_.ends(e, 0), j = constraints_.ends(e, 1);
      for (Index c = 0; c < width_; c += kLanes<double>) {
        const Doubles term = 2 * updated_[e] * (load(&layout(i, c)) - load(&layout(j, c)));
        store(&gradient(i, c), load(&gradient(i, c)) + term);
        store(&gradient(j, c), load(&gradient(j, c)) - term);
      }
    }
  }

 private:
  // Updates the multipliers, lists the active constraints, and returns their part of the value.
  double penalize(ConstMatrix<double> layout) {
    const double least = constraints_.is_equality ? -HUGE_VAL : 0;
    double sum = 0;
    Index n_active = 0;
    for (Index e = 0; e < constraints_.ends.rows; ++e) {
      const double *first = layout.row(constraints_.ends(e, 0)),
                   *second = layout.row(constraints_.ends(e, 1));
      Doubles squares(0.0);
      for (Index c = 0; c < width_; c += kLanes<double>) {
        const Doubles difference = load(first + c) - load(second + c);
        squares = xsimd::fma(difference, difference, squares);
      }
      const double multiplier = constraints_.multipliers[e], penalty = constraints_.penalties[e];
      const double excess = xsimd::reduce_add(squares) - constraints_.limits[e];
      const double updated = std::max(multiplier + penalty * excess, least);
      sum += (updated - multiplier) * (updated + multiplier) / (2 * penalty);
      updated_[e] = updated;
      active_[n_active] = e;
      n_active += updated != 0;
    }
    n_active_ = n_active;
    return sum;
  }

  const Constraints& constraints_;
  Index width_, n_active_ = 0;
  Vector updated_;
  Buffer<Index> active_;
};

// The last few steps, and the inverse Hessian that they imply.
class History {
 public:
  void add(const Iterate& from, const Iterate& to) {
    Step step;
    if (steps_.size() == kOptions.memory) {
      step = std::move(steps_.back());
      steps_.pop_back();
    }
    combine(to.position, -1, from.position, step.move);
    combine(to.gradient, -1, from.gradient, step.change);
    combine(to.preconditioned_gradient, -1, from.preconditioned_gradient,
            step.preconditioned_change);
    step.curvature = dot(step.move, step.change);
    if (!(step.curvature > 0)) return;
    scale_ = step.curvature / dot(step.change, step.preconditioned_change);
    steps_.push_front(std::move(step));
  }

  // The two-loop recursion. Solving is linear, so each gradient is solved only once.
  void times_gradient(const Iterate& at, Vector& result) {
    rest_ = at.gradient;
    result = at.preconditioned_gradient;
    for (Step& step : steps_) {
      step.share = dot(step.move, rest_) / step.curvature;
      combine(rest_, -step.share, step.change, rest_);
      combine(result, -step.share, step.preconditioned_change, result);
    }
    for (double& entry : result) entry *= scale_;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      combine(result, step->share - dot(step->change, result) / step->curvature, step->move,
              result);
    }
  }

 private:
  struct Step {
    Vector move, change, preconditioned_change;
    double curvature = 0, share = 0;
  };

  std::deque<Step> steps_;  // newest first
  Vector rest_;
  double scale_ = 1;
};

// A weak Wolfe line search against `ascent`, by doubling and bisection. Returns false if it fails.
bool search_line(Objective& objective, const Iterate& from, const Vector& ascent, double slope,
                 Iterate& to) {
  double too_short = 0, too_long = HUGE_VAL, length = 1;
  for (int trial = 0; trial < kOptions.max_trials; ++trial) {
    combine(from.position, -length, ascent, to.position);
    objective.evaluate(to);
    if (!(to.value <= from.value - kOptions.sufficient_decrease * length * slope)) {
      too_long = length;
    } else if (dot(to.gradient, ascent) > kOptions.curvature * slope) {
      too_short = length;
    } else {
      return true;
    }
    length = std::isinf(too_long) ? 2 * length : (too_short + too_long) / 2;
  }
  return false;
}

}  // namespace

void unfold(const Constraints& constraints, SparseRows<double> preconditioner, double tolerance,
            int max_steps, Matrix<double> layout) {
  Factorization factors(preconditioner, preconditioner);
  factors.factor(preconditioner, preconditioner);
  const auto solve = [&](Iterate& at) {
    at.preconditioned_gradient.resize(layout.size());
    factors.solve({at.gradient.data(), layout.rows, layout.columns}, false,
                  {at.preconditioned_gradient.data(), layout.rows, layout.columns});
  };
  Objective objective(constraints, layout.columns);
  Iterate current, next;
  current.position.assign(layout.data, layout.data + layout.size());
  objective.evaluate(current);
  solve(current);

  History history;
  Vector ascent;
  for (int step = 0;
       step < max_steps && dot(current.gradient, current.preconditioned_gradient) > tolerance;
       ++step) {
    history.times_gradient(current, ascent);
    if (!search_line(objective, current, ascent, dot(current.gradient, ascent), next)) break;
    solve(next);
    history.add(current, next);
    std::swap(current, next);
    poll_interrupt();
  }
  std::ranges::copy(current.position, layout.data);
}

}  // namespace mf
