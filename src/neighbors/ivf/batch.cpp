#include "neighbors/ivf/batch.hpp"

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"

namespace mf {
namespace {

// The scores of one tile of queries against this many rows stay in the first-level cache.
constexpr Index kBlockSlots = 512;
constexpr Index kMaxPairs = 2 * kBlockSlots;
// The first probes cover at least this many lists, and this many rows for each neighbour.
constexpr Index kFirstLists = 3, kFirstRowsPerNeighbor = 4;
constexpr float kVisited = std::numeric_limits<float>::quiet_NaN();

}  // namespace

Batch::Batch(const IvfIndex& index, const Queries& queries)
    : index_(index),
      queries_(queries),
      squares_(kTileQueries * index.lists.padded_size()),
      bounds_(index.lists.padded_size()),
      scores_(kTileQueries * kBlockSlots),
      codes_(kTileQueries * index.residuals.code_length()),
      plans_(index.lists.size()),
      pairs_(kMaxPairs),
      rdists_(kMaxPairs) {}

void Batch::search(ConstSpan<std::int32_t> members, const Request& request) {
  members_ = members;
  n_neighbors_ = request.n_neighbors;
  const Index width = queries_.reduced.width();
  if (std::ssize(shortlists_) < size()) shortlists_.resize(size());
  radii_.resize(size());
  lengths_.resize(size());
  vectors_.assign(size() * width + kLanes<float>, 0.0f);
  for (Index q = 0; q < size(); ++q) {
    lengths_[q] = queries_.reduced.read(members_[q], &vectors_[q * width]);
    begin_answer(request, index_.metric, shortlists_[q]);
    update_radius(q);
  }
  for (Index begin = 0, end = 0; begin < size(); begin = end) {
    while (end < size() && assigned(end) == assigned(begin)) ++end;
    probe_first_lists(begin, end);
  }
  plan_probes();
  for (const std::int32_t list : index_.lists.around(assigned(size() / 2))) {
    probes_.clear();
    for (const Probe& probe : plans_[list]) {
      if (probe.bound <= radii_[probe.q]) probes_.push_back(probe);
    }
    plans_[list].clear();
    if (!probes_.empty()) scan(list);
  }
}

ConstSpan<std::int32_t> Batch::first_lists(Index q) const {
  const auto lists = index_.lists.around(assigned(q));
  Index count = 0;
  for (Index n_rows = 0; count < std::ssize(lists); ++count) {
    if (count >= kFirstLists && n_rows > kFirstRowsPerNeighbor * n_neighbors_) break;
    n_rows += std::ssize(index_.lists.members(lists[count]));
  }
  return lists.first(count);
}

// The queries from `begin` to `end` have one assigned centroid.
void Batch::probe_first_lists(Index begin, Index end) {
  for (const std::int32_t list : first_lists(begin)) {
    probes_.clear();
    for (Index q = begin; q < end; ++q) {
      probes_.push_back({std::int32_t(q), 0, index_.lists.square_distance(vector(q), list)});
    }
    scan(list);
  }
  for (Index q = begin; q < end; ++q) {
    shortlists_[q].cut();
    update_radius(q);
  }
}

void Batch::plan_probes() {
  const Index stride = index_.lists.padded_size();
  if (index_.lists.size() <= kFirstLists) return;
  for (Index first = 0; first < size(); first += kTileQueries) {
    const Index count = std::min<Index>(kTileQueries, size() - first);
    index_.lists.square_distances({vector(first), count, queries_.reduced.width()},
                                  squares_.data());
    for (Index q = first; q < first + count; ++q) {
      const float* squares = &squares_[(q - first) * stride];
      index_.lists.lower_bounds(assigned(q), squares, bounds_.data());
      for (const std::int32_t list : first_lists(q)) bounds_[list] = kVisited;
      for_each_at_most(bounds_.data(), stride, radii_[q], [&](Index list) {
        plans_[list].push_back({std::int32_t(q), bounds_[list], squares[list]});
      });
    }
  }
}

// Compares the queries of `probes_` with the rows of a list.
void Batch::scan(Index list) {
  const Residuals& residuals = index_.residuals;
  const Index end = residuals.first_slot(list + 1);
  for (Index slot = residuals.first_slot(list); slot < end; slot += kBlockSlots) {
    if (slot > residuals.first_slot(list)) {
      // Among many duplicates of a query only the first few count, and a list's ids ascend.
      const std::int32_t id = *residuals.ids(slot);
      std::erase_if(probes_,
                    [&](const Probe& probe) { return !shortlists_[probe.q].admits(0, id); });
    }
    for (Index first = 0; first < std::ssize(probes_); first += kTileQueries) {
      const Index count = std::min<Index>(kTileQueries, std::ssize(probes_) - first);
      const ConstSpan<Probe> tile(&probes_[first], count);
      const auto scores = score(tile, list, slot, std::min(end, slot + kBlockSlots));
      for (Index i = 0; i < count; ++i) {
        filter(tile[i], {scores.row(i), size_t(scores.columns)}, residuals.ids(slot));
      }
    }
    rerank();
    if (std::ssize(probes_) > 4 * kTileQueries) poll_interrupt();
  }
}

Matrix<float> Batch::score(ConstSpan<Probe> tile, Index list, Index begin, Index end) {
  const Residuals& residuals = index_.residuals;
  const Matrix<float> scores(scores_.data(), std::ssize(tile), end - begin);
  float steps[kTileQueries];
  for (Index i = 0; i < scores.rows; ++i) {
    steps[i] = residuals.encode(vector(tile[i].q), index_.lists.centroid(list), tile[i].square,
                                &codes_[i * residuals.code_length()]);
  }
  residuals.score(codes_.data(), steps, begin, end, scores);
  return scores;
}

// Chooses the rows that score within the limit. If they are many, the best go first and lower it.
void Batch::filter(const Probe& probe, Span<float> scores, const std::int32_t* ids) {
  const Index wanted = shortlists_[probe.q].wanted();
  const auto limit = [&] {
    const double radius = radii_[probe.q];
    return index_.residuals.score_of(radius * radius, probe.square);
  };
  const Index count = count_at_most(scores.data(), std::ssize(scores), limit());
  if (count == 0) return;
  if (n_pairs_ + count > kMaxPairs) rerank();
  if (count > wanted + wanted / 2) {
    const float best = cutoff(scores.data(), std::ssize(scores), wanted);
    choose(probe, scores, ids, std::min(limit(), best));
    rerank();
  }
  choose(probe, scores, ids, limit());
}

void Batch::choose(const Probe& probe, Span<float> scores, const std::int32_t* ids, float limit) {
  Pair* pairs = pairs_.data();
  Index count = n_pairs_;
  const std::int32_t query = members_[probe.q];
  for_each_at_most(scores.data(), std::ssize(scores), limit, [&](Index i) {
    pairs[count++] = {query, ids[i]};
    scores[i] = kVisited;
  });
  n_pairs_ = count;
  stretches_.push_back({probe.q, count});
}

void Batch::rerank() {
  exact_rdists(index_.metric, queries_.rows, index_.rows, {pairs_.data(), size_t(n_pairs_)},
               rdists_.data());
  Index begin = 0;
  for (const auto [q, end] : stretches_) {
    const double* rdists = rdists_.data() + begin;
    const Pair* pairs = pairs_.data() + begin;
    shortlists_[q].offer(
        end - begin, [=](Index i) { return rdists[i]; }, [=](Index i) { return pairs[i].row; });
    update_radius(q);
    begin = end;
  }
  stretches_.clear();
  n_pairs_ = 0;
}

void Batch::update_radius(Index q) {
  radii_[q] = index_.reducer.radius(shortlists_[q].limit(), lengths_[q]);
}

}  // namespace mf
