// Search among sparse rows: keys to all of them, or bounds and then keys to the few that may count.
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

  void search(const Table& queries, const Request& request) const override {
    const auto make_scratch = [&] {
      return Scratch{Buffer<double>(round_up(keys_.size(), kLanes<double>), kVisited)};
    };
    const auto answer = [&](Index begin, Index end, Scratch& scratch) {
      for (Index query = begin; query < end; ++query) {
        begin_answer(request, keys_.metric(), scratch.list);
        keys_.has_quick_keys() ? offer_all(queries, query, scratch)
                               : offer_likeliest(queries, query, scratch);
        finish_answer(request, keys_.metric(), query, query, scratch.list);
      }
    };
    parallel_for(queries.rows, chunk_size_for(4 * keys_.size()), make_scratch, answer);
  }

 private:
  void offer_all(const Table& queries, Index query, Scratch& scratch) const {
    keys_.all_keys(queries, query, scratch.bounds.data());
    scratch.list.offer_all(scratch.bounds.data(), keys_.size(),
                           [](Index i) { return std::int32_t(i); });
  }

  void offer_likeliest(const Table& queries, Index query, Scratch& scratch) const {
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
      likeliest.offer_all(bounds.data(), keys_.size(), [](Index i) { return std::int32_t(i); });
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
