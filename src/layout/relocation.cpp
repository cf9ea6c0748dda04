// Local search on the rank-weighted overlap of the neighbours in the data and on the map:
//
//   sum over i and j of  data_weight(j's rank from i in the data) * map_weight(its rank on the map)
//
// A place is scored by all the terms that a point changes there: its own, its entries in the lists
// of the points around, and the entries that it pushes down those lists. The points around a place
// are taken from the list of a host beside it, so that no place needs a search.
#include "layout/relocation.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

// The points around a place and their distances from it, which are padded to whole vectors.
struct Around {
  std::vector<std::int32_t> points;
  std::vector<float> lengths, ranks;
};

struct Score {
  float gain;    // in the overlap, against a map without the point
  float radius;  // to the last neighbour on the map that counts
};

class Overlap {
 public:
  Overlap(ConstMatrix<float> layout, Neighborhoods lists)
      : layout_(layout),
        lists_(lists),
        first_listed_(layout.rows - lists.in_data.rows),
        n_ranks_(std::ssize(lists.map_weights)),
        stride_(round_up(n_ranks_ + 1, kWidth)),
        ids_(lists.in_data.rows * stride_, -1),
        lengths_(ids_.size(), kInfinity),
        kept_(ids_.size(), 0.0f),
        drops_(stride_ + 1) {
    for (Index rank = 0; rank < n_ranks_; ++rank) {
      drops_[rank + 1] = map_weight(rank) - map_weight(rank + 1);
    }
    const Index width = std::min(lists.on_map.columns, n_ranks_ + 1);
    parallel_for(lists.in_data.rows, chunk_size_for(width * lists.in_data.columns),
                 [&](Index begin, Index end) {
                   for (Index i = begin, j = first_listed_ + begin; i < end; ++i, ++j) {
                     std::copy_n(lists.on_map.row(j), width, &ids_[i * stride_]);
                     std::copy_n(lists.map_distances.row(j), width, &lengths_[i * stride_]);
                     for (Index e = 0; e < width; ++e) {
                       kept_[i * stride_ + e] = data_weight(j, lists.on_map(j, e));
                     }
                   }
                 });
  }

  // The score of `point` at `place`, which lies beside `host`.
  Score score(std::int32_t point, const float* place, std::int32_t host, Around& around) const {
    const Index count = rank_around(point, place, host, around);
    Score total{0, 0};
    Floats losses(0);
    for (Index e = 0; e < count; ++e) {
      const std::int32_t j = around.points[e];
      const auto rank = static_cast<Index>(around.ranks[e]);
      if (rank < n_ranks_) total.gain += data_weight(point, j) * map_weight(rank);
      if (rank == n_ranks_ - 1) total.radius = around.lengths[e];
      if (j >= first_listed_) total.gain += enter_list(j, point, around.lengths[e], losses);
    }
    total.gain -= xsimd::reduce_add(losses);
    return total;
  }

 private:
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

  // Ranks the host and its neighbours by distance and then by number, and returns their count.
  // Counting the nearer ones takes no branches, unlike a sort.
  Index rank_around(std::int32_t point, const float* place, std::int32_t host,
                    Around& around) const {
    auto& [points, lengths, ranks] = around;
    const Index room = round_up(lists_.on_map.columns + 1, kWidth);
    points.resize(room), lengths.resize(room), ranks.resize(room);
    Index count = 0;
    for (Index e = -1; e < lists_.on_map.columns; ++e) {
      const std::int32_t j = e < 0 ? host : lists_.on_map(host, e);
      points[count] = j;
      lengths[count] = distance(place, j);
      count += j != point;
    }
    for (Index first = 0; first < count; first += kWidth) {
      const Floats own = load(&lengths[first]);
      const Ints numbers = load(&points[first]);
      Floats n_nearer(0);
      for (Index e = 0; e < count; ++e) {
        const auto is_later = xsimd::batch_bool_cast<float>(numbers > points[e]);
        const auto is_farther = (own > lengths[e]) | ((own == lengths[e]) & is_later);
        n_nearer += xsimd::select(is_farther, Floats(1), Floats(0));
      }
      store(&ranks[first], n_nearer);
    }
    return count;
  }

  // What j gains when `point` comes to lie at `length` from it. What it loses by the entries that
  // are pushed down its list is added to `losses`.
  float enter_list(Index j, std::int32_t point, float length, Floats& losses) const {
    const Index row = (j - first_listed_) * stride_;
    // The point may be in the list already. The entries after it then rank one earlier.
    Index place = stride_, n_nearer = 0;
    for (Index e = 0; e < stride_; e += kWidth) {
      const auto is_point = xsimd::batch_bool_cast<float>(load(&ids_[row + e]) == point);
      const auto is_nearer = load(&lengths_[row + e]) < length;
      if (const auto mask = is_point.mask()) place = e + std::countr_zero(mask);
      n_nearer += std::popcount((is_nearer & !is_point).mask());
      const auto is_after = lane_numbers() > static_cast<float>(place - e);
      const Floats drops = xsimd::select(is_after, load(&drops_[e]), load(&drops_[e + 1]));
      losses += xsimd::select(is_nearer | is_point, Floats(0), drops * load(&kept_[row + e]));
    }
    return n_nearer < n_ranks_ ? data_weight(j, point) * map_weight(n_nearer) : 0;
  }

  ConstMatrix<float> layout_;
  Neighborhoods lists_;
  Index first_listed_, n_ranks_, stride_;
  // The head of each listed point's list on the map, with the data weight of each entry.
  Buffer<std::int32_t> ids_;
  Buffer<float> lengths_, kept_;
  std::vector<float> drops_;  // at rank + 1, the weight that an entry loses from that rank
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
        const auto [gain, radius] = overlap.score(point, at, host, around);
        const float room = moves.radii[m];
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
