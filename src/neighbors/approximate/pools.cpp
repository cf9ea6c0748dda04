#include "neighbors/approximate/pools.hpp"

#include "base/parallel.hpp"

namespace mf {

Pools::Pools(Index n_rows, Index capacity)
    : capacity_(capacity),
      stride_(round_up(capacity, kLanes<double>)),
      entries_(n_rows * stride_),
      states_(n_rows) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  parallel_for(n_rows, chunk_size_for(stride_), [&](Index begin, Index end) {
    std::fill_n(entries(begin), (end - begin) * stride_,
                std::bit_cast<double>(pack(kInfinity, -1)));
    for (Index row = begin; row < end; ++row) {
      states_[row].limit.store(kInfinity, std::memory_order_relaxed);
    }
  });
}

}  // namespace mf
