#include "neighbors/fringe.hpp"

#include "base/top_k.hpp"

namespace mf {
namespace {

// A query scans this many times as deep as its reach goes past the plane. At 1 it would scan the
// fewest rows for its recall, but would enter more cells to find them.
constexpr float kDepthPerSlack = 1.2f;

}  // namespace

// The layers together are as thick as the centres are apart.
Layers::Layers(const Cells& cells, Index home, Index cell)
    : square_(cells.square_distance(cells.centre(home), cell)), margin_(cells.margin(home, cell)) {
  const float length = std::sqrt(square_) + kTinyLength;
  per_excess_ = kCount / (2 * length * length);
  per_slack_ = kDepthPerSlack * kCount / length;
}

Fringe::Fringe(const Cells& cells, const Codes& codes)
    : cells_(cells), codes_(codes), home_code_(codes.rows().code_length()) {}

void Fringe::gather(Index home, Index cell, const Layers& layers, std::int32_t last) {
  find_depths(home, cell, layers);
  const float deepest = last + 1 < Layers::kCount ? static_cast<float>(last + 1)
                                                  : std::numeric_limits<float>::infinity();
  const Index first = codes_.first_slot(cell);
  make_room(std::ssize(depths_), first);
  // A counting sort that reads the cell in order, so that each of its panels is loaded once.
  Index count = 0;
  ends_.fill(0);
  for_each_at_most(depths_.data(), std::ssize(depths_), deepest, [&](Index place) {
    places_[count++] = static_cast<std::int32_t>(place);
    ++ends_[Layers::layer_at(depths_[place])];
  });
  std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), 0);
  for (const std::int32_t place : std::span(places_.data(), count)) {
    rows_.copy_slot(ends_[Layers::layer_at(depths_[place])]++, codes_.rows(), first + place);
  }
}

// The slots beyond a fringe are scored and ignored, so any row will do for them.
void Fringe::make_room(Index count, Index any_slot) {
  if (count <= std::ssize(places_)) return;
  places_.resize(2 * count);
  rows_ = CodedRows(2 * count, codes_.rows().panels.depth());
  for (Index slot = 0; slot < 2 * count; ++slot) rows_.copy_slot(slot, codes_.rows(), any_slot);
}

// The home's centre is scored like a query. Scores fall short, so no row seems deeper than it is.
void Fringe::find_depths(Index home, Index cell, const Layers& layers) {
  const Index begin = codes_.first_slot(cell), count = codes_.first_slot(cell + 1) - begin;
  depths_.resize(count);
  const float step =
      codes_.encode(cells_.centre(home), cells_.centre(cell), layers.square(), home_code_.data());
  codes_.rows().score(home_code_.data(), &step, begin, begin + count, {depths_.data(), 1, count});
  for (Index i = 0; i < count; i += kLanes<float>) {
    const Floats excess = codes_.excess_of(load(&depths_[i]), begin + i, layers.square());
    store(&depths_[i], layers.depth_of(excess));
  }
}

}  // namespace mf
