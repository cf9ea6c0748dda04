// Selection among distances that the caller has computed.

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"

namespace mf {

void select_given(const Table& distances, Index first_row, const Request& request) {
  const Metric metric;
  const Index row_cost = 1024 + distances.mean_length();
  const auto select = [&](Index begin, Index end, Shortlist& list) {
    for (Index i = begin; i < end; ++i) {
      const auto* ids = distances.offsets ? distances.entry_columns + distances.begin(i) : nullptr;
      begin_answer(request, metric, list);
      const auto id = [&](Index j) { return ids ? ids[j] : static_cast<std::int32_t>(j); };
      distances.with_row(i, [&](auto* row) { list.offer_all(row, distances.length(i), id); });
      finish_answer(request, metric, i, first_row + i, list);
    }
  };
  parallel_for(distances.rows, chunk_size_for(row_cost), [] { return Shortlist(); }, select);
}

}  // namespace mf
