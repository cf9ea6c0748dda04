// The repulsion on a point is the gradient of one potential, the sum of the kernel over all points,
// and the kernel is smooth at the scale of a unit. So no pair of points is ever visited: points are
// anterpolated to a grid by cubic B-splines, a short stencil on each level turns the masses into
// the potential, and the same splines interpolate it back. Each point's self-interaction is
// removed.
#include "layout/tsne/multilevel_summation.hpp"

#include <cmath>
#include <cstring>

#include "base/counting_sort.hpp"
#include "base/parallel.hpp"
#include "layout/tsne/point_lanes.hpp"

namespace mf::tsne {
namespace {

constexpr int kSplineNodes = 4;
// Up to this many nodes for each point, the grids cost less than the points do.
constexpr double kFreeNodesPerPoint = 0.5;
// Bounds the refinement, so that the square of a spacing stays far from underflow.
constexpr int kMostHalvings = 40;
constexpr Index kPointsPerChunk = 1024, kPointsPerBound = 1 << 15;
// From this many points on, they are sorted into bands of this many rows of the grid.
constexpr Index kLeastBandedPoints = 100'000, kBandRows = 8;

// Row p holds the coefficients of t^p in the four splines that cover a cell.
constexpr float kSplines[4][kSplineNodes] = {{1 / 6.0f, 4 / 6.0f, 1 / 6.0f, 0},
                                             {-0.5f, 0, 0.5f, 0},
                                             {0.5f, -1, 0.5f, 0},
                                             {-1 / 6.0f, 0.5f, -0.5f, 1 / 6.0f}};

using NodeLanes = std::array<Floats, kSplineNodes>;

struct Spline {
  NodeLanes values, slopes;

  explicit Spline(Floats t) {
    for (int k = 0; k < kSplineNodes; ++k) {
      values[k] = ((kSplines[3][k] * t + kSplines[2][k]) * t + kSplines[1][k]) * t + kSplines[0][k];
      slopes[k] = (3 * kSplines[3][k] * t + 2 * kSplines[2][k]) * t + kSplines[1][k];
    }
  }
};

Floats dot(const NodeLanes& a, const NodeLanes& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
}

// Entry k sums a[i] * b[j] over the nodes with |i - j| = k.
NodeLanes sum_by_lag(const NodeLanes& a, const NodeLanes& b) {
  return {dot(a, b), a[0] * b[1] + a[1] * (b[0] + b[2]) + a[2] * (b[1] + b[3]) + a[3] * b[2],
          a[0] * b[2] + a[1] * b[3] + a[2] * b[0] + a[3] * b[1], a[0] * b[3] + a[3] * b[0]};
}

// A potential and its slopes, for a spacing of 1.
struct Reading {
  Floats value{0}, slope_x{0}, slope_y{0};
};

// Weighs a 4 x 4 block, whose rows come from row(k), by a pair of splines.
template <class Row>
inline Reading read_block(Row row, const NodeLanes& x, const NodeLanes& x_slopes,
                          const NodeLanes& y, const NodeLanes& y_slopes) {
  Reading reading;
  for (int k = 0; k < kSplineNodes; ++k) {
    const NodeLanes nodes = row(k);
    const Floats along = dot(nodes, x);
    reading.value += along * y[k];
    reading.slope_x += dot(nodes, x_slopes) * y[k];
    reading.slope_y += along * y_slopes[k];
  }
  return reading;
}

Reading read_own_potential(const Stencil& stencil, const Spline& x, const Spline& y) {
  const auto row = [&](int k) {
    return NodeLanes{stencil[k][0], stencil[k][1], stencil[k][2], stencil[k][3]};
  };
  return read_block(row, sum_by_lag(x.values, x.values), sum_by_lag(x.slopes, x.values),
                    sum_by_lag(y.values, y.values), sum_by_lag(y.slopes, y.values));
}

// The first of the nodes under each point, and how far into its cell the point lies.
struct Cells {
  std::int32_t corners[kWidth];
  PointLanes<2> fractions;

  Cells(ConstMatrix<float> layout, Index first, const Frame& frame, Index stride) {
    load_points<2>(layout, first, fractions);
    std::array<Ints, 2> cells;
    for (int axis = 0; axis < 2; ++axis) {
      const Floats place = (fractions[axis] - frame.origin[axis]) * (1 / frame.spacing);
      const auto last = static_cast<std::int32_t>(frame.counts[axis]) - kSplineNodes;
      cells[axis] = xsimd::clip(xsimd::to_int(place), Ints(0), Ints(last));
      fractions[axis] = place - xsimd::to_float(cells[axis]);
    }
    store(corners, cells[1] * static_cast<std::int32_t>(stride) + cells[0]);
  }
};

// The least and the greatest coordinates, from x and y in alternate lanes.
using Bounds = std::array<std::array<float, 2>, 2>;
Bounds bounds(ConstMatrix<float> layout) {
  std::array low{layout(0, 0), layout(0, 1)}, high = low;
  const auto include = [&](Index at, float lower, float higher) {
    low[at % 2] = std::min(low[at % 2], lower);
    high[at % 2] = std::max(high[at % 2], higher);
  };
  Index at = 0;
  if (layout.size() >= kWidth) {
    Floats least = load(layout.data), most = least;
    for (; at + kWidth <= layout.size(); at += kWidth) {
      least = xsimd::min(least, load(layout.data + at));
      most = xsimd::max(most, load(layout.data + at));
    }
    for (int lane = 0; lane < kWidth; ++lane) include(lane, least.get(lane), most.get(lane));
  }
  for (; at < layout.size(); ++at) include(at, layout.data[at], layout.data[at]);
  return {low, high};
}

// The corners of each part's box are points whose box is that of the whole.
Bounds bounds_in_parts(ConstMatrix<float> layout) {
  const Index n_parts = divide_up(layout.rows, kPointsPerBound);
  Buffer<float> storage(4 * n_parts);
  const Matrix<float> corners(storage.data(), 2 * n_parts, 2);
  parallel_for(layout.rows, kPointsPerBound, [&](Index begin, Index end) {
    const Bounds box = bounds({layout.row(begin), end - begin, 2});
    for (int side = 0; side < 2; ++side) {
      std::ranges::copy(box[side], corners.row(2 * (begin / kPointsPerBound) + side));
    }
  });
  return bounds(corners);
}

}  // namespace

// Spacings are powers of √2 times the widest, and nodes stay on their multiples, so that the small
// errors of the grid change little from step to step.
Frame frame_around(ConstMatrix<float> layout, float widest_spacing) {
  const auto [low, high] = bounds_in_parts(layout);
  const double extent = std::max(high[0] - low[0], high[1] - low[1]);
  const double free_spacing = extent / std::sqrt(kFreeNodesPerPoint * layout.rows);
  const double halvings = std::floor(2 * std::log2(widest_spacing / free_spacing)) / 2;
  Frame frame;
  frame.spacing = widest_spacing * std::exp2(-std::clamp<double>(halvings, 0, kMostHalvings));
  for (int axis = 0; axis < 2; ++axis) {
    frame.origin[axis] = std::min(low[axis], std::floor(low[axis] / frame.spacing) * frame.spacing);
    frame.counts[axis] =
        std::ceil((high[axis] - frame.origin[axis]) / frame.spacing) + kSplineNodes;
  }
  return frame;
}

void MultilevelSum::solve(ConstMatrix<float> layout, const Frame& frame) {
  const auto width = static_cast<Index>(frame.counts[0]);
  const auto height = static_cast<Index>(frame.counts[1]);
  int n_levels = 2;
  for (Index count = coarser_count(std::max(width, height)); count > kRadius + 1; ++n_levels) {
    count = coarser_count(count);
  }
  if (frame.spacing != frame_.spacing || n_levels != std::ssize(split_.stencils)) {
    split_ = split_kernel(power_, frame.spacing, n_levels);
    masses_.resize(n_levels);
    potentials_.resize(n_levels);
  }
  frame_ = frame;

  masses_[0].reset(width, height);
  layout.rows < kLeastBandedPoints ? anterpolate(layout) : anterpolate_by_bands(layout);
  for (int level = 1; level < n_levels; ++level) restrict_to(masses_[level - 1], masses_[level]);
  for (int level = n_levels - 1; level >= 0; --level) {
    convolve(masses_[level], split_.stencils[level], potentials_[level]);
    if (level + 1 < n_levels) add_prolonged(potentials_[level + 1], potentials_[level]);
  }
}

// A band's splines reach into the next band and no further, so every other band can run at once.
void MultilevelSum::anterpolate_by_bands(ConstMatrix<float> layout) {
  const Index n_bands = divide_up(masses_[0].height(), kBandRows);
  banded_.resize(layout.size());
  const Matrix<float> sorted(banded_.data(), layout.rows, 2);
  const auto starts = counting_sort(
      layout.rows, n_bands,
      [=, origin = frame_.origin[1], scale = 1 / (kBandRows * frame_.spacing)](Index i) {
        return std::clamp<Index>(Index((layout.data[2 * i + 1] - origin) * scale), 0, n_bands - 1);
      },
      [=](Index i, Index at) {
        std::memcpy(sorted.data + 2 * at, layout.data + 2 * i, 2 * sizeof(float));
      });
  for (const Index parity : {0, 1}) {
    parallel_for((n_bands + 1 - parity) / 2, 1, [&](Index pair, Index) {
      const Index band = 2 * pair + parity;
      anterpolate({sorted.row(starts[band]), starts[band + 1] - starts[band], 2});
    });
  }
}

void MultilevelSum::anterpolate(ConstMatrix<float> layout) {
  using Row = xsimd::make_sized_batch_t<float, kSplineNodes>;
  const auto power = [](int p) { return Row::load_unaligned(kSplines[p]); };
  float* const nodes = masses_[0].row(0);
  const Index stride = masses_[0].stride();
  for (Index first = 0; first < layout.rows; first += kWidth) {
    const Cells cells(layout, first, frame_, stride);
    const Spline y(cells.fractions[1]);
    float x_fractions[kWidth], y_values[kSplineNodes][kWidth];
    store(x_fractions, cells.fractions[0]);
    for (int k = 0; k < kSplineNodes; ++k) store(y_values[k], y.values[k]);
    for (Index lane = 0; lane < std::min<Index>(kWidth, layout.rows - first); ++lane) {
      const Row t(x_fractions[lane]);
      const Row x_values = ((power(3) * t + power(2)) * t + power(1)) * t + power(0);
      for (int k = 0; k < kSplineNodes; ++k) {
        float* row = nodes + cells.corners[lane] + k * stride;
        (Row::load_unaligned(row) + x_values * y_values[k][lane]).store_unaligned(row);
      }
    }
  }
}

double MultilevelSum::repel(ConstMatrix<float> layout, Matrix<float> repulsion) const {
  const Grid& potential = potentials_[0];
  const float scale = -1 / (2 * power_ * frame_.spacing);
  const double total = parallel_sum(layout.rows, kPointsPerChunk, [&](Index begin, Index end) {
    double sum = 0;
    for (Index first = begin; first < end; first += kWidth) {
      const Cells cells(layout, first, frame_, potential.stride());
      const auto row = [&](int k) {
        const float* nodes = potential.row(k);
        const auto left = gather_pairs([&](int lane) { return nodes + cells.corners[lane]; });
        const auto right = gather_pairs([&](int lane) { return nodes + cells.corners[lane] + 2; });
        return NodeLanes{left[0], left[1], right[0], right[1]};
      };
      const Spline x(cells.fractions[0]), y(cells.fractions[1]);
      const Reading all = read_block(row, x.values, x.slopes, y.values, y.slopes);
      const Reading own = read_own_potential(split_.stencils[0], x, y);
      sum += sum_first(all.value - own.value, end - first);
      store_points<2>({scale * (all.slope_x - own.slope_x), scale * (all.slope_y - own.slope_y)},
                      first, repulsion);
    }
    return sum;
  });
  const double n = static_cast<double>(layout.rows);
  return total + n * (n * split_.offset - split_.smooth_self);
}

}  // namespace mf::tsne
