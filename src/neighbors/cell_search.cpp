// Euclidean and cosine search in many dimensions, exact or approximate.
//
// Two lower bounds stand before each exact key: a plane rules out a whole cell, and a 16-bit code
// of a sketch rules out a row. A query first searches the cells around its home, which gives it a
// radius. It then enters each other cell whose plane lies within `reach` times that radius. A reach
// of 1 is exact. A smaller one misses only neighbours that lie almost straight behind a plane, and
// in many dimensions few do.
//
// Queries are searched in batches, so that a cell is loaded once for all that need it. What a query
// finds depends only on its own bounds and radius, never on its batch.
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/codes.hpp"

namespace mf {
namespace {

constexpr Index kMostBatched = 256;
// The scores of one tile of queries against this many rows stay in the first-level cache.
constexpr Index kBlockSlots = 512;
// The search around home covers at least this many cells, and this many rows for each neighbour.
constexpr Index kHomeCells = 3, kHomeRowsPerNeighbor = 4;
// A sample of this many rows, with this many neighbours in all, measures recall to about 0.001.
constexpr Index kSampleRows = 512, kSampleNeighbors = 8192;
constexpr float kVisited = std::numeric_limits<float>::quiet_NaN();

struct CellIndex {
  CellIndex(const Table& table, const Metric& metric, ConstSpan<double> centre,
            ConstMatrix<float> axes)
      : metric(metric),
        rows(table, metric),
        sketcher(metric, centre, axes),
        sketches(sketcher.sketch(rows)),
        cells(sketches),
        codes(sketches, cells) {}

  const Metric metric;
  const MeasuredRows rows;
  const Sketcher sketcher;
  const Sketches sketches;
  const Cells cells;
  const Codes codes;
};

struct Queries {
  const MeasuredRows& rows;
  const Sketches& sketches;
  const std::vector<std::int32_t>& homes;
};

// One thread's search for a batch of queries, which are sorted by home.
class Batch {
 public:
  Batch(const CellIndex& index, const Queries& queries, Index capacity)
      : index_(index),
        queries_(queries),
        stride_(index.cells.padded_size()),
        words_per_cell_(divide_up(capacity, 64)),
        lists_(capacity),
        sketches_(capacity * queries.sketches.width),
        squares_(capacity * stride_),
        bounds_(capacity * stride_),
        radii_(capacity),
        home_radii_(capacity),
        codes_(kTileQueries * index.codes.code_length()),
        scores_(kTileQueries * kBlockSlots) {}

  void search(ConstSpan<std::int32_t> members, const Request& request) {
    members_ = members;
    prepare(request);
    for (Index begin = 0, end = 0; begin < size(); begin = end) {
      while (end < size() && home(end) == home(begin)) ++end;
      search_around_home(begin, end, request.n_neighbors);
    }
    search_within_reach(static_cast<float>(request.reach));
  }

  Shortlist& list(Index q) { return lists_[q]; }

  // The least reach at which query q finds this row.
  float reach_needed(Index q, Index row) const {
    const float bound = bounds_[q * stride_ + index_.cells.homes()[row]];
    return bound > 0 ? bound / home_radii_[q] : 0;
  }

 private:
  Index size() const { return std::ssize(members_); }
  Index home(Index q) const { return queries_.homes[members_[q]]; }
  float square(Index q, Index cell) const { return squares_[q * stride_ + cell]; }
  float& bound(Index q, Index cell) { return bounds_[q * stride_ + cell]; }

  void update_radius(Index q) {
    radii_[q] = index_.sketcher.radius(lists_[q].limit(), queries_.sketches.lengths[members_[q]]);
  }

  void prepare(const Request& request) {
    const Matrix<float> sketches(sketches_.data(), size(), queries_.sketches.width);
    for (Index q = 0; q < size(); ++q) {
      std::copy_n(queries_.sketches.row(members_[q]), sketches.columns, sketches.row(q));
      begin_answer(request, index_.metric, lists_[q]);
      update_radius(q);
    }
    index_.cells.square_distances(sketches, squares_.data());
    for (Index q = 0; q < size(); ++q) {
      index_.cells.lower_bounds(home(q), &squares_[q * stride_], &bound(q, 0));
    }
  }

  void search_around_home(Index begin, Index end, Index n_neighbors) {
    Index n_cells = 0, n_rows = 0;
    for (const std::int32_t cell : index_.cells.around(home(begin))) {
      if (n_cells++ >= kHomeCells && n_rows > kHomeRowsPerNeighbor * n_neighbors) break;
      n_rows += std::ssize(index_.cells.members(cell));
      visitors_.clear();
      for (Index q = begin; q < end; ++q) {
        if (bound(q, cell) <= radii_[q]) visitors_.push_back(q);
        bound(q, cell) = kVisited;
      }
      visit(cell);
    }
    for (Index q = begin; q < end; ++q) {
      lists_[q].cut();
      update_radius(q);
      home_radii_[q] = radii_[q];
    }
  }

  void search_within_reach(float reach) {
    wanted_by_.assign(index_.cells.size() * words_per_cell_, 0);
    for (Index q = 0; q < size(); ++q) {
      for_each_at_most(&bound(q, 0), stride_, reach * home_radii_[q], [&](Index cell) {
        wanted_by_[cell * words_per_cell_ + q / 64] |= std::uint64_t{1} << (q % 64);
      });
    }
    for (const std::int32_t cell : index_.cells.around(home(size() / 2))) {
      visitors_.clear();
      for (Index word = 0; word < words_per_cell_; ++word) {
        for (auto bits = wanted_by_[cell * words_per_cell_ + word]; bits != 0; bits &= bits - 1) {
          const Index q = 64 * word + std::countr_zero(bits);
          if (bound(q, cell) <= radii_[q]) visitors_.push_back(q);
        }
      }
      visit(cell);
    }
  }

  void visit(Index cell) {
    const Codes& codes = index_.codes;
    const Index end = codes.first_slot(cell + 1);
    for (Index slot = codes.first_slot(cell); slot < end; slot += kBlockSlots) {
      // Among many copies of a query only the first few count, and a cell's ids ascend.
      std::erase_if(visitors_, [&](Index q) { return !lists_[q].admits(0, codes.ids()[slot]); });
      for (Index first = 0; first < std::ssize(visitors_); first += kTileQueries) {
        const Index count = std::min<Index>(kTileQueries, std::ssize(visitors_) - first);
        scan({&visitors_[first], size_t(count)}, cell, slot, std::min(end, slot + kBlockSlots));
      }
    }
    if (std::ssize(visitors_) > kTileQueries) poll_interrupt();
  }

  void scan(ConstSpan<Index> tile, Index cell, Index begin, Index end) {
    const Codes& codes = index_.codes;
    const Matrix<float> scores(scores_.data(), std::ssize(tile), end - begin);
    float steps[kTileQueries];
    for (Index i = 0; i < scores.rows; ++i) {
      steps[i] = codes.encode(queries_.sketches.row(members_[tile[i]]), index_.cells.centre(cell),
                              square(tile[i], cell), &codes_[i * codes.code_length()]);
    }
    codes.score(codes_.data(), steps, begin, end, scores);
    for (Index i = 0; i < scores.rows; ++i) {
      sift(tile[i], cell, {scores.row(i), size_t(scores.columns)}, codes.ids() + begin);
    }
  }

  // Offers the rows that score within the limit. If they are many, the best go first and lower it.
  void sift(Index q, Index cell, Span<float> scores, const std::int32_t* ids) {
    const auto limit = [&] { return index_.codes.score_limit(radii_[q], square(q, cell)); };
    const Index count = count_at_most(scores.data(), std::ssize(scores), limit());
    if (count == 0) return;
    if (const Index wanted = lists_[q].wanted(); count > wanted + wanted / 2) {
      offer(q, scores, ids, cutoff(scores.data(), std::ssize(scores), wanted));
    }
    offer(q, scores, ids, limit());
  }

  void offer(Index q, Span<float> scores, const std::int32_t* ids, float limit) {
    std::int32_t chosen[kBlockSlots];
    double keys[kBlockSlots];
    Index count = 0;
    for_each_at_most(scores.data(), std::ssize(scores), limit, [&](Index i) {
      chosen[count++] = ids[i];
      scores[i] = kVisited;
    });
    exact_keys(index_.metric, queries_.rows, members_[q], index_.rows, {chosen, size_t(count)},
               keys);
    lists_[q].offer(count, [&](Index i) { return keys[i]; }, [&](Index i) { return chosen[i]; });
    update_radius(q);
  }

  const CellIndex& index_;
  const Queries& queries_;
  const Index stride_, words_per_cell_;
  ConstSpan<std::int32_t> members_;
  std::vector<Shortlist> lists_;
  Buffer<float> sketches_, squares_, bounds_, radii_, home_radii_;
  std::vector<std::uint64_t> wanted_by_;  // for each cell, a bit for each query
  std::vector<Index> visitors_;
  Buffer<std::int32_t> codes_;
  Buffer<float> scores_;
};

// Where batches begin and end among queries sorted by home. Crowded homes are cut evenly, and
// sparse ones share a batch.
std::vector<Index> batch_offsets(const Grouping& by_home) {
  const Index n = std::ssize(by_home.items);
  const Index least = std::clamp<Index>(n / 8, kTileQueries, kMostBatched / 4);
  const Index most = std::clamp<Index>(n / 4, least, kMostBatched);
  std::vector<Index> offsets{0};
  for (const Index end : by_home.offsets) {
    const Index begin = offsets.back(), count = end - begin;
    if (count < least && end < n) continue;
    const Index n_batches = divide_up(count, most);
    for (Index i = 1; i <= n_batches; ++i) offsets.push_back(begin + count * i / n_batches);
  }
  return offsets;
}

class CellSearcher final : public Searcher {
 public:
  CellSearcher(const Table& rows, const Metric& metric, ConstSpan<double> centre,
               ConstMatrix<float> axes)
      : index_(rows, metric, centre, axes) {}

  void search(const Table& table, const Request& request) const override {
    const auto finish = [&](Batch& batch, Index q, Index query) {
      finish_answer(request, index_.metric, query, query, batch.list(q));
    };
    if (request.skip_self) {
      return run(own_rows(), Grouping(index_.cells.homes(), index_.cells.size()), request, finish);
    }
    const MeasuredRows rows(table, index_.metric);
    const Sketches sketches = index_.sketcher.sketch(rows);
    const auto homes = index_.cells.homes_of(sketches.rows(0, table.rows));
    run({rows, sketches, homes}, Grouping(homes, index_.cells.size()), request, finish);
  }

  // Searches a sample exactly, and notes the reach that each true neighbour needed.
  double reach_for(Index n_neighbors, double recall) const override {
    const Index n = index_.sketches.size(),
                n_sampled = std::min(n, std::max(kSampleRows, kSampleNeighbors / n_neighbors));
    std::vector<std::int32_t> sample(n_sampled), homes(n_sampled);
    Random random(0, 1);
    for (Index i = 0; i < n_sampled; ++i) {
      sample[i] = std::int32_t(i * n / n_sampled + random.below(std::uint32_t(n / n_sampled)));
      homes[i] = index_.cells.homes()[sample[i]];
    }
    Grouping by_home(homes, index_.cells.size());
    for (std::int32_t& item : by_home.items) item = sample[item];

    std::vector<float> needed(n_sampled * n_neighbors);
    const Request request{.skip_self = true, .n_neighbors = n_neighbors};
    run(own_rows(), by_home, request, [&](Batch& batch, Index q, Index query) {
      Shortlist& list = batch.list(q);
      list.sort();
      const Index place = std::ranges::lower_bound(sample, query) - sample.begin();
      for (Index i = 1; i < list.size(); ++i) {
        needed[place * n_neighbors + i - 1] = batch.reach_needed(q, list.id(i));
      }
    });
    const auto quantile = needed.begin() + Index(recall * double(needed.size() - 1));
    std::nth_element(needed.begin(), quantile, needed.end());
    return std::clamp(double{*quantile}, kLeastReach, 1.0);
  }

 private:
  // Leaves a margin for queries unlike the sample, where the sample itself needs none.
  static constexpr double kLeastReach = 0.05;

  Queries own_rows() const { return {index_.rows, index_.sketches, index_.cells.homes()}; }

  template <class Finish>
  void run(const Queries& queries, const Grouping& by_home, const Request& request,
           Finish finish) const {
    const std::vector<Index> offsets = batch_offsets(by_home);
    const Index capacity = std::min<Index>(kMostBatched, std::ssize(by_home.items));
    const auto make_batch = [&] { return Batch(index_, queries, capacity); };
    parallel_for(std::ssize(offsets) - 1, 1, make_batch, [&](Index i, Index, Batch& batch) {
      const auto members =
          Span<const std::int32_t>(by_home.items).subspan(offsets[i], offsets[i + 1] - offsets[i]);
      batch.search(members, request);
      for (Index q = 0; q < std::ssize(members); ++q) finish(batch, q, members[q]);
    });
  }

  const CellIndex index_;
};

}  // namespace

std::unique_ptr<Searcher> make_cell_searcher(const Table& rows, const Metric& metric,
                                             ConstSpan<double> centre, ConstMatrix<float> axes) {
  return std::make_unique<CellSearcher>(rows, metric, centre, axes);
}

}  // namespace mf
