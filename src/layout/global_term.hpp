// The gradient of scale-free stress between groups of points, handed down to their members.
#pragma once

#include <vector>

#include "base/array.hpp"

namespace mf {

struct GlobalStep {
  // The gradient is multiplied by 1 / (1 / most_curvature + R^2 / strength), for the map's radius
  // R.
  float strength, most_curvature;
  // A point's part falls to zero at reach * R from its group's centroid.
  float reach;
  // The number of steps of a random walk that smooth the gradient.
  int n_smoothings;
  // Whether to compute Guttman's transform anew, as the first step must.
  bool refreshes;
};

class GlobalTerm {
 public:
  // The arrays must outlive the term. `affinity` is the graph of the groups.
  GlobalTerm(ConstSpan<std::int32_t> groups, ConstMatrix<float> distances,
             SparseRows<float> affinity);

  // A group's gradient is divided among its members by their `shares`, or equally if that is empty.
  void add_gradient(ConstMatrix<float> layout, ConstSpan<float> shares, GlobalStep step,
                    Matrix<float> gradient);

 private:
  // One number for each group, padded to whole vectors.
  using Column = std::vector<float>;
  // A column for each axis.
  using Columns = std::vector<Column>;

  Columns group_means(ConstMatrix<float> layout, ConstSpan<float> shares) const;
  Columns guttman_transform(const Columns& map) const;
  Columns smoothed_gradient(const Columns& map, int n_smoothings) const;
  double dot(const Columns& first, const Columns& second) const;
  void centre(Columns& columns) const;

  ConstSpan<std::int32_t> groups_;
  SparseRows<float> affinity_;
  Index n_groups_, stride_;
  // Each group's share of the points, and the distances times the share of their column's group.
  Column masses_, weighted_distances_;
  // Zero for a group without edges, which the walk never leaves.
  Column inverse_degrees_;
  Columns guttman_;
};

}  // namespace mf
