// Candidates for sparse rows, from an inverted index with impact-ordered postings.
//
// Each row reads a budget of postings: all those of its rare columns, and the heaviest of its
// common ones. The partial sums rank the rows that it has touched, and the best are joined with it.
#include "base/parallel.hpp"
#include "base/top_k.hpp"
#include "neighbors/approximate/candidates.hpp"
#include "neighbors/approximate/join.hpp"
#include "neighbors/approximate/sparse_codes.hpp"

namespace mf {
namespace {

// One unit of effort reads this many postings for each entry of a mean row.
constexpr double kPostingsPerEntry = 16;
constexpr double kFirstEffort = 8;
// Exact search is quicker once a row reads this share of the postings in its columns.
constexpr double kMaxShareRead = 0.5;

struct Posting {
  std::int32_t row;
  float value;
};

class PostingsJoin final : public Candidates {
 public:
  explicit PostingsJoin(std::unique_ptr<Codes> codes)
      : codes_(static_cast<SparseCodes*>(codes.release())), order_(id_range(0, codes_->size())) {
    offsets_.resize(codes_->source.table.columns + 2);
    for (const auto entry : codes_->entries) ++offsets_[entry.column + 2];
    for (const Index count : offsets_) mean_postings_ += double(count * count) / double(size());
    std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
    postings_.resize(offsets_.back());
    for (const std::int32_t row : order_) {
      for (const auto [column, value] : codes_->row(row)) {
        postings_[offsets_[column + 1]++] = {row, value};
      }
    }
    offsets_.pop_back();
    parallel_for(std::ssize(offsets_) - 1, 64, [&](Index begin, Index end) {
      for (Index column = begin; column < end; ++column) sort_by_impact(column);
    });
  }

  const Codes& codes() const override { return *codes_; }
  Ids order() const override { return order_; }
  double effort() const override { return effort_; }

  bool extend(Pools& pools, double wanted) override {
    const auto mean_length = static_cast<double>(postings_.size()) / double(size());
    const auto budget = [&] { return effort_ * kPostingsPerEntry * std::max(mean_length, 4.0); };
    if (effort_ > 0 && budget() > kMaxShareRead * (mean_postings_ + double(size()) / 4))
      return false;
    // Every round starts anew, so a small step would not repay itself.
    effort_ = effort_ == 0 ? kFirstEffort : std::clamp(wanted, 2 * effort_, 4 * effort_);
    const auto n_joined =
        static_cast<Index>(double(pools.capacity()) * (1 + std::sqrt(effort_) / 2));

    const auto make_scratch = [&] {
      return Scratch{Join(*codes_, pools), Buffer<float>(size(), 0.0f)};
    };
    parallel_for(size(), 16, make_scratch, [&](Index begin, Index end, Scratch& scratch) {
      for (Index row = begin; row < end; ++row) {
        read_postings(row, budget(), scratch);
        keep_best(row, n_joined, scratch);
        scratch.join.between(Ids(order_).subspan(row, 1), scratch.touched);
      }
    });
    return true;
  }

 private:
  struct Scratch {
    Join join;
    Buffer<float> sums;  // for each row, and zero between queries
    Buffer<std::int32_t> touched;
    Buffer<float> shared, norms, means;
    std::vector<SparseCodes::Entry> entries;
  };

  Index size() const { return codes_->size(); }
  Index length(Index column) const { return offsets_[column + 1] - offsets_[column]; }

  // A posting's impact is its share of its row.
  void sort_by_impact(Index column) {
    const auto rank = [&](Posting posting) {
      const float norm = codes_->summaries[posting.row].norm;
      return std::pair(norm > 0 ? -posting.value * posting.value / norm : 0, posting.row);
    };
    std::ranges::sort(std::span(postings_).subspan(offsets_[column], length(column)), {}, rank);
  }

  // Columns share the budget by their weights, and a short one passes on what it leaves.
  void read_postings(Index row, double budget, Scratch& scratch) const {
    auto& entries = scratch.entries;
    entries.assign(codes_->row(row).begin(), codes_->row(row).end());
    std::ranges::sort(entries, {},
                      [&](auto entry) { return std::pair(length(entry.column), entry.column); });
    const auto weight = [](auto entry) { return double{entry.value} * entry.value + 1e-60; };
    double weight_left = 0;
    for (const auto entry : entries) weight_left += weight(entry);

    scratch.touched.resize(static_cast<Index>(budget) + 1);
    float* sums = scratch.sums.data();
    std::int32_t* touched = scratch.touched.data();
    with_shared_step(codes_->metric, [&](auto step) {
      for (const auto entry : entries) {
        const double share = weight(entry) < weight_left ? weight(entry) / weight_left : 1;
        const Index count = std::min(length(entry.column), static_cast<Index>(share * budget));
        for (const auto [other, value] :
             std::span(postings_).subspan(offsets_[entry.column], count)) {
          *touched = other;
          touched += sums[other] == 0;
          sums[other] = step(sums[other], entry.value, value);
        }
        budget -= static_cast<double>(count);
        weight_left -= weight(entry);
      }
    });
    scratch.touched.resize(touched - scratch.touched.data());
  }

  // Cuts the touched rows down to about `count`, and clears their sums.
  void keep_best(Index row, Index count, Scratch& scratch) const {
    auto& [join, sums, touched, shared, norms, means, entries] = scratch;
    const Index n = std::ssize(touched), padded = n + kLanes<float>;
    for (Buffer<float>* values : {&shared, &norms, &means}) values->assign(padded, 0.0f);
    for (Index i = 0; i < n; ++i) {
      shared[i] = std::exchange(sums[touched[i]], 0.0f);
      norms[i] = codes_->summaries[touched[i]].norm;
      means[i] = codes_->summaries[touched[i]].mean;
    }
    if (n <= count) return;
    const auto [norm, mean] = codes_->summaries[row];
    float* estimates = shared.data();
    for (Index i = 0; i < n; i += kLanes<float>) {
      store(estimates + i, codes_->estimate({norm, mean}, {load(&norms[i]), load(&means[i])},
                                            load(estimates + i)));
    }
    store(estimates + n, Floats(std::numeric_limits<float>::quiet_NaN()));
    // Of the rows that tie at the cut, only the first few are kept.
    const float limit = cutoff(estimates, n, count);
    Index n_kept = 0, n_tied = 0;
    for_each_at_most(estimates, n, limit, [&](Index i) {
      if (estimates[i] < limit || n_tied++ < count) touched[n_kept++] = touched[i];
    });
    touched.resize(n_kept);
  }

  const std::unique_ptr<const SparseCodes> codes_;
  const std::vector<std::int32_t> order_;
  std::vector<Index> offsets_;
  Buffer<Posting> postings_;
  double mean_postings_ = 0;  // in the columns of a row
  double effort_ = 0;
};

}  // namespace

std::unique_ptr<Candidates> make_postings_join(std::unique_ptr<Codes> codes) {
  return std::make_unique<PostingsJoin>(std::move(codes));
}

}  // namespace mf
