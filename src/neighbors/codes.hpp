// Sketches as 16-bit integers, whose dot products cost half as much as those of floats.
//
// A row is coded by its offset from its cell's centre, at a scale of its own, and a query is coded
// anew for each cell. The error is thus relative to the two offsets: neither far-flung clusters nor
// outliers coarsen the codes of other rows.
#pragma once

#include "neighbors/cells.hpp"

namespace mf {

// Coded rows in numbered slots, a whole number of panels of them.
struct CodedRows {
  CodedRows() = default;
  // The caller must fill every slot.
  CodedRows(Index n_slots, Index depth)
      : panels(n_slots, depth), ids(n_slots), steps(n_slots), half_squares(n_slots) {}

  // The room that one coded query needs.
  Index code_length() const { return round_up(panels.depth(), kLanes<float>); }

  void copy_slot(Index slot, const CodedRows& source, Index source_slot) {
    panels.copy_row(slot, source.panels, source_slot);
    ids[slot] = source.ids[source_slot];
    steps[slot] = source.steps[source_slot];
    half_squares[slot] = source.half_squares[source_slot];
  }

  // Scores each coded query against the slots from `begin` to `end`.
  void score(const std::int32_t* codes, const float* query_steps, Index begin, Index end,
             Matrix<float> scores) const;

  Panels<std::int32_t> panels;  // a word holds one column of each half of the sketch
  Buffer<std::int32_t> ids;
  Buffer<float> steps, half_squares;
};

class Codes {
 public:
  Codes(const Sketches& sketches, const Cells& cells);

  // Rows lie in slots, cell by cell and in ascending order. Each cell is padded to whole panels,
  // with slots that score NaN.
  Index first_slot(Index cell) const { return first_slots_[cell]; }
  const CodedRows& rows() const { return rows_; }

  // Codes a sketch that lies `square` from the centre, and returns the step of the code.
  float encode(const float* sketch, const float* centre, float square, std::int32_t* code) const;

  // For a query that lies `square` from the centre, a score gives a lower bound on the squared
  // distance between the sketches, and the other way round.
  double bound_of(float score, float square) const { return 2.0 * score + shrink_ * square; }
  float score_of(double bound, float square) const {
    return static_cast<float>((bound - shrink_ * square) / 2);
  }
  // Those bounds for a vector of slots, less the rows' own squared distances to the centre.
  Floats excess_of(Floats scores, Index slot, float square) const {
    return 2.0f * scores + shrink_ * square - load(&rows_.half_squares[slot]) * (2 / shrink_);
  }
  // About how far a bound falls short, for a row near the query.
  float shortfall(float square) const { return 2 * (1 - shrink_) * square; }

 private:
  void encode_cell(const Sketches& sketches, const Cells& cells, Index cell);

  std::vector<Index> first_slots_;
  CodedRows rows_;
  float shrink_;  // of the squared offsets, which makes a score a lower bound
};

}  // namespace mf
