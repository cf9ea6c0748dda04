// The rows of a cell that face a query's home, which are all that an approximate search scans.
//
// Along the line from the home's centre to the cell's, a row lies at some depth behind the cell's
// plane, and is at least that much farther from the query than the plane is. In many dimensions
// most rows are deep. The depths are the same for all queries of one home, so the shallow rows are
// copied out once for them all, in layers of rising depth, and each query scans the first few.
#pragma once

#include <array>

#include "neighbors/codes.hpp"

namespace mf {

// Cuts a cell into layers as seen from a home. The last layer takes all that lies beyond.
class Layers {
 public:
  static constexpr int kCount = 64;

  Layers(const Cells& cells, Index home, Index cell);

  // The squared distance between the centres.
  float square() const { return square_; }
  // The depth, in layers, of a row whose squared distances to the two centres differ by `excess`.
  template <class V>
  V depth_of(V excess) const {
    return (excess - margin_) * per_excess_;
  }
  // The last layer for a query whose reach goes this far past the plane, and the other way round.
  std::int32_t last_within(float slack) const { return layer_at(slack * per_slack_); }
  float slack_for(std::int32_t layer) const { return static_cast<float>(layer) / per_slack_; }

  static std::int32_t layer_at(float depth) {
    return static_cast<std::int32_t>(std::min(float{kCount - 1}, std::max(0.0f, depth)));
  }

 private:
  float square_, margin_, per_excess_, per_slack_;
};

class Fringe {
 public:
  Fringe(const Cells& cells, const Codes& codes);

  // Copies the rows of a cell, layer by layer, up to the last.
  void gather(Index home, Index cell, const Layers& layers, std::int32_t last);

  const CodedRows& rows() const { return rows_; }
  // Where the rows of a layer end.
  Index end_of(std::int32_t layer) const { return ends_[layer]; }

 private:
  void make_room(Index count, Index any_slot);
  void find_depths(Index home, Index cell, const Layers& layers);

  const Cells& cells_;
  const Codes& codes_;
  CodedRows rows_;
  Buffer<float> depths_;
  Buffer<std::int32_t> home_code_, places_;
  std::array<std::int32_t, Layers::kCount> ends_;
};

}  // namespace mf
