#include "neighbors/approximate/graph.hpp"

#include "base/parallel.hpp"
#include "neighbors/approximate/candidates.hpp"
#include "neighbors/approximate/join.hpp"
#include "neighbors/approximate/local_join.hpp"
#include "neighbors/approximate/reranker.hpp"
#include "neighbors/approximate/sparse_codes.hpp"

namespace mf {
namespace {

struct GraphOptions {
  // A high recall repays wider local joins, and more probes found in the first assignment. Costly
  // estimates make that assignment dear.
  GraphOptions(double recall, bool is_costly)
      : max_join_width(recall > 0.97 ? 24 : 16),
        n_kept_probes((recall > 0.97 ? 32 : 16) / (is_costly ? 2 : 1)) {}

  Index max_join_width, n_kept_probes;
  Index min_join_width = 12;
  // The first join divides the misses by about this, on embeddings, fingerprints and images.
  double first_join_gain = 2.1;
  // A later one gains these powers of what the last join gained, and of what probes have since.
  double join_gain_power = 0.4, probe_gain_power = 0.7;
  // Once the recall is reached, only a join that should gain this much is made for the aim.
  double min_worthwhile_gain = 1.35;
  // In probes. A later join skips the pairs that have met.
  double first_join_cost = 9, later_join_cost = 5;
};

// Chooses between more probes and a local join, by what each has gained so far. A gain is the
// factor by which the misses fall.
class Forecast {
 public:
  explicit Forecast(const GraphOptions& options)
      : options_(options), join_gain_(options.first_join_gain) {}

  // The effort to go to for the gain that is still `needed`, or none if a join should come next.
  std::optional<double> next_effort(double needed, double effort, double planned) const {
    const auto effort_for = [&](double gain) { return effort * std::pow(gain, 1 / decay_); };
    const double join_cost = has_joined_ ? options_.later_join_cost : options_.first_join_cost;
    if (effort_for(needed) <= std::min(effort + join_cost, planned)) return effort_for(needed);
    if (may_join_suffice(needed)) return std::nullopt;
    // The first join gains more, the better the graph that it starts from.
    if (!has_joined_ && effort < planned) return effort_for(needed / join_gain_);
    const double probe_rate = decay_ / effort / (effort < planned ? 1 : 2);
    if (std::log(join_gain_) / join_cost > probe_rate) return std::nullopt;
    return effort_for(needed / join_gain_);
  }

  bool may_join_suffice(double needed) const { return needed <= join_gain_; }

  bool is_join_worthwhile() const { return join_gain_ >= options_.min_worthwhile_gain; }

  void note_join(double gain) {
    has_joined_ = true;
    join_gain_ = std::pow(gain, options_.join_gain_power);
  }

  void note_probes(double gain, double growth) {
    decay_ = std::clamp(std::log(gain) / std::log(growth), 0.2, 3.0);
    if (has_joined_) join_gain_ *= std::pow(gain, options_.probe_gain_power);
  }

 private:
  const GraphOptions& options_;
  bool has_joined_ = false;
  double join_gain_;
  double decay_ = 1;  // the misses fall as this power of the effort
};

class GraphBuilder {
 public:
  GraphBuilder(std::unique_ptr<Codes> codes, const Reference& reference, const Request& request)
      : options_(request.recall, codes->is_costly()),
        reference_(reference),
        request_(request),
        n_reranked_(std::max(reference.n_reranked(), request.n_neighbors)),
        candidates_(
            dynamic_cast<SparseCodes*>(codes.get())
                ? make_postings_join(std::move(codes))
                : make_list_join(std::move(codes), request.n_neighbors, options_.n_kept_probes)),
        codes_(candidates_->codes()),
        order_(candidates_->order()),
        pools_(size(), std::min(std::max(n_reranked_, options_.max_join_width), size() - 1)),
        places_(size()) {
    parallel_for(size(), chunk_size_for(4), [&](Index begin, Index end) {
      for (Index place = begin; place < end; ++place) places_[order_[place]] = std::int32_t(place);
    });
  }

  // Returns the recall, or 0 if it stays too low.
  double refine() {
    candidates_->extend(pools_, 0);
    if (candidates_->effort() == 1) candidates_->extend(pools_, 4);
    fill_pools();
    Recall recall = measure();
    // Costly estimates make nothing cheap.
    const double aim = codes_.is_costly() ? request_.recall : request_.aim;
    Forecast forecast(options_);
    for (;;) {
      const double effort = candidates_->effort(), planned = candidates_->planned_effort();
      const double excess = recall.excess_misses(request_.recall), misses = 1 - recall.mean;
      const double needed = std::max(excess, misses / (1 - aim));
      if (needed <= 1) break;
      const std::optional<double> wanted = forecast.next_effort(needed, effort, planned);
      const bool is_cheap = wanted ? effort < planned : forecast.is_join_worthwhile();
      if (excess <= 1 && !is_cheap) break;
      if (!wanted) {
        const bool is_narrow = effort <= 16 && forecast.may_join_suffice(needed);
        const Index width = is_narrow ? options_.min_join_width : options_.max_join_width;
        local_join(codes_, pools_, std::min(width, pools_.capacity()));
      } else if (!candidates_->extend(pools_, *wanted)) {
        return 0;
      }
      recall = measure();
      const double gain = std::max(misses / std::max(1 - recall.mean, 1e-9), 1.0);
      wanted ? forecast.note_probes(gain, candidates_->effort() / effort)
             : forecast.note_join(gain);
    }
    return recall.mean;
  }

  void write(const Metric& metric, const MeasuredRows& rows) {
    Buffer<char> is_coarse(size());
    parallel_for(size(), chunk_size_for(64), [&](Index begin, Index end) {
      for (Index place = begin; place < end; ++place) {
        is_coarse[place] = pools_.estimate(place, n_reranked_ - 1) < codes_.resolution(place);
      }
    });
    candidates_->finish();  // which makes room for the result
    const auto make_reranker = [&] { return Reranker(metric, rows, rows); };
    parallel_for(size(), 64, make_reranker, [&](Index begin, Index end, Reranker& reranker) {
      for (Index place = begin; place < end; ++place) {
        if (place + 1 < end) rows.table.prefetch_row(order_[place + 1]);
        reranker.begin(request_, order_[place], n_reranked_,
                       [&](Index rank) { return order_[pools_.id(place, rank)]; });
        if (is_coarse[place] && reranker.may_improve()) {
          for (const std::int32_t other : candidates_->nearby(place)) reranker.add(order_[other]);
        }
        reranker.finish(request_);
      }
    });
  }

 private:
  Index size() const { return std::ssize(order_); }

  Recall measure() const {
    return reference_.recall(
        std::min(n_reranked_, reference_.n_reranked()),
        [&](Index row, Index rank) { return order_[pools_.id(places_[row], rank)]; });
  }

  // Joins each row that has met too few others with those that follow it.
  void fill_pools() {
    const auto list_lacking = [&](Index place, auto add) {
      if (!pools_.is_full(place)) add(0, place);
    };
    const Buffer<std::int32_t> lacking = Grouping(1, size(), size(), list_lacking).items;
    const auto make_join = [&] { return Join(codes_, pools_); };
    const Index count = pools_.capacity() + 1;
    parallel_for(std::ssize(lacking), 16, make_join, [&](Index begin, Index end, Join& join) {
      for (Index i = begin; i < end; ++i) {
        const Index first = std::min<Index>(lacking[i], size() - count);
        join.between(id_range(first, first + count), Ids(lacking).subspan(i, 1));
      }
    });
  }

  const GraphOptions options_;
  const Reference& reference_;
  const Request& request_;
  const Index n_reranked_;
  const std::unique_ptr<Candidates> candidates_;
  const Codes& codes_;
  const Ids order_;
  Pools pools_;
  Buffer<std::int32_t> places_;
};

}  // namespace

double build_graph(const Metric& metric, const MeasuredRows& rows, std::unique_ptr<Codes> codes,
                   const Reference& reference, const Request& request) {
  GraphBuilder builder(std::move(codes), reference, request);
  const double recall = builder.refine();
  if (recall > 0) builder.write(metric, rows);
  return recall;
}

}  // namespace mf
