// Euclidean and cosine search with no index, for too few queries to repay one. It computes the same
// keys as the search of cells, and so gives the same bits.
#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/exact_keys.hpp"

namespace mf {
namespace {

// All queries meet a block of this many values, which stays in the cache.
constexpr Index kBlockValues = 1 << 13;
// Bounds the table of keys.
constexpr Index kMostRowsAtOnce = 1 << 14;

class ScanSearcher final : public Searcher {
 public:
  ScanSearcher(const Table& rows, const Metric& metric) : metric_(metric), rows_(rows, metric) {}

  void search(const Table& table, const Request& request) const override {
    const MeasuredRows queries(table, metric_);
    std::vector<Shortlist> lists(table.rows);
    for (Shortlist& list : lists) begin_answer(request, metric_, list);
    Buffer<double> values(table.rows * std::min(kMostRowsAtOnce, rows_.table.rows));
    for (Index first = 0; first < rows_.table.rows; first += kMostRowsAtOnce) {
      const Index count = std::min(kMostRowsAtOnce, rows_.table.rows - first);
      const Matrix<double> keys(values.data(), table.rows, count);
      measure(queries, first, keys);
      parallel_for(table.rows, chunk_size_for(count), [&](Index begin, Index end) {
        for (Index q = begin; q < end; ++q) {
          lists[q].offer_all(keys.row(q), count, [&](Index i) { return std::int32_t(first + i); });
        }
      });
    }
    for (Index q = 0; q < table.rows; ++q) finish_answer(request, metric_, q, q, lists[q]);
  }

 private:
  void measure(const MeasuredRows& queries, Index first, Matrix<double> keys) const {
    const Index block = divide_up(kBlockValues, rows_.table.columns);
    const auto make_pairs = [&] { return Buffer<Pair>(block); };
    parallel_for(keys.columns, block, make_pairs, [&](Index begin, Index end, Buffer<Pair>& pairs) {
      pairs.resize(end - begin);
      for (std::int32_t q = 0; q < keys.rows; ++q) {
        for (Index i = begin; i < end; ++i) pairs[i - begin] = {q, std::int32_t(first + i)};
        exact_keys(metric_, queries, rows_, pairs, &keys(q, begin));
      }
    });
  }

  const Metric metric_;
  const MeasuredRows rows_;
};

}  // namespace

std::unique_ptr<Searcher> make_scan_searcher(const Table& rows, const Metric& metric) {
  return std::make_unique<ScanSearcher>(rows, metric);
}

}  // namespace mf
