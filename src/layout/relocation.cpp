// Local search on the rank-weighted overlap of the neighbours in the data and on the map:
//
//   sum over i and j of  data_weight(j's rank from i in the data) * map_weight(its rank on the map)
//
// A place is scored by all the terms that a point changes there: its own, its entries in the lists
// of the points around, and the entries that it pushes down those lists. The points around a place
// are taken from the list of a host beside it, so that no place needs a search.
#include "layout/relocation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

using Around = std::vector<std::pair<float, std::int32_t>>;  // distances and points

class Overlap {
 public:
  Overlap(ConstMatrix<float> layout, Neighborhoods lists)
      : layout_(layout),
        lists_(lists),
        first_listed_(layout.rows - lists.in_data.rows),
        n_ranks_(std::ssize(lists.map_weights)),
        kept_(lists.on_map.size(), 0.0f) {
    const Index width = lists.on_map.columns;
    parallel_for(layout.rows, chunk_size_for(width * lists.in_data.columns),
                 [&](Index begin, Index end) {
                   for (Index j = begin; j < end; ++j) {
                     if (!has_list(j)) continue;
                     for (Index e = 0; e < std::min(width, n_ranks_ + 1); ++e) {
                       kept_[j * width + e] = data_weight(j, lists.on_map(j, e));
                     }
                   }
                 });
  }

  // What the overlap gains from `point` at `place`, against a map without it. It leaves the
  // points `around` the place, nearest first.
  float gain(std::int32_t point, const float* place, std::int32_t host, Around& around) const {
    around.clear();
    auto add = [&](std::int32_t j) {
      if (j != point) around.emplace_back(distance(place, j), j);
    };
    add(host);
    for (Index e = 0; e < lists_.on_map.columns; ++e) add(lists_.on_map(host, e));
    std::ranges::sort(around);

    float total = 0;
    for (Index rank = 0; rank < std::ssize(around); ++rank) {
      const auto [length, j] = around[rank];
      if (rank < n_ranks_) total += data_weight(point, j) * map_weight(rank);
      if (has_list(j)) total += gain_of_list(j, point, length);
    }
    return total;
  }

 private:
  bool has_list(Index j) const { return j >= first_listed_; }

  float map_weight(Index rank) const { return rank < n_ranks_ ? lists_.map_weights[rank] : 0; }

  float data_weight(Index i, std::int32_t j) const {
    std::int32_t position = 0;  // from 1; a sum, so that the loop is vectorised
    const std::int32_t* list = lists_.in_data.row(i - first_listed_);
    const auto width = static_cast<std::int32_t>(lists_.in_data.columns);
    for (std::int32_t e = 0; e < width; ++e) position += list[e] == j ? e + 1 : 0;
    return 0 < position && position <= width ? lists_.data_weights[position - 1] : 0;
  }

  float distance(const float* place, Index j) const {
    float sum = 0;
    for (Index c = 0; c < layout_.columns; ++c) {
      const float difference = place[c] - layout_(j, c);
      sum += difference * difference;
    }
    return std::sqrt(sum);
  }

  // The change in j's terms when `point` comes to lie at `length` from it.
  float gain_of_list(Index j, std::int32_t point, float length) const {
    const Index width = lists_.on_map.columns;
    Index rank = 0, n_nearer = 0;
    float loss = 0;
    for (Index e = 0; e < width && rank < n_ranks_; ++e) {
      if (lists_.on_map(j, e) == point) continue;
      if (lists_.map_distances(j, e) < length) {
        ++n_nearer;
      } else {
        loss += kept_[j * width + e] * (map_weight(rank) - map_weight(rank + 1));
      }
      ++rank;
    }
    return n_nearer < n_ranks_ ? data_weight(j, point) * map_weight(n_nearer) - loss : 0;
  }

  ConstMatrix<float> layout_;
  Neighborhoods lists_;
  Index first_listed_;
  Index n_ranks_;
  Buffer<float> kept_;  // the data weight of each entry of `on_map`
};

}  // namespace

void best_places(ConstMatrix<float> layout, Neighborhoods lists, Moves moves,
                 Matrix<float> places) {
  const Overlap overlap(layout, lists);
  const Index n_axes = layout.columns, n_hosts = moves.hosts.columns;
  const Index work = n_hosts * lists.on_map.columns * (n_axes + lists.in_data.columns);
  parallel_for(places.rows, chunk_size_for(work), [&](Index begin, Index end) {
    Around around;
    std::vector<float> place(n_axes);
    for (Index m = begin; m < end; ++m) {
      const std::int32_t point = moves.points[m];
      auto score = [&](const float* at, std::int32_t host) {
        const float gain = overlap.gain(point, at, host, around);
        const float radius = around[std::ssize(lists.map_weights) - 1].first, room = moves.radii[m];
        return radius < room ? gain + moves.crowding_weight * std::log(radius / room) : gain;
      };
      std::copy_n(layout.row(point), n_axes, places.row(m));
      float best = score(layout.row(point), point);
      for (Index h = 0; h < n_hosts; ++h) {
        const std::int32_t host = moves.hosts(m, h);
        if (host < 0) continue;
        const float* offset = moves.offsets.row(m * n_hosts + h);
        for (Index c = 0; c < n_axes; ++c) place[c] = layout(host, c) + offset[c];
        if (const float tried = score(place.data(), host); tried > best) {
          best = tried;
          std::ranges::copy(place, places.row(m));
        }
      }
    }
  });
}

}  // namespace mf
