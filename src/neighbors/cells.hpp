// A partition of sketches into k-means cells, with a lower bound on the distance to each cell.
//
// For centres a and b, |x - a|^2 - |x - b|^2 is linear in x, with slope 2|a - b|. Its least value
// over the cell of b, the margin, thus gives a plane that has the whole cell behind it. A query
// whose home is a lies at least as far from that cell as from the plane.
#pragma once

#include "neighbors/grouping.hpp"
#include "neighbors/sketch.hpp"

namespace mf {

class Cells {
 public:
  Cells(const Sketches& sketches, bool is_coarse);

  Index size() const { return size_; }
  // The length of a row that has one value for each cell.
  Index padded_size() const { return panels_.padded_rows(); }
  const float* centre(Index cell) const { return centres_.data() + cell * width_; }
  ConstSpan<std::int32_t> members(Index cell) const { return members_[cell]; }
  const std::vector<std::int32_t>& homes() const { return homes_; }
  // The squared distance from a row to the centre of its cell.
  float home_square(Index row) const { return home_squares_[row]; }
  float margin(Index home, Index cell) const { return margins_[home * padded_size() + cell]; }
  // All cells, by the distance of their centres from that of `home`.
  ConstSpan<std::int32_t> around(Index home) const {
    return {&around_[home * size_], size_t(size_)};
  }

  // The cell with the nearest centre, for each sketch.
  std::vector<std::int32_t> homes_of(ConstMatrix<float> sketches) const;
  float square_distance(const float* sketch, Index cell) const;
  // A row of squared distances to the centres, for each sketch.
  void square_distances(ConstMatrix<float> sketches, float* squares) const;
  // From such a row, the bounds on the distances to the cells. The padding is NaN.
  void lower_bounds(Index home, const float* squares, float* bounds) const;

  // The relative error of a squared distance.
  float square_error() const { return static_cast<float>(width_ + 4) * 0x1p-24f; }

 private:
  template <class Body>
  void for_each_home(ConstMatrix<float> sketches, Body body) const;
  void place_centres(const Sketches& sketches);
  void move_centres(ConstMatrix<float> sample);
  void chain_centres();
  void transpose_centres();
  void assign_rows(const Sketches& sketches);
  void relate_centres(Index home);

  Index size_, width_;
  Buffer<float> centres_;
  Panels<float> panels_;
  std::vector<std::int32_t> homes_;
  Buffer<float> home_squares_;
  Grouping members_;
  // A row for each home, and a column for each other cell.
  Buffer<float> margins_, inverse_slopes_;
  Buffer<std::int32_t> around_;
};

}  // namespace mf
