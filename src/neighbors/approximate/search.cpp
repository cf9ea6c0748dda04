// The approximate index. It tries the codes that suit its rows from the most compact up, and takes
// the first whose estimates rank a sample's neighbours well enough.
#include <map>
#include <mutex>

#include "neighbors/approximate/graph.hpp"
#include "neighbors/approximate/queries.hpp"

namespace mf {
namespace {

// With this few columns, floats are compared about as fast as bytes.
constexpr Index kMaxFloatColumns = 12;

// Saved plans hold these numbers.
enum class Coding { projected_int8, int8, float32, bits, sparse, exact };

std::vector<Coding> codings_for(const Table& rows, const Metric& metric, bool has_axes) {
  if (rows.element == Element::bits) return {Coding::bits};
  if (rows.offsets && metric.norm == Norm::chebyshev) return {Coding::exact};
  if (rows.offsets) return {Coding::sparse, Coding::exact};
  if (!metric.is_quadratic()) return {Coding::float32, Coding::exact};
  // Where floats cannot rank the rows, the exact IVF is quicker than exact codes.
  if (rows.columns <= kMaxFloatColumns) return {Coding::float32};
  if (has_axes) return {Coding::projected_int8, Coding::int8, Coding::float32};
  return {Coding::int8, Coding::float32};
}

// What has been worked out for queries. Threads that ask together may each make the same value.
template <class Key, class Value>
class Memo {
 public:
  template <class Make>
  const Value& get(Key key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = values_.find(key); found != values_.end()) return found->second;
    lock.unlock();
    Value value = make();
    lock.lock();
    return values_.try_emplace(key, std::move(value)).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<Key, Value> values_;
};

class ApproximateIndex final : public Searcher {
 public:
  ApproximateIndex(const Table& rows, const Metric& metric, Reduction reduction)
      : metric_(metric),
        rows_(rows, metric),
        projection_(metric, reduction),
        centring_(metric, {reduction.centre, {}}) {}

  double search(const Table& table, const Request& request) const override {
    if (request.skip_self) return search_own_rows(request);
    const MeasuredRows queries(table, metric_);
    return request.is_batch ? search_batch(queries, request) : search_new_rows(queries, request);
  }

  QueryPlan plan(Index n_nearest, double recall) const override {
    const Plan& plan = plan_for(n_nearest, recall);
    if (!plan.index) return {};
    return {static_cast<int>(plan.coding), plan.index->partition(), plan.settings};
  }

  // Rounding on another processor may change which codings are on offer.
  void adopt(Index n_nearest, double recall, const QueryPlan& given) const override {
    const auto coding = static_cast<Coding>(given.coding);
    if (std::ranges::count(codings(), coding) == 0) return;
    plans_.get({n_nearest, recall}, [&] {
      const auto make_index = [&] { return QueryIndex(encoder(coding), given.partition); };
      return Plan{coding, &indexes_.get(coding, make_index), given.settings};
    });
  }

 private:
  struct Choice {
    Coding coding;
    std::unique_ptr<Codes> codes, query_codes;  // the second only for other queries than the rows
    Reference reference;
  };

  struct Plan {
    Coding coding = Coding::exact;
    const QueryIndex* index = nullptr;  // none if no codes will do
    QueryIndex::Settings settings{};
  };

  std::unique_ptr<Codes> encode(Coding coding, const MeasuredRows& rows) const {
    switch (coding) {
      case Coding::projected_int8:
        return make_int8_codes(rows, metric_, projection_);
      case Coding::int8:
        return make_int8_codes(rows, metric_, centring_);
      case Coding::float32:
        return make_float_codes(rows, metric_, centring_);
      case Coding::bits:
        return make_bit_codes(rows, metric_);
      case Coding::sparse:
        return make_sparse_codes(rows, metric_);
      default:
        return make_exact_codes(rows, metric_, id_range(0, rows.table.rows));
    }
  }

  // Encodes some of the dense rows.
  CodesOf encoder(Coding coding) const {
    return [this, coding](Ids ids) {
      if (coding == Coding::exact) return make_exact_codes(rows_, metric_, ids);
      std::vector<std::int32_t> selection;
      for (const std::int32_t id : ids)
        selection.push_back(std::int32_t(rows_.table.stored_row(id)));
      Table some = rows_.table;
      some.rows = std::ssize(selection);
      some.selection = selection.data();
      return encode(coding, MeasuredRows(some, metric_));
    };
  }

  std::vector<Coding> codings() const {
    return codings_for(rows_.table, metric_, projection_.is_projecting());
  }

  std::optional<Choice> choose_codes(const MeasuredRows& queries, const Request& request) const {
    for (const Coding coding : codings()) {
      auto codes = encode(coding, rows_);
      auto query_codes = &queries == &rows_ ? nullptr : encode(coding, queries);
      Reference reference(metric_, queries, query_codes ? *query_codes : *codes, rows_, *codes,
                          request);
      if (reference.n_reranked() == 0) continue;
      return Choice{coding, std::move(codes), std::move(query_codes), std::move(reference)};
    }
    return std::nullopt;
  }

  double search_own_rows(const Request& request) const {
    std::optional<Choice> choice = choose_codes(rows_, request);
    if (!choice) return 0;
    return build_graph(metric_, rows_, std::move(choice->codes), choice->reference, request);
  }

  const Plan& plan_for(Index n_nearest, double recall) const {
    return plans_.get({n_nearest, recall}, [&] {
      const Request request{.recall = recall, .aim = recall, .n_nearest = n_nearest};
      std::optional<Choice> choice = choose_codes(rows_, request);
      if (!choice) return Plan();
      const Coding coding = choice->coding;
      const QueryIndex& index = indexes_.get(coding, [&] {
        Partition partition = QueryIndex::train(*choice->codes);
        choice->codes.reset();
        return QueryIndex(encoder(coding), std::move(partition));
      });
      const auto sample = encoder(coding)(choice->reference.sample());
      return Plan{coding, &index, index.calibrate(*sample, choice->reference, request)};
    });
  }

  double search_new_rows(const MeasuredRows& queries, const Request& request) const {
    const Plan& plan = plan_for(request.n_nearest, request.recall);
    if (!plan.index) return 0;
    plan.index->search(metric_, queries, *encode(plan.coding, queries), rows_, plan.settings,
                       request);
    return plan.settings.recall;
  }

  double search_batch(const MeasuredRows& queries, const Request& request) const {
    std::optional<Choice> choice = choose_codes(queries, request);
    if (!choice) return 0;
    const auto& [coding, codes, query_codes, reference] = *choice;
    const QueryIndex index(taking_from(*codes),
                           QueryIndex::train_for_batch(*codes, query_codes->size()));
    const auto settings =
        index.calibrate(*query_codes->take(reference.sample()), reference, request);
    index.search(metric_, queries, *query_codes, rows_, settings, request);
    return settings.recall;
  }

  const Metric metric_;
  const MeasuredRows rows_;
  const Reducer projection_, centring_;
  mutable Memo<Coding, QueryIndex> indexes_;
  mutable Memo<std::pair<Index, double>, Plan> plans_;
};

}  // namespace

std::unique_ptr<Searcher> make_approximate_index(const Table& rows, const Metric& metric,
                                                 Reduction reduction) {
  return std::make_unique<ApproximateIndex>(rows, metric, reduction);
}

}  // namespace mf
