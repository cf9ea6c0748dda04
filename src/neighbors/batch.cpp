#include "neighbors/batch.hpp"

#include <ranges>

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"

namespace mf {
namespace {

// The scores of one tile of queries against this many rows stay in the first-level cache.
constexpr Index kBlockSlots = 512;
constexpr Index kMostPairs = 2 * kBlockSlots;
// The search around home covers at least this many cells, and this many rows for each neighbour.
constexpr Index kHomeCells = 3, kHomeRowsPerNeighbor = 4;
// A coarse cell is so large that it will do alone, unless it has few rows for each neighbour.
constexpr Index kCoarseHomeRowsPerNeighbor = 8;
// This many queries finish a cell before the next begin, so that their lists stay in the cache.
constexpr Index kMostAtOnce = 64;
// Bounds can rank a query's rows if its last key is this many times their error.
constexpr double kLeastResolution = 16;
constexpr float kVisited = std::numeric_limits<float>::quiet_NaN();

}  // namespace

Batch::Batch(const CellIndex& index, const Queries& queries)
    : index_(index),
      queries_(queries),
      squares_(kTileQueries * index.cells.padded_size()),
      bounds_(index.cells.padded_size()),
      scores_(kTileQueries * kBlockSlots),
      codes_(kTileQueries * index.codes.rows().code_length()),
      plans_(index.cells.size()),
      fringe_(index.cells, index.codes),
      pairs_(kMostPairs),
      keys_(kMostPairs) {}

void Batch::search(ConstSpan<std::int32_t> members, const Request& request) {
  members_ = members;
  n_neighbors_ = request.n_neighbors;
  is_estimating_ = request.effort.n_candidates > 0;
  walk(request);
  if (!is_estimating_) return;
  std::vector<Index> unresolved;
  for (Index q = 0; q < size(); ++q) {
    is_resolved(q) ? measure_candidates(q, request) : unresolved.push_back(q);
  }
  if (!unresolved.empty()) search_again(unresolved, request);
}

bool Batch::is_resolved(Index q) const {
  const float rounding = index_.sketcher.rounding(queries_.sketches.lengths[members_[q]]);
  const float shortfall = index_.codes.shortfall(index_.cells.square_distance(sketch(q), home(q)));
  const double limit = lists_[q].limit();
  return limit > kLeastResolution * (shortfall + 2 * rounding * std::sqrt(std::abs(limit)));
}

void Batch::measure_candidates(Index q, const Request& request) {
  Shortlist& list = lists_[q];
  list.cut_exactly();
  const Index count = list.size();
  if (std::ssize(pairs_) < count) {
    pairs_.resize(count);
    keys_.resize(count);
  }
  for (Index i = 0; i < count; ++i) pairs_[i] = {members_[q], list.id(i)};
  exact_keys(index_.metric, queries_.rows, index_.rows, {pairs_.data(), size_t(count)},
             keys_.data());
  begin_answer(request, index_.metric, list);
  list.append(count, [&](Index i) { return keys_[i]; }, [&](Index i) { return pairs_[i].row; });
}

void Batch::search_again(const std::vector<Index>& places, Request request) {
  std::vector<std::int32_t> members;
  for (const Index q : places) members.push_back(members_[q]);
  request.effort.n_candidates = 0;
  Batch again(index_, queries_);
  again.search(members, request);
  for (Index i = 0; i < std::ssize(places); ++i) std::swap(lists_[places[i]], again.lists_[i]);
}

void Batch::walk(const Request& request) {
  const Index width = queries_.sketches.width;
  if (std::ssize(lists_) < size()) lists_.resize(size());
  radii_.resize(size());
  sketches_.assign(size() * width + kLanes<float>, 0.0f);
  for (Index q = 0; q < size(); ++q) {
    std::copy_n(queries_.sketches.row(members_[q]), width, &sketches_[q * width]);
    is_estimating_ ? lists_[q].reset(request.effort.n_candidates)
                   : begin_answer(request, index_.metric, lists_[q]);
    update_radius(q);
  }
  for (Index begin = 0, end = 0; begin < size(); begin = end) {
    const Index most = index_.is_coarse ? std::min(size(), begin + kMostAtOnce) : size();
    while (end < most && home(end) == home(begin)) ++end;
    search_around_home(begin, end);
  }
  home_radii_ = radii_;
  const auto reach = static_cast<float>(request.effort.reach);
  const bool takes_fringes = reach < 1 && index_.is_coarse;
  plan_visits(reach);
  for (const std::int32_t cell : index_.cells.around(home(size() / 2))) {
    visits_.clear();
    for (const Visit& visit : plans_[cell]) {
      // A cell beyond the radius can hold a low estimate, and must count in any order of visits.
      if (is_estimating_ || visit.bound <= radii_[visit.q]) visits_.push_back(visit);
    }
    plans_[cell].clear();
    if (!visits_.empty()) takes_fringes ? enter_fringes(cell, reach) : enter(cell);
  }
}

ConstSpan<std::int32_t> Batch::home_cells(Index q) const {
  const auto cells = index_.cells.around(home(q));
  const Index least_cells = index_.is_coarse ? 1 : kHomeCells;
  const Index per_neighbor = index_.is_coarse ? kCoarseHomeRowsPerNeighbor : kHomeRowsPerNeighbor;
  Index count = 0;
  for (Index n_rows = 0; count < std::ssize(cells); ++count) {
    if (count >= least_cells && n_rows > per_neighbor * n_neighbors_) break;
    n_rows += std::ssize(index_.cells.members(cells[count]));
  }
  return cells.first(count);
}

void Batch::search_around_home(Index begin, Index end) {
  for (const std::int32_t cell : home_cells(begin)) {
    visits_.clear();
    for (Index q = begin; q < end; ++q) {
      visits_.push_back({std::int32_t(q), 0, index_.cells.square_distance(sketch(q), cell)});
    }
    enter(cell);
  }
  for (Index q = begin; q < end; ++q) {
    lists_[q].cut();
    update_radius(q);
  }
}

void Batch::plan_visits(float reach) {
  const Index stride = index_.cells.padded_size();

  if (index_.cells.size() <= kHomeCells && !index_.is_coarse) return;
  for (Index first = 0; first < size(); first += kTileQueries) {
    const Index count = std::min<Index>(kTileQueries, size() - first);
    index_.cells.square_distances({sketch(first), count, queries_.sketches.width}, squares_.data());
    for (Index q = first; q < first + count; ++q) {
      const float* squares = &squares_[(q - first) * stride];
      find_bounds(q, squares);
      for_each_at_most(bounds_.data(), stride, reach * home_radii_[q], [&](Index cell) {
        plans_[cell].push_back({std::int32_t(q), bounds_[cell], squares[cell]});
      });
    }
  }
}

void Batch::find_bounds(Index q, const float* squares) {
  index_.cells.lower_bounds(home(q), squares, bounds_.data());
  for (const std::int32_t cell : home_cells(q)) bounds_[cell] = kVisited;
}

void Batch::find_needed_reaches(Index q, float* reaches) {
  const Cells& cells = index_.cells;
  cells.square_distances({sketch(q), 1, queries_.sketches.width}, squares_.data());
  find_bounds(q, squares_.data());
  for (Index i = 0; i < lists_[q].size(); ++i) {
    const Index row = lists_[q].id(i), cell = cells.homes()[row];
    float needed = bounds_[cell];
    if (index_.is_coarse) {
      const Layers layers(cells, home(q), cell);
      const float square = cells.square_distance(index_.sketches.row(row), home(q));
      needed +=
          layers.slack_for(Layers::layer_at(layers.depth_of(square - cells.home_square(row))));
    }
    reaches[i] = needed > 0 ? needed / home_radii_[q] : 0;
  }
}

void Batch::enter(Index cell) {
  const Codes& codes = index_.codes;
  const Index end = codes.first_slot(cell + 1);
  for (Index slot = codes.first_slot(cell); slot < end; slot += kBlockSlots) {
    if (slot > codes.first_slot(cell) && !is_estimating_) {
      // Among many copies of a query only the first few count, and a cell's ids ascend.
      const std::int32_t id = codes.rows().ids[slot];
      std::erase_if(visits_, [&](const Visit& visit) { return !lists_[visit.q].admits(0, id); });
    }
    for (Index first = 0; first < std::ssize(visits_); first += kTileQueries) {
      const Index count = std::min<Index>(kTileQueries, std::ssize(visits_) - first);
      const ConstSpan<Visit> tile(&visits_[first], count);
      const auto scores = score(tile, cell, codes.rows(), slot, std::min(end, slot + kBlockSlots));
      for (Index i = 0; i < count; ++i) {
        sift(tile[i], {scores.row(i), size_t(scores.columns)}, &codes.rows().ids[slot]);
      }
    }
    settle();
    if (std::ssize(visits_) > 4 * kTileQueries) poll_interrupt();
  }
}

void Batch::enter_fringes(Index cell, float reach) {
  for (auto begin = visits_.begin(); begin != visits_.end();) {
    const auto end = std::partition_point(
        begin, visits_.end(), [&](const Visit& visit) { return home(visit.q) == home(begin->q); });
    enter_fringe({begin, end}, cell, reach);
    begin = end;
  }
}

// The visits come from one home. Those that go about equally deep share a tile.
void Batch::enter_fringe(ConstSpan<Visit> visits, Index cell, float reach) {
  const Layers layers(index_.cells, home(visits[0].q), cell);
  const Index n_visits = std::ssize(visits);
  last_layers_.resize(n_visits);
  for (Index i = 0; i < n_visits; ++i) {
    last_layers_[i] = layers.last_within(reach * home_radii_[visits[i].q] - visits[i].bound);
  }
  const std::int32_t last = std::ranges::max(last_layers_);
  fringe_.gather(home(visits[0].q), cell, layers, last);
  const Grouping by_layer(last_layers_, last + 1);
  deepest_first_.resize(n_visits);
  for (Index place = 0; place < n_visits; ++place) {
    const Index i = by_layer.items[n_visits - 1 - place];
    deepest_first_[place] = visits[i];
    deepest_first_[place].end = static_cast<std::int32_t>(fringe_.end_of(last_layers_[i]));
  }
  for (Index first = 0; first < n_visits; first += kTileQueries) {
    const ConstSpan<Visit> rest = std::span(deepest_first_).subspan(first);
    auto tile = rest.first(std::min<size_t>(kTileQueries, rest.size()));
    for (const Visit& next : rest.subspan(tile.size()) | std::views::take(kTileQueries)) {
      prefetch_query(next.q);
    }
    for (Index slot = 0; slot < tile[0].end; slot += kBlockSlots) {
      while (tile.back().end <= slot) tile = tile.first(tile.size() - 1);
      scan_fringe(tile, cell, slot);
      settle();
    }
    if (tile[0].end > 4 * kBlockSlots) poll_interrupt();
  }
  poll_interrupt();
}

// The queries of a coarse cell are too many to stay in the cache between their visits.
void Batch::prefetch_query(Index q) const {
  prefetch(sketch(q), queries_.sketches.width);
  lists_[q].prefetch_end();
}

// Each query sifts only its own layers, so that the others in its tile make no difference.
void Batch::scan_fringe(ConstSpan<Visit> tile, Index cell, Index begin) {
  const auto count_of = [&](const Visit& visit) {
    return std::min(visit.end - begin, kBlockSlots);
  };
  const Index end = begin + round_up(count_of(tile[0]), kPanelWidth<std::int32_t>);
  const auto scores = score(tile, cell, fringe_.rows(), begin, end);
  for (Index i = 0; i < scores.rows; ++i) {
    const Index count = count_of(tile[i]), tail = (count - 1) & -kLanes<float>;
    const auto is_own = Floats::batch_bool_type::from_mask((1u << (count - tail)) - 1);
    store(&scores(i, tail), xsimd::select(is_own, load(&scores(i, tail)), Floats(kVisited)));
    sift(tile[i], {scores.row(i), size_t(tail + kLanes<float>)}, &fringe_.rows().ids[begin]);
  }
}

Matrix<float> Batch::score(ConstSpan<Visit> tile, Index cell, const CodedRows& rows, Index begin,
                           Index end) {
  const Matrix<float> scores(scores_.data(), std::ssize(tile), end - begin);
  float steps[kTileQueries];
  for (Index i = 0; i < scores.rows; ++i) {
    steps[i] = index_.codes.encode(sketch(tile[i].q), index_.cells.centre(cell), tile[i].square,
                                   &codes_[i * rows.code_length()]);
  }
  rows.score(codes_.data(), steps, begin, end, scores);
  return scores;
}

// Chooses the rows that score within the limit. If they are many, the best go first and lower it.
void Batch::sift(const Visit& visit, Span<float> scores, const std::int32_t* ids) {
  const Shortlist& list = lists_[visit.q];
  const auto limit = [&] {
    const double radius = radii_[visit.q];
    return index_.codes.score_of(is_estimating_ ? list.limit() : radius * radius, visit.square);
  };
  const Index count = count_at_most(scores.data(), std::ssize(scores), limit());
  if (count == 0) return;
  if (n_pairs_ + count > kMostPairs) settle();
  if (count > list.wanted() + list.wanted() / 2) {
    const float best = cutoff(scores.data(), std::ssize(scores), list.wanted());
    choose(visit, scores, ids, std::min(limit(), best));
    if (is_estimating_) return;  // the rest rank behind these
    settle();
  }
  choose(visit, scores, ids, limit());
}

void Batch::choose(const Visit& visit, Span<float> scores, const std::int32_t* ids, float limit) {
  Pair* pairs = pairs_.data();
  double* keys = keys_.data();
  Index count = n_pairs_;
  const std::int32_t query = members_[visit.q];
  for_each_at_most(scores.data(), std::ssize(scores), limit, [&](Index i) {
    keys[count] = index_.codes.bound_of(scores[i], visit.square);
    pairs[count++] = {query, ids[i]};
    scores[i] = kVisited;
  });
  n_pairs_ = count;
  stretches_.push_back({visit.q, count});
}

void Batch::settle() {
  if (!is_estimating_) {
    exact_keys(index_.metric, queries_.rows, index_.rows, {pairs_.data(), size_t(n_pairs_)},
               keys_.data());
  }
  Index begin = 0;
  for (const auto [q, end] : stretches_) {
    const double* keys = keys_.data() + begin;
    const Pair* pairs = pairs_.data() + begin;
    lists_[q].offer(
        end - begin, [=](Index i) { return keys[i]; }, [=](Index i) { return pairs[i].row; });
    update_radius(q);
    begin = end;
  }
  stretches_.clear();
  n_pairs_ = 0;
}

void Batch::update_radius(Index q) {
  radii_[q] = index_.sketcher.radius(std::max(lists_[q].limit(), 0.0),
                                     queries_.sketches.lengths[members_[q]]);
}

}  // namespace mf
