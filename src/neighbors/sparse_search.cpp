// Search among sparse rows: bounds to all of them, and exact keys for the few that may count.
#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/sparse_keys.hpp"

namespace mf {
namespace {

constexpr double kVisited = std::numeric_limits<double>::quiet_NaN();

struct Scratch {
  Buffer<double> bounds;
  Shortlist likeliest, list;
};

class SparseSearcher final : public Searcher {
 public:
  SparseSearcher(const Table& rows, const Metric& metric) : keys_(rows, metric) {}

  void search(const Table& table, const Request& request) const override {
    const MeasuredRows queries(table, keys_.metric());
    const auto make_scratch = [&] {
      return Scratch{Buffer<double>(round_up(keys_.size(), kLanes<double>), kVisited)};
    };
    const auto answer = [&](Index begin, Index end, Scratch& scratch) {
      for (Index query = begin; query < end; ++query) {
        begin_answer(request, keys_.metric(), scratch.list);
        search_one(queries, query, scratch);
        finish_answer(request, keys_.metric(), query, query, scratch.list);
      }
    };
    parallel_for(table.rows, chunk_size_for(4 * keys_.size()), make_scratch, answer);
  }

 private:
  void search_one(const MeasuredRows& queries, Index query, Scratch& scratch) const {
    auto& [bounds, likeliest, list] = scratch;
    keys_.lower_bounds(queries, query, bounds.data());
    const auto offer = [&](Index row) {
      scratch.list.offer(
          1, [&](Index) { return keys_.exact_key(queries, query, row); },
          [&](Index) { return static_cast<std::int32_t>(row); });
      scratch.bounds[row] = kVisited;
    };
    if (list.wanted() < keys_.size()) {
      likeliest.reset(list.wanted());
      likeliest.offer_row(bounds.data(), keys_.size(), [](Index i) { return std::int32_t(i); });
      likeliest.sort();
      for (Index i = 0; i < likeliest.size(); ++i) offer(likeliest.id(i));
      list.cut_exactly();
    }
    for_each_at_most(bounds.data(), keys_.size(), list.limit(), [&](Index row) {
      if (scratch.list.admits(scratch.bounds[row], row)) offer(row);
    });
  }

  const SparseKeys keys_;
};

}  // namespace

std::unique_ptr<Searcher> make_sparse_searcher(const Table& rows, const Metric& metric) {
  return std::make_unique<SparseSearcher>(rows, metric);
}

}  // namespace mf
