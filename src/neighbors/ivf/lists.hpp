// The IVF lists: a k-means partition of the reduced vectors, with a lower bound on the distance to
// each list.
//
// For centroids a and b, |x - a|^2 - |x - b|^2 is linear in x, with slope 2|a - b|. Its least value
// over the list of b, the margin, thus gives a plane that has the whole list behind it. A query
// that is assigned to a lies at least as far from that list as from the plane.
#pragma once

#include "neighbors/grouping.hpp"
#include "neighbors/reducer.hpp"

namespace mf {

class IvfLists {
 public:
  IvfLists(const ReducedRows& reduced);

  Index size() const { return size_; }
  // The length of a row that has one value for each list.
  Index padded_size() const { return panels_.padded_rows(); }
  const float* centroid(Index list) const { return centroids_.data() + list * width_; }
  ConstSpan<std::int32_t> members(Index list) const { return members_[list]; }
  const std::vector<std::int32_t>& assignments() const { return assignments_; }
  // The squared distance from a row to the centroid of its list.
  float residual_square(Index row) const { return residual_squares_[row]; }
  float margin(Index assigned, Index list) const {
    return margins_[assigned * padded_size() + list];
  }
  // All lists, by the distance of their centroids from that of `assigned`.
  ConstSpan<std::int32_t> around(Index assigned) const {
    return {&around_[assigned * size_], size_t(size_)};
  }

  // The list with the nearest centroid, for each reduced vector.
  std::vector<std::int32_t> assign(const ReducedRows& reduced) const;
  float square_distance(const float* vector, Index list) const;
  // A row of squared distances to the centroids, for each reduced vector.
  void square_distances(ConstMatrix<float> vectors, float* squares) const;
  // From such a row, the bounds on the distances to the lists. The padding is NaN.
  void lower_bounds(Index assigned, const float* squares, float* bounds) const;

  // The relative error of a squared distance.
  float square_error() const { return static_cast<float>(width_ + 4) * 0x1p-24f; }

 private:
  template <class Read, class Body>
  void for_each_assignment(Index count, Read read, Body body) const;
  void place_centroids(const ReducedRows& reduced);
  void move_centroids(ConstMatrix<float> sample);
  void chain_centroids();
  void transpose_centroids();
  void assign_rows(const ReducedRows& reduced);
  void relate_centroids(Index assigned);

  Index size_, width_;
  Buffer<float> centroids_;
  Panels<float> panels_;
  std::vector<std::int32_t> assignments_;
  Buffer<float> residual_squares_;
  Grouping members_;
  // A row for each assigned list, and a column for each other list.
  Buffer<float> margins_, inverse_slopes_;
  Buffer<std::int32_t> around_;
};

}  // namespace mf
