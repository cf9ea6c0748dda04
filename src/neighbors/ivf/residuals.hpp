// Quantised residuals: reduced vectors as 16-bit integers, whose dot products cost half as much as
// those of floats.
//
// A row is coded by its offset from its list's centroid, at a scale of its own, and a query is
// coded anew for each list. The error is thus relative to the two offsets: neither far-flung
// clusters nor outliers coarsen the codes of other rows.
#pragma once

#include "neighbors/ivf/lists.hpp"

namespace mf {

class Residuals {
 public:
  Residuals(const ReducedRows& reduced, const IvfLists& lists);

  // Rows lie in slots, list by list and in ascending order. Each list is padded to whole panels,
  // with slots that score NaN.
  Index first_slot(Index list) const { return first_slots_[list]; }
  const std::int32_t* ids(Index slot) const { return &ids_[slot]; }

  // The room that one coded query needs.
  Index code_length() const { return round_up(panels_.depth(), kLanes<float>); }
  // Codes a vector that lies `square` from the centroid, and returns the step of the code.
  float encode(const float* vector, const float* centroid, float square, std::int32_t* code) const;

  // Scores each coded query against the slots from `begin` to `end`.
  void score(const std::int32_t* codes, const float* query_steps, Index begin, Index end,
             Matrix<float> scores) const;
  // The highest score of a row within this squared distance of a query that lies `square` from the
  // centroid.
  float score_of(double bound, float square) const {
    return static_cast<float>((bound - shrink_ * square) / 2);
  }

 private:
  void encode_list(const ReducedRows& reduced, const IvfLists& lists, Index list);

  std::vector<Index> first_slots_;
  Panels<std::int32_t> panels_;  // a word holds one column of each half of the vector
  Buffer<std::int32_t> ids_;
  Buffer<float> steps_, half_squares_;
  float shrink_;  // of the squared offsets, which makes a score a lower bound
};

}  // namespace mf
