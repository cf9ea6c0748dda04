// Search among sparse rows: reduced distances to all of them, or bounds and then reduced distances
// to the few that may count.
#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/inverted/distances.hpp"

namespace mf {
namespace {

constexpr double kVisited = std::numeric_limits<double>::quiet_NaN();

struct Scratch {
  Buffer<double> bounds;
  Shortlist likeliest, list;
};

class SparseSearcher final : public Searcher {
 public:
  SparseSearcher(const Table& rows, const Metric& metric) : distances_(rows, metric) {}

  double search(const Table& table, const Request& request) const override {
    const MeasuredRows queries(table, distances_.metric());
    const auto make_scratch = [&] {
      return Scratch{Buffer<double>(round_up(distances_.size(), kLanes<double>), kVisited)};
    };
    const auto answer = [&](Index begin, Index end, Scratch& scratch) {
      for (Index query = begin; query < end; ++query) {
        begin_answer(request, distances_.metric(), scratch.list);
        distances_.has_quick_rdists() ? offer_all(queries, query, scratch)
                                      : offer_likeliest(queries, query, scratch);
        finish_answer(request, distances_.metric(), query, query, scratch.list);
      }
    };
    parallel_for(table.rows, chunk_size_for(4 * distances_.size()), make_scratch, answer);
    return 1;
  }

 private:
  void offer_all(const MeasuredRows& queries, Index query, Scratch& scratch) const {
    distances_.all_rdists(queries, query, scratch.bounds.data());
    scratch.list.offer_all(scratch.bounds.data(), distances_.size(),
                           [](Index i) { return std::int32_t(i); });
  }

  void offer_likeliest(const MeasuredRows& queries, Index query, Scratch& scratch) const {
    auto& [bounds, likeliest, list] = scratch;
    distances_.lower_bounds(queries, query, bounds.data());
    const auto offer = [&](Index row) {
      scratch.list.offer(
          1, [&](Index) { return distances_.exact_rdist(queries, query, row); },
          [&](Index) { return static_cast<std::int32_t>(row); });
      scratch.bounds[row] = kVisited;
    };
    if (list.wanted() < distances_.size()) {
      likeliest.reset(list.wanted());
      likeliest.offer_all(bounds.data(), distances_.size(),
                          [](Index i) { return std::int32_t(i); });
      likeliest.sort();
      for (Index i = 0; i < likeliest.size(); ++i) offer(likeliest.id(i));
      list.cut_exactly();
    }
    for_each_at_most(bounds.data(), distances_.size(), list.limit(), [&](Index row) {
      if (scratch.list.admits(scratch.bounds[row], row)) offer(row);
    });
  }

  const SparseDistances distances_;
};

}  // namespace

std::unique_ptr<Searcher> make_inverted_index(const Table& rows, const Metric& metric) {
  return std::make_unique<SparseSearcher>(rows, metric);
}

}  // namespace mf
