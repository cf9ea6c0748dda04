// Brute force: every query meets every row. It serves the metrics that have no exact index, and
// too few queries to repay one. Its reduced distances have the same bits as those of the IVF.
#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/approximate/codes.hpp"

namespace mf {
namespace {

// A batch of queries meets a block of this many values, which stays in the cache.
constexpr Index kBlockValues = 1 << 13;
// These bound the table of reduced distances.
constexpr Index kMaxQueriesAtOnce = 64, kMaxRowsAtOnce = 1 << 14;
// With this many batches each, the threads end at nearly the same time.
constexpr Index kBatchesPerThread = 16;

class Scan final : public Searcher {
 public:
  Scan(const Table& rows, const Metric& metric) : metric_(metric), rows_(rows, metric) {}

  double search(const Table& table, const Request& request) const override {
    const MeasuredRows queries(table, metric_);
    const auto make_scratch = [&] { return Scratch(table.rows, rows_.table.rows); };
    // Many queries are shared among the threads. Few are one chunk, whose loops share the rows.
    const Index many = kBatchesPerThread * kMaxQueriesAtOnce * thread_count();
    const Index chunk = table.rows >= many ? kMaxQueriesAtOnce : many;
    parallel_for(table.rows, chunk, make_scratch, [&](Index begin, Index end, Scratch& scratch) {
      for (Index first = begin; first < end; first += kMaxQueriesAtOnce) {
        const auto batch =
            Span<Shortlist>(scratch.shortlists).first(std::min(kMaxQueriesAtOnce, end - first));
        for (Shortlist& shortlist : batch) begin_answer(request, metric_, shortlist);
        offer_all_rows(queries, first, batch, scratch.rdists.data());
        for (Index q = 0; q < std::ssize(batch); ++q) {
          finish_answer(request, metric_, first + q, first + q, batch[q]);
        }
      }
    });
    return 1;
  }

 private:
  struct Scratch {
    Scratch(Index n_queries, Index n_rows)
        : shortlists(std::min(kMaxQueriesAtOnce, n_queries)),
          rdists(shortlists.size() * std::min(kMaxRowsAtOnce, n_rows)) {}

    std::vector<Shortlist> shortlists;
    Buffer<double> rdists;
  };

  void offer_all_rows(const MeasuredRows& queries, Index first_query, Span<Shortlist> shortlists,
                      double* scratch) const {
    for (Index first = 0; first < rows_.table.rows; first += kMaxRowsAtOnce) {
      const Index count = std::min(kMaxRowsAtOnce, rows_.table.rows - first);
      const Matrix<double> rdists(scratch, std::ssize(shortlists), count);
      measure(queries, first_query, first, rdists);
      parallel_for(rdists.rows, chunk_size_for(count), [&](Index begin, Index end) {
        for (Index q = begin; q < end; ++q) {
          shortlists[q].offer_all(rdists.row(q), count,
                                  [&](Index i) { return std::int32_t(first + i); });
        }
      });
    }
  }

  void measure(const MeasuredRows& queries, Index first_query, Index first_row,
               Matrix<double> rdists) const {
    const Index block = divide_up(kBlockValues, rows_.table.mean_length() + 16);
    const auto make_pairs = [&] { return Buffer<Pair>(block); };
    const auto fill = [&](Index begin, Index end, Buffer<Pair>& pairs) {
      pairs.resize(end - begin);
      for (Index q = 0; q < rdists.rows; ++q) {
        for (Index i = begin; i < end; ++i) {
          pairs[i - begin] = {std::int32_t(first_query + q), std::int32_t(first_row + i)};
        }
        exact_rdists(metric_, queries, rows_, pairs, &rdists(q, begin));
      }
    };
    parallel_for(rdists.columns, block, make_pairs, fill);
  }

  const Metric metric_;
  const MeasuredRows rows_;
};

// The same for packed bits, with popcount tiles as a filter. Their counts are exact, so only the
// rounding of a division lies between their estimate and the distance.
class BitScan final : public Searcher {
 public:
  BitScan(const Table& rows, const Metric& metric) : metric_(metric), rows_(rows, metric) {
    const auto codes = make_bit_codes(rows_, metric);
    for (Index first = 0; first < rows.rows; first += kBlockRows) {
      blocks_.push_back(codes->make_block());
      blocks_.back()->load(*codes, id_range(first, std::min(rows.rows, first + kBlockRows)));
    }
  }

  double search(const Table& table, const Request& request) const override {
    const MeasuredRows queries(table, metric_);
    const auto codes = make_bit_codes(queries, metric_);
    const auto make_scratch = [] { return Scratch(); };
    parallel_for(table.rows, kBatch, make_scratch, [&](Index begin, Index end, Scratch& scratch) {
      const std::vector<std::int32_t> ids = id_range(begin, end);
      for (Shortlist& shortlist : scratch.shortlists) begin_answer(request, metric_, shortlist);
      for (Index block = 0; block < std::ssize(blocks_); ++block) {
        const Index first = block * kBlockRows;
        const Index count = std::min(kBlockRows, rows_.table.rows - first);
        const Matrix<float> estimates(scratch.estimates.data(), end - begin, kBlockRows);
        blocks_[block]->compare(*codes, ids, count, estimates);
        for (Index q = 0; q < estimates.rows; ++q) {
          offer(queries, ids[q], first, {estimates.row(q), size_t(count)}, scratch.shortlists[q]);
        }
      }
      for (Index query = begin; query < end; ++query) {
        finish_answer(request, metric_, query, query, scratch.shortlists[query - begin]);
      }
    });
    return 1;
  }

 private:
  static constexpr Index kBlockRows = 256, kBatch = 16;
  static constexpr double kRounding = 1 + 1e-6;

  struct Scratch {
    Buffer<float> estimates = Buffer<float>(kBatch * kBlockRows, 0.0f);
    std::array<Shortlist, kBatch> shortlists;
  };

  void offer(const MeasuredRows& queries, std::int32_t query, Index first_row,
             ConstSpan<float> estimates, Shortlist& shortlist) const {
    Pair pairs[kBlockRows];
    double rdists[kBlockRows];
    Index count = 0;
    const auto limit = static_cast<float>(shortlist.limit() * kRounding);
    for_each_at_most(estimates.data(), std::ssize(estimates), limit, [&](Index i) {
      if (i < std::ssize(estimates)) pairs[count++] = {query, std::int32_t(first_row + i)};
    });
    if (count == 0) return;
    exact_rdists(metric_, queries, rows_, {pairs, size_t(count)}, rdists);
    shortlist.offer(
        count, [&](Index i) { return rdists[i]; }, [&](Index i) { return pairs[i].row; });
  }

  const Metric metric_;
  const MeasuredRows rows_;
  std::vector<std::unique_ptr<Block>> blocks_;
};

}  // namespace

std::unique_ptr<Searcher> make_scan(const Table& rows, const Metric& metric) {
  if (rows.element == Element::bits) return std::make_unique<BitScan>(rows, metric);
  return std::make_unique<Scan>(rows, metric);
}

}  // namespace mf
