// L-BFGS whose first guess at the Hessian is a factorised graph Laplacian. Without it, a pull would
// cross one edge of the graph in each step.
#include "layout/unfolding.hpp"

#include <cmath>
#include <deque>

#include "base/parallel.hpp"
#include "sparse/factorization.hpp"
#include "sparse/strip.hpp"

namespace mf {
namespace {

using Vector = Buffer<double>;

constexpr std::size_t kMemory = 6;
constexpr int kMaxTrials = 50;
// Wolfe's conditions: the share of the promised descent to gain, and of the slope to leave.
constexpr double kDescent = 1e-4, kSlope = 0.9;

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
  Vector position, gradient, solved_gradient;
  double value = 0;
};

// Writes the gradient of minus the sum of squares about the mean, and returns that sum.
double spread(ConstMatrix<double> layout, Matrix<double> gradient) {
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
  Objective(const Springs& springs, Index width)
      : springs_(springs),
        width_(width),
        tensions_(springs.limits.size()),
        taut_(tensions_.size()) {}

  void evaluate(Iterate& at) {
    at.gradient.resize(at.position.size());
    const Index n = std::ssize(at.position) / width_;
    const ConstMatrix<double> layout(at.position.data(), n, width_);
    const Matrix<double> gradient(at.gradient.data(), n, width_);
    at.value = stretch(layout) - spread(layout, gradient);
    for (const Index e : ConstSpan<Index>(taut_.data(), n_taut_)) {
      const Index i = springs_.ends(e, 0), j = springs_.ends(e, 1);
      for (Index c = 0; c < width_; c += kLanes<double>) {
        const Doubles pull = 2 * tensions_[e] * (load(&layout(i, c)) - load(&layout(j, c)));
        store(&gradient(i, c), load(&gradient(i, c)) + pull);
        store(&gradient(j, c), load(&gradient(j, c)) - pull);
      }
    }
  }

 private:
  // Finds the tensions, lists the edges that have any, and returns their part of the value.
  double stretch(ConstMatrix<double> layout) {
    const double least = springs_.is_equality ? -HUGE_VAL : 0;
    double sum = 0;
    Index n_taut = 0;
    for (Index e = 0; e < springs_.ends.rows; ++e) {
      const double *first = layout.row(springs_.ends(e, 0)),
                   *second = layout.row(springs_.ends(e, 1));
      Doubles squares(0.0);
      for (Index c = 0; c < width_; c += kLanes<double>) {
        const Doubles difference = load(first + c) - load(second + c);
        squares = xsimd::fma(difference, difference, squares);
      }
      const double multiplier = springs_.multipliers[e], penalty = springs_.penalties[e];
      const double excess = xsimd::reduce_add(squares) - springs_.limits[e];
      const double tension = std::max(multiplier + penalty * excess, least);
      sum += (tension - multiplier) * (tension + multiplier) / (2 * penalty);
      tensions_[e] = tension;
      taut_[n_taut] = e;
      n_taut += tension != 0;
    }
    n_taut_ = n_taut;
    return sum;
  }

  const Springs& springs_;
  Index width_, n_taut_ = 0;
  Vector tensions_;
  Buffer<Index> taut_;
};

// The last few steps, and the inverse Hessian that they imply.
class History {
 public:
  void add(const Iterate& from, const Iterate& to) {
    Step step;
    if (steps_.size() == kMemory) {
      step = std::move(steps_.back());
      steps_.pop_back();
    }
    combine(to.position, -1, from.position, step.move);
    combine(to.gradient, -1, from.gradient, step.change);
    combine(to.solved_gradient, -1, from.solved_gradient, step.solved_change);
    step.curvature = dot(step.move, step.change);
    if (!(step.curvature > 0)) return;
    scale_ = step.curvature / dot(step.change, step.solved_change);
    steps_.push_front(std::move(step));
  }

  // The two-loop recursion. Solving is linear, so each gradient is solved only once.
  void times_gradient(const Iterate& at, Vector& result) {
    rest_ = at.gradient;
    result = at.solved_gradient;
    for (Step& step : steps_) {
      step.share = dot(step.move, rest_) / step.curvature;
      combine(rest_, -step.share, step.change, rest_);
      combine(result, -step.share, step.solved_change, result);
    }
    for (double& entry : result) entry *= scale_;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      combine(result, step->share - dot(step->change, result) / step->curvature, step->move,
              result);
    }
  }

 private:
  struct Step {
    Vector move, change, solved_change;
    double curvature = 0, share = 0;
  };

  std::deque<Step> steps_;  // newest first
  Vector rest_;
  double scale_ = 1;
};

// Doubles and bisects the length of a step against `ascent`. Returns false if none will do.
bool search_line(Objective& objective, const Iterate& from, const Vector& ascent, double slope,
                 Iterate& to) {
  double too_short = 0, too_long = HUGE_VAL, length = 1;
  for (int trial = 0; trial < kMaxTrials; ++trial) {
    combine(from.position, -length, ascent, to.position);
    objective.evaluate(to);
    if (!(to.value <= from.value - kDescent * length * slope)) {
      too_long = length;
    } else if (dot(to.gradient, ascent) > kSlope * slope) {
      too_short = length;
    } else {
      return true;
    }
    length = std::isinf(too_long) ? 2 * length : (too_short + too_long) / 2;
  }
  return false;
}

}  // namespace

void unfold(const Springs& springs, SparseRows<double> stiffness, double tolerance, int max_steps,
            Matrix<double> layout) {
  Factorization factors(stiffness, stiffness);
  factors.factor(stiffness, stiffness);
  const auto solve = [&](Iterate& at) {
    at.solved_gradient.resize(layout.size());
    factors.solve({at.gradient.data(), layout.rows, layout.columns}, false,
                  {at.solved_gradient.data(), layout.rows, layout.columns});
  };
  Objective objective(springs, layout.columns);
  Iterate current, next;
  current.position.assign(layout.data, layout.data + layout.size());
  objective.evaluate(current);
  solve(current);

  History history;
  Vector ascent;
  for (int step = 0; step < max_steps && dot(current.gradient, current.solved_gradient) > tolerance;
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
