// Euclidean and cosine search in many dimensions, exact or approximate. Queries are dealt into
// batches by their home cell, and the approximate search measures on a sample how far it must look.
#include <atomic>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/batch.hpp"

namespace mf {
namespace {

// A larger batch loads each cell less often, but its lists crowd the cache.
constexpr Index kLeastBatched = 64, kMostBatched = 512;
// Each batch copies out its fringes anew, so a coarse cell is cut only if it is very large.
constexpr Index kMostBatchedCoarse = 8192;
// A sample of this many rows, with this many neighbours in all, measures recall to about 0.001.
constexpr Index kSampleRows = 1024, kSampleNeighbors = 16384;

// The reach may lose this share of the neighbours that the recall can spare.
constexpr double kReachShare = 0.8;
// Leaves a margin for queries unlike the sample, where the sample itself needs none.
constexpr double kLeastReach = 0.05;
// Beyond this it is quicker to let exact keys tighten the limit during the search.
constexpr double kMostCandidatesPerNeighbor = 8;

// Where batches begin and end among queries sorted by home. Crowded homes are cut evenly, and
// sparse ones share a batch.
std::vector<Index> batch_offsets(const Grouping& by_home, bool is_coarse) {
  const Index n = std::ssize(by_home.items);
  const Index least = std::clamp<Index>(n / 8, kTileQueries, kLeastBatched);
  const Index most = std::clamp<Index>(n / 4, least, is_coarse ? kMostBatchedCoarse : kMostBatched);
  std::vector<Index> offsets{0};
  for (const Index end : by_home.offsets) {
    const Index begin = offsets.back(), count = end - begin;
    if (count < least && end < n) continue;
    const Index n_batches = divide_up(count, most);
    for (Index i = 1; i <= n_batches; ++i) offsets.push_back(begin + count * i / n_batches);
  }
  return offsets;
}

// Rows drawn evenly, the same ones every time.
struct Sample {
  Sample(const Cells& cells, Index n_neighbors) {
    const Index n = std::ssize(cells.homes());
    const Index count = std::min(n, std::max(kSampleRows, kSampleNeighbors / n_neighbors));
    std::vector<std::int32_t> homes;
    Random random(0, 1);
    for (Index i = 0; i < count; ++i) {
      rows.push_back(std::int32_t(i * n / count + random.below(std::uint32_t(n / count))));
      homes.push_back(cells.homes()[rows.back()]);
    }
    by_home = Grouping(homes, cells.size());
    for (std::int32_t& item : by_home.items) item = rows[item];
  }

  Index size() const { return std::ssize(rows); }
  Index place_of(Index row) const { return std::ranges::lower_bound(rows, row) - rows.begin(); }

  std::vector<std::int32_t> rows;
  Grouping by_home;
};

class CellSearcher final : public Searcher {
 public:
  CellSearcher(const Table& rows, const Metric& metric, ConstSpan<double> centre,
               ConstMatrix<float> axes, bool is_coarse)
      : index_(rows, metric, centre, axes, is_coarse) {}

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

  // An exact search of a sample shows what reach its neighbours need. The candidates are then
  // raised until the sample, searched as every query will be, has the recall.
  Effort effort_for(Index n_neighbors, double recall) const override {
    const Sample sample(index_.cells, n_neighbors);
    const Index n_found = n_neighbors + 1;  // each row finds itself too
    const auto n_spare = static_cast<Index>((1 - recall) * double(sample.size() * n_neighbors));
    Request request{.skip_self = true, .n_neighbors = n_neighbors};

    std::vector<float> reaches(sample.size() * n_found);
    std::vector<double> last_keys(sample.size());
    run(own_rows(), sample.by_home, request, [&](Batch& batch, Index q, Index row) {
      batch.list(q).sort();
      last_keys[sample.place_of(row)] = batch.list(q).key(batch.list(q).size() - 1);
      batch.find_needed_reaches(q, &reaches[sample.place_of(row) * n_found]);
    });
    const auto quantile = reaches.end() - 1 - static_cast<Index>(kReachShare * double(n_spare));
    std::nth_element(reaches.begin(), quantile, reaches.end());
    const double reach = std::clamp(double{*quantile}, kLeastReach, 1.0);

    // Without a projection the bounds are nearly exact, and few candidates are spare.
    const bool is_projected = index_.sketches.width < index_.rows.table.columns;
    for (double ratio = is_projected ? 2 : 1; ratio <= kMostCandidatesPerNeighbor; ratio *= 1.4) {
      request.effort = {reach, static_cast<Index>(ratio * double(n_found + 1))};
      std::atomic<Index> n_missed = 0;
      run(own_rows(), sample.by_home, request, [&](Batch& batch, Index q, Index row) {
        Shortlist& list = batch.list(q);
        list.sort();
        for (Index i = 0; i < list.size(); ++i)
          n_missed += list.key(i) > last_keys[sample.place_of(row)];
      });
      if (n_missed <= n_spare) return request.effort;
    }
    return {reach};
  }

 private:
  Queries own_rows() const { return {index_.rows, index_.sketches, index_.cells.homes()}; }

  template <class Finish>
  void run(const Queries& queries, const Grouping& by_home, const Request& request,
           Finish finish) const {
    const std::vector<Index> offsets = batch_offsets(by_home, index_.is_coarse);

    const auto make_batch = [&] { return Batch(index_, queries); };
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
                                             ConstSpan<double> centre, ConstMatrix<float> axes,
                                             bool is_coarse) {
  return std::make_unique<CellSearcher>(rows, metric, centre, axes, is_coarse);
}

}  // namespace mf
