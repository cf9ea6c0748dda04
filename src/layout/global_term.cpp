// Scale-free stress between groups. With y_g a group's centroid on the map, w_g its share of the
// points and t_gh its distance to another in the data, Guttman's transform is
//
//   B_g = sum over h of w_h t_gh (y_g - y_h) / |y_g - y_h|,
//
// and y_g - a B_g is the gradient against the targets a t. The scale a makes it orthogonal to the
// map, whose size then stays free. A step makes two passes over the points; all else is on groups.
#include "layout/global_term.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

// Each chunk sums into a table of its own, so the order of the sums is fixed.
constexpr Index kSummedPoints = 32768;
constexpr Index kSpreadPoints = 8192;
constexpr float kTiny = std::numeric_limits<float>::min();

// Calls body(dimension), with a constant for the plane so that its loops unroll.
template <class Body>
void with_plane_fixed(Index dimension, Body body) {
  dimension == 2 ? body(std::integral_constant<Index, 2>{}) : body(dimension);
}

// first = first * keep + second * factor
template <class Columns>
void combine(Columns& first, double keep, const Columns& second, double factor) {
  for (Index axis = 0; axis < std::ssize(first); ++axis) {
    std::ranges::transform(first[axis], second[axis], first[axis].begin(), [=](float a, float b) {
      return static_cast<float>(a * keep + b * factor);
    });
  }
}

}  // namespace

GlobalTerm::GlobalTerm(ConstSpan<std::int32_t> groups, ConstMatrix<float> distances,
                       SparseRows<float> affinity)
    : groups_(groups),
      affinity_(affinity),
      n_groups_(distances.rows),
      stride_(round_up(n_groups_, kLanes<float>)),
      masses_(stride_),
      weighted_distances_(n_groups_ * stride_),
      inverse_degrees_(n_groups_) {
  std::vector<Index> sizes(n_groups_);
  for (std::int32_t group : groups) ++sizes[group];
  for (Index g = 0; g < n_groups_; ++g) masses_[g] = static_cast<float>(sizes[g]) / groups.size();
  for (Index g = 0; g < n_groups_; ++g) {
    std::transform(distances.row(g), distances.row(g + 1), masses_.begin(),
                   &weighted_distances_[g * stride_], std::multiplies{});
    const auto weights = affinity.values.begin();
    const float degree =
        std::accumulate(weights + affinity.begin(g), weights + affinity.end(g), 0.0f);
    inverse_degrees_[g] = degree > kTiny ? 1 / degree : 0;
  }
}

void GlobalTerm::add_gradient(ConstMatrix<float> layout, ConstSpan<float> shares, GlobalStep step,
                              Matrix<float> gradient) {
  const Columns means = group_means(layout, shares);
  Columns map(means.begin(), means.end() - 1);
  centre(map);
  const double radius = std::sqrt(dot(map, map));
  if (!(radius > kTiny)) return;
  combine(map, 1 / radius, map, 0);
  if (step.refreshes || guttman_.empty()) guttman_ = guttman_transform(map);
  const Columns by_group = smoothed_gradient(map, step.n_smoothings);

  const float scale = radius / (1 / step.most_curvature + radius * radius / step.strength);
  const float inverse_reach = 1 / (step.reach * radius);
  parallel_for(layout.rows, kSpreadPoints, [&](Index begin, Index end) {
    with_plane_fixed(layout.columns, [&](auto dimension) {
      for (Index i = begin; i < end; ++i) {
        const Index g = groups_[i];
        float taper = 1;
        for (Index axis = 0; axis < dimension; ++axis) {
          const float offset = (layout(i, axis) - means[axis][g]) * inverse_reach;
          taper -= offset * offset;
        }
        const float share = shares.empty() ? 1 : shares[i] / (means[dimension][g] + kTiny);
        const float factor = scale * share * std::max(taper, 0.0f);
        for (Index axis = 0; axis < dimension; ++axis)
          gradient(i, axis) += factor * by_group[axis][g];
      }
    });
  });
}

// The centroids, and then the mean shares.
GlobalTerm::Columns GlobalTerm::group_means(ConstMatrix<float> layout,
                                            ConstSpan<float> shares) const {
  const Index width = layout.columns + 1, size = n_groups_ * width;
  Buffer<double> tables(divide_up(layout.rows, kSummedPoints) * size, 0.0);
  parallel_for(layout.rows, kSummedPoints, [&](Index begin, Index end) {
    double* table = &tables[begin / kSummedPoints * size];
    with_plane_fixed(layout.columns, [&](auto dimension) {
      for (Index i = begin; i < end; ++i) {
        double* sum = table + groups_[i] * (dimension + 1);
        for (Index axis = 0; axis < dimension; ++axis) sum[axis] += layout(i, axis);
        if (!shares.empty()) sum[dimension] += shares[i];
      }
    });
  });
  Columns means(width, Column(stride_));
  for (Index g = 0; g < n_groups_; ++g) {
    for (Index axis = 0; axis < width; ++axis) {
      double sum = 0;
      for (Index at = g * width + axis; at < std::ssize(tables); at += size) sum += tables[at];
      means[axis][g] = static_cast<float>(sum / (masses_[g] * layout.rows));
    }
  }
  return means;
}

GlobalTerm::Columns GlobalTerm::guttman_transform(const Columns& map) const {
  Columns result(map.size(), Column(stride_));
  parallel_for(n_groups_, chunk_size_for(stride_), [&](Index begin, Index end) {
    Column ratios(stride_);
    with_plane_fixed(std::ssize(map), [&](auto dimension) {
      for (Index g = begin; g < end; ++g) {
        const auto offsets = [&](Index axis, Index h) {
          return map[axis][g] - load(&map[axis][h]);
        };
        for (Index h = 0; h < stride_; h += kLanes<float>) {
          Floats squared(kTiny);  // Coincident groups have no direction, and add nothing.
          for (Index axis = 0; axis < dimension; ++axis)
            squared += offsets(axis, h) * offsets(axis, h);
          store(&ratios[h], load(&weighted_distances_[g * stride_ + h]) / xsimd::sqrt(squared));
        }
        for (Index axis = 0; axis < dimension; ++axis) {
          Floats sum(0);
          for (Index h = 0; h < stride_; h += kLanes<float>)
            sum += load(&ratios[h]) * offsets(axis, h);
          result[axis][g] = xsimd::reduce_add(sum);
        }
      }
    });
  });
  return result;
}

// For a centred map of radius 1. The result neither shifts nor scales it.
GlobalTerm::Columns GlobalTerm::smoothed_gradient(const Columns& map, int n_smoothings) const {
  Columns gradient = map, next = map;
  const double agreement = dot(map, guttman_);
  combine(gradient, 1, guttman_, agreement > 0 ? -1 / agreement : 0);
  for (int pass = 0; pass < n_smoothings; ++pass, gradient.swap(next)) {
    // Two axes share a pass over the walk. An odd last one is paired with itself.
    for (Index axis = 0; axis < std::ssize(map); axis += 2) {
      const Index other = std::min<Index>(axis + 1, std::ssize(map) - 1);
      for (Index g = 0; g < n_groups_; ++g) {
        float first = 0, second = 0;
        for (Index e = affinity_.begin(g); e < affinity_.end(g); ++e) {
          first += affinity_.values[e] * gradient[axis][affinity_.columns[e]];
          second += affinity_.values[e] * gradient[other][affinity_.columns[e]];
        }
        const float inverse = inverse_degrees_[g];
        next[axis][g] = inverse ? first * inverse : gradient[axis][g];
        next[other][g] = inverse ? second * inverse : gradient[other][g];
      }
    }
  }
  centre(gradient);
  combine(gradient, 1, map, -dot(gradient, map));
  return gradient;
}

double GlobalTerm::dot(const Columns& first, const Columns& second) const {
  double sum = 0;
  for (Index axis = 0; axis < std::ssize(first); ++axis) {
    for (Index g = 0; g < n_groups_; ++g)
      sum += double{masses_[g]} * first[axis][g] * second[axis][g];
  }
  return sum;
}

void GlobalTerm::centre(Columns& columns) const {
  for (Column& column : columns) {
    const double mean = std::inner_product(column.begin(), column.end(), masses_.begin(), 0.0);
    for (Index g = 0; g < n_groups_; ++g) column[g] -= static_cast<float>(mean);
  }
}

}  // namespace mf
