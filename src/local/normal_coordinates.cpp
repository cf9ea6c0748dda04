#include "local/normal_coordinates.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "linalg/small_matrices.hpp"

namespace mf {
namespace {

using Candidate = std::pair<double, std::int32_t>;  // a distance and a point

// True angles alone never undo a stretch of the chart, and its errors then grow exponentially with
// the depth of the tree. So each cosine goes this far towards the one that keeps the true distance
// to the reference, as it lies in the chart. Where the chart is right, the two are equal.
constexpr double kFeedback = 0.4;
constexpr Index kPointsPerPoll = 64;

// Least squares on the unit sphere: the direction whose cosines with some offsets fit best.
class DirectionFit {
 public:
  explicit DirectionFit(Index size)
      : size_(size),
        normal_(size * size),
        axes_(size * size),
        right_(size),
        outward_(size),
        values_(size),
        rotated_right_(size),
        solution_(size) {}

  void clear() {
    for (auto* sums : {&normal_, &right_, &outward_}) std::ranges::fill(*sums, 0);
  }

  // A reference at this offset from the anchor, with its true distances from the anchor and from
  // the new point. All are in units of the step. Near references tell little, and weigh little.
  void add(const std::vector<double>& offset, double from_anchor, double from_point) {
    const auto cosine_with = [&](double side) {
      return (1 + side * side - from_point * from_point) / (2 * side);
    };
    const double length = std::sqrt(dot(offset.data(), offset));
    const double cosine = std::lerp(cosine_with(from_anchor), cosine_with(length), kFeedback);
    if (!std::isfinite(cosine)) return;
    for (Index a = 0; a < size_; ++a) {
      right_[a] += offset[a] * length * cosine;
      outward_[a] -= offset[a];
      for (Index b = 0; b < size_; ++b) normal_[a * size_ + b] += offset[a] * offset[b];
    }
  }

  void solve(double* direction) {
    small_eigenpairs({normal_.data(), 1, size_ * size_}, size_, {values_.data(), 1, size_},
                     {axes_.data(), 1, size_ * size_});
    for (Index a = 0; a < size_; ++a) rotated_right_[a] = dot(axis(a), right_);
    if (const double squares = find_multiplier(); squares < 1 - kAccuracy) {
      // The references leave the last axis open. The point goes to the side away from them.
      const double missing = std::sqrt(1 - squares + solution_.back() * solution_.back());
      solution_.back() = std::copysign(missing, dot(axis(size_ - 1), outward_));
    }
    const double norm = std::sqrt(dot(solution_.data(), solution_));
    std::fill_n(direction, size_, 0.0);
    for (Index a = 0; a < size_; ++a) {
      for (Index c = 0; c < size_; ++c) direction[c] += solution_[a] / norm * axis(a)[c];
    }
  }

 private:
  static constexpr double kAccuracy = 1e-14;
  static constexpr int kMaxSteps = 60;

  static double dot(const double* a, const std::vector<double>& b) {
    return std::inner_product(b.begin(), b.end(), a, 0.0);
  }

  const double* axis(Index a) const { return axes_.data() + a * size_; }

  // Solves the secular equation: shifts the eigenvalues until the solution has length 1. Returns
  // its squared length. Newton's method on the inverse length converges from below.
  double find_multiplier() {
    const auto gap = [&](Index a) { return values_[a] - values_.back(); };
    double shift = kAccuracy * (values_.front() + 1), squares = 0;
    for (Index a = 0; a < size_; ++a) shift = std::max(shift, std::abs(rotated_right_[a]) - gap(a));
    for (int step = 0; step < kMaxSteps; ++step) {
      double slope = squares = 0;
      for (Index a = 0; a < size_; ++a) {
        solution_[a] = rotated_right_[a] / (gap(a) + shift);
        squares += solution_[a] * solution_[a];
        slope += solution_[a] * solution_[a] / (gap(a) + shift);
      }
      if (squares < 1 + kAccuracy) break;
      shift += squares / slope * (std::sqrt(squares) - 1);
    }
    return squares;
  }

  Index size_;
  std::vector<double> normal_, axes_, right_, outward_, values_, rotated_right_, solution_;
};

}  // namespace

void choose_references(SparseRows<double> graph, ConstSpan<std::int32_t> ranks, Index first_rank,
                       ConstSpan<std::int32_t> anchors, Matrix<std::int32_t> references) {
  parallel_for(references.rows, 256, [&](Index begin, Index end) {
    std::vector<Candidate> candidates;
    for (Index i = begin; i < end; ++i) {
      const std::int32_t anchor = anchors[i];
      const auto add_placed_neighbors = [&](Index point, double distance) {
        for (Index e = graph.begin(point); e < graph.end(point); ++e) {
          const std::int32_t other = graph.columns[e];
          if (other == anchor || ranks[other] >= first_rank + i) continue;
          candidates.emplace_back(distance + graph.values[e], other);
        }
      };
      candidates.clear();
      add_placed_neighbors(anchor, 0);
      if (std::ssize(candidates) < references.columns) {
        for (Index e = graph.begin(anchor); e < graph.end(anchor); ++e) {
          add_placed_neighbors(graph.columns[e], graph.values[e]);
        }
      }
      std::ranges::sort(candidates);

      std::int32_t *first = references.row(i), *next = first, *last = references.row(i + 1);
      for (auto candidate = candidates.begin(); candidate < candidates.end() && next < last;
           ++candidate) {
        if (std::find(first, next, candidate->second) == next) *next++ = candidate->second;
      }
      std::fill(next, last, anchor);
    }
  });
}

void place_by_angles(ConstSpan<std::int32_t> anchors, ConstSpan<double> lengths,
                     ConstMatrix<std::int32_t> references, ConstMatrix<double> from_anchor,
                     ConstMatrix<double> from_point, ConstMatrix<double> layout,
                     Matrix<double> placed) {
  const Index size = layout.columns;
  DirectionFit fit(size);
  std::vector<double> offset(size);
  for (Index i = 0; i < placed.rows; ++i) {
    if (i % kPointsPerPoll == 0) poll_interrupt();
    const double* anchor = layout.row(anchors[i]);
    fit.clear();
    for (Index j = 0; j < references.columns; ++j) {
      for (Index c = 0; c < size; ++c) {
        offset[c] = (layout(references(i, j), c) - anchor[c]) / lengths[i];
      }
      fit.add(offset, from_anchor(i, j), from_point(i, j));
    }
    fit.solve(offset.data());
    for (Index c = 0; c < size; ++c) placed(i, c) = anchor[c] + lengths[i] * offset[c];
  }
}

}  // namespace mf
