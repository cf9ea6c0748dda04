// Sketches as 16-bit integers, whose dot products cost half as much as those of floats.
//
// A row is coded by its offset from its cell's centre, at a scale of its own, and a query is coded
// anew for each cell. The error is thus relative to the two offsets: neither far-flung clusters nor
// outliers coarsen the codes of other rows.
#pragma once

#include "neighbors/cells.hpp"

namespace mf {

class Codes {
 public:
  Codes(const Sketches& sketches, const Cells& cells);

  // Rows lie in slots, cell by cell and in ascending order. Each cell is padded to whole panels.
  Index first_slot(Index cell) const { return first_slots_[cell]; }
  const std::int32_t* ids() const { return ids_.data(); }
  // The room that one coded query needs.
  Index code_length() const { return round_up(panels_.depth(), kLanes<float>); }

  // Codes a sketch that lies `square` from the centre, and returns the step of the code.
  float encode(const float* sketch, const float* centre, float square, std::int32_t* code) const;

  // Scores each coded query against the slots from `begin` to `end`. Padding scores NaN.
  void score(const std::int32_t* codes, const float* steps, Index begin, Index end,
             Matrix<float> scores) const;

  // For a query that lies `square` from the centre, a score gives a lower bound on the squared
  // distance between the sketches, and the other way round.
  double bound_of(float score, float square) const { return 2.0 * score + shrink_ * square; }
  float score_of(double bound, float square) const {
    return static_cast<float>((bound - shrink_ * square) / 2);
  }
  // About how far such a bound falls short, for a row near the query.
  float shortfall(float square) const { return 2 * (1 - shrink_) * square; }

 private:
  void encode_cell(const Sketches& sketches, const Cells& cells, Index cell);

  std::vector<Index> first_slots_;
  Panels<std::int32_t> panels_;  // a word holds one column of each half of the sketch
  Buffer<std::int32_t> ids_;
  Buffer<float> steps_, half_squares_;
  float shrink_;  // of the squared offsets, which makes a score a lower bound
};

}  // namespace mf
