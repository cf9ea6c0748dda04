// Exact search in many dimensions under the quadratic metrics, by an inverted file (IVF) of k-means
// lists. Queries are dealt into batches by their assigned centroid.
#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/ivf/batch.hpp"

namespace mf {
namespace {

// A larger batch loads each list less often, but its shortlists crowd the cache.
constexpr Index kMinBatch = 64, kMaxBatch = 512;

// Where batches begin and end among queries sorted by assigned centroid. Crowded lists are cut
// evenly, and sparse ones share a batch.
std::vector<Index> batch_offsets(const Grouping& by_list) {
  const Index n = std::ssize(by_list.items);
  const Index least = std::clamp<Index>(n / 8, kTileQueries, kMinBatch);
  const Index most = std::clamp<Index>(n / 4, least, kMaxBatch);
  std::vector<Index> offsets{0};
  for (const Index end : by_list.offsets) {
    const Index begin = offsets.back(), count = end - begin;
    if (count < least && end < n) continue;
    const Index n_batches = divide_up(count, most);
    for (Index i = 1; i <= n_batches; ++i) offsets.push_back(begin + count * i / n_batches);
  }
  return offsets;
}

class Ivf final : public Searcher {
 public:
  Ivf(const Table& rows, const Metric& metric, Reduction reduction)
      : index_(rows, metric, reduction) {}

  double search(const Table& table, const Request& request) const override {
    if (request.skip_self) {
      run({index_.rows, index_.reduced, index_.lists.assignments()}, request);
    } else {
      const MeasuredRows rows(table, index_.metric);
      const ReducedRows reduced(index_.reducer, rows);
      run({rows, reduced, index_.lists.assign(reduced)}, request);
    }
    return 1;
  }

 private:
  void run(const Queries& queries, const Request& request) const {
    const Grouping by_list(queries.assignments, index_.lists.size());
    const std::vector<Index> offsets = batch_offsets(by_list);

    const auto make_batch = [&] { return Batch(index_, queries); };
    parallel_for(std::ssize(offsets) - 1, 1, make_batch, [&](Index i, Index, Batch& batch) {
      const auto members =
          ConstSpan<std::int32_t>(by_list.items).subspan(offsets[i], offsets[i + 1] - offsets[i]);
      batch.search(members, request);
      for (Index q = 0; q < std::ssize(members); ++q) {
        finish_answer(request, index_.metric, members[q], members[q], batch.shortlist(q));
      }
    });
  }

  const IvfIndex index_;
};

}  // namespace

std::unique_ptr<Searcher> make_ivf(const Table& rows, const Metric& metric, Reduction reduction) {
  return std::make_unique<Ivf>(rows, metric, reduction);
}

}  // namespace mf
