// Selection among distances that the caller has computed.
#include <array>

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"

namespace mf {
namespace {

constexpr Index kBlock = 256;

template <class T>
void offer_distances(const T* distances, Index count, const std::int32_t* ids, Shortlist& list) {
  std::array<double, kBlock + kLanes<double>> keys;
  for (Index start = 0; start < count; start += kBlock) {
    const Index size = std::min(kBlock, count - start);
    std::copy_n(distances + start, size, keys.begin());
    store(&keys[size], Doubles(std::numeric_limits<double>::quiet_NaN()));
    list.offer_row(keys.data(), size, [&](Index i) {
      return ids ? ids[start + i] : static_cast<std::int32_t>(start + i);
    });
  }
}

}  // namespace

void select_given(const Table& distances, Index first_row, const Request& request) {
  const Metric metric;
  const Index row_cost =
      1024 + distances.begin(distances.rows) / std::max<Index>(distances.rows, 1);
  const auto select = [&](Index begin, Index end, Shortlist& list) {
    for (Index i = begin; i < end; ++i) {
      const auto* ids = distances.offsets ? distances.entry_columns + distances.begin(i) : nullptr;
      begin_answer(request, metric, list);
      distances.with_row(i,
                         [&](auto* row) { offer_distances(row, distances.length(i), ids, list); });
      finish_answer(request, metric, i, first_row + i, list);
    }
  };
  parallel_for(distances.rows, chunk_size_for(row_cost), [] { return Shortlist(); }, select);
}

}  // namespace mf
