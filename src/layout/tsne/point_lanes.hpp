// Points of a layout, one to a SIMD lane, in a dimension that is fixed at compile time or not.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "base/simd.hpp"

namespace mf::tsne {

inline constexpr int kWidth = kLanes<float>;
inline constexpr int kAnyDimension = 0;

// Calls body.operator()<D>() with the dimension as a constant, where it is 3 or less.
template <class Body>
auto with_dimension(Index dimension, Body body) {
  if (dimension == 1) return body.template operator()<1>();
  if (dimension == 2) return body.template operator()<2>();
  if (dimension == 3) return body.template operator()<3>();
  return body.template operator()<kAnyDimension>();
}

// One vector for each axis.
template <int D>
using PointLanes = std::conditional_t<D == kAnyDimension, Buffer<Floats>, std::array<Floats, D>>;

template <int D>
PointLanes<D> zero_lanes(Index dimension) {
  PointLanes<D> lanes;
  if constexpr (D == kAnyDimension) lanes.resize(dimension);
  for (Floats& axis : lanes) axis = Floats(0);
  return lanes;
}

// Parts x and y of the pairs in two vectors. Within each 128 bits, `low` holds the first two lanes'
// pairs and `high` the other two, so that no shuffle has to cross 128 bits.
template <std::uint32_t kMember, std::uint32_t... kLane>
inline Floats member_of_pairs(Floats low, Floats high,
                              std::integer_sequence<std::uint32_t, kLane...>) {
  using Picks =
      xsimd::batch_constant<std::uint32_t, Floats::arch_type,
                            (kLane / 4 * 4 + kLane % 2 * 2 + kLane / 2 % 2 * kWidth + kMember)...>;
  return xsimd::shuffle(low, high, Picks{});
}

// The floats at address(lane) and just after it. Loading each pair as one 64-bit word is faster
// than gather instructions are.
template <class Address>
inline std::array<Floats, 2> gather_pairs(Address address) {
  const auto word = [&](int lane) {
    double pair;
    std::memcpy(&pair, address(lane), sizeof pair);
    return pair;
  };
  const auto words = [&]<int... kWord>(int skip, std::integer_sequence<int, kWord...>) {
    return xsimd::bitwise_cast<float>(Doubles(word(kWord / 2 * 4 + kWord % 2 + skip)...));
  };
  constexpr std::make_integer_sequence<int, kWidth / 2> kEachWord;
  constexpr std::make_integer_sequence<std::uint32_t, kWidth> kEachLane;
  const Floats low = words(0, kEachWord), high = words(2, kEachWord);
  return {member_of_pairs<0>(low, high, kEachLane), member_of_pairs<1>(low, high, kEachLane)};
}

// Fills each lane with the row number(lane) of the layout.
template <int D, class Number>
inline void gather_points(ConstMatrix<float> layout, Number number, PointLanes<D>& points) {
  const Index dimension = std::ssize(points);
  const auto coordinate = [&](int lane, Index axis) {
    return layout.data + static_cast<Index>(number(lane)) * dimension + axis;
  };
  for (Index axis = 0; axis + 1 < dimension; axis += 2) {
    const auto pair = gather_pairs([&](int lane) { return coordinate(lane, axis); });
    points[axis] = pair[0];
    points[axis + 1] = pair[1];
  }
  if (dimension % 2) {
    points[dimension - 1] = [&]<int... kLane>(std::integer_sequence<int, kLane...>) {
      return Floats(*coordinate(kLane, dimension - 1)...);
    }(std::make_integer_sequence<int, kWidth>{});
  }
}

// Writes the first `count` lanes to the rows number(lane).
template <int D, class Number>
inline void scatter_points(const PointLanes<D>& points, Index count, Number number,
                           Matrix<float> rows) {
  const Index dimension = std::ssize(points);
  for (Index axis = 0; axis < dimension; ++axis) {
    float values[kWidth];
    store(values, points[axis]);
    for (int lane = 0; lane < std::min<Index>(count, kWidth); ++lane) {
      rows.data[static_cast<Index>(number(lane)) * dimension + axis] = values[lane];
    }
  }
}

// The rows from `first` on. Lanes past the last row repeat it.
template <int D>
inline void load_points(ConstMatrix<float> layout, Index first, PointLanes<D>& points) {
  if (D == kAnyDimension || first + kWidth > layout.rows) {
    gather_points<D>(
        layout, [&](int lane) { return std::min(first + lane, layout.rows - 1); }, points);
    return;
  }
  // With every count a constant, the compiler turns the copy into shuffles.
  const float* rows = layout.data + first * D;
  std::array<std::array<float, kWidth>, D> axes;
  for (int lane = 0; lane < kWidth; ++lane) {
    for (int axis = 0; axis < D; ++axis) axes[axis][lane] = rows[lane * D + axis];
  }
  for (int axis = 0; axis < D; ++axis) points[axis] = load(axes[axis].data());
}

template <int D>
inline void store_points(const PointLanes<D>& points, Index first, Matrix<float> layout) {
  if (D == kAnyDimension || first + kWidth > layout.rows) {
    scatter_points<D>(points, layout.rows - first, [&](int lane) { return first + lane; }, layout);
    return;
  }
  float* rows = layout.data + first * D;
  std::array<std::array<float, kWidth>, D> axes;
  for (int axis = 0; axis < D; ++axis) store(axes[axis].data(), points[axis]);
  for (int lane = 0; lane < kWidth; ++lane) {
    for (int axis = 0; axis < D; ++axis) rows[lane * D + axis] = axes[axis][lane];
  }
}

inline float sum_first(Floats values, Index count) {
  return xsimd::reduce_add(
      xsimd::select(lane_numbers() < static_cast<float>(count), values, Floats(0)));
}

// Sets difference = points - other(axis), and returns its squared length plus `base`.
template <class Lanes, class Other>
inline Floats subtract(const Lanes& points, Other other, Lanes& difference, float base = 0) {
  Floats squared(base);
  for (Index axis = 0; axis < std::ssize(points); ++axis) {
    difference[axis] = points[axis] - other(axis);
    squared = xsimd::fma(difference[axis], difference[axis], squared);
  }
  return squared;
}

template <class Lanes>
inline void add_scaled(Lanes& sums, Floats factor, const Lanes& terms) {
  for (Index axis = 0; axis < std::ssize(sums); ++axis) {
    sums[axis] = xsimd::fma(factor, terms[axis], sums[axis]);
  }
}

}  // namespace mf::tsne
