#include "neighbors/approximate/reference.hpp"

#include "base/parallel.hpp"
#include "neighbors/approximate/join.hpp"
#include "neighbors/approximate/reranker.hpp"

namespace mf {
namespace {

// The sample is large enough to show this many misses, as they come in clumps.
constexpr double kMissesInSample = 200;
constexpr Index kMinSample = 320, kMaxSample = 2048;
// A sampled query costs as much as some tens of others, which a batch has few of to spread it over.
constexpr Index kMinBatchSample = 64;
// The share of the allowed misses that may come from coarse estimates.
constexpr double kCodesShare = 0.1;
constexpr std::uint64_t kSampleStream = 1000;

Index sample_size(Index n_queries, const Request& request) {
  // A row's farther neighbours are missed together, so beyond some they add little precision.
  const double size =
      kMissesInSample / (1 - request.recall) / double(std::min<Index>(request.n_nearest, 20));
  const Index least = request.is_batch ? kMinBatchSample : kMinSample;
  return std::min<Index>(n_queries, Index(std::clamp<double>(size, least, kMaxSample)));
}

// The best of all the rows of `codes` for each query, by brute force.
Pools best_estimates(const Codes& codes, const Codes& queries, Index capacity) {
  const std::vector<std::int32_t> all = id_range(0, queries.size());
  Pools pools(queries.size(), capacity);
  struct Scratch {
    std::unique_ptr<Block> block;
    Buffer<float> estimates;
  };
  const auto make_scratch = [&] { return Scratch{codes.make_block()}; };
  // Blocks come in a scattered order, so that sorted rows do not fill the pools again and again.
  const Index size = codes.max_block_rows(), n_blocks = divide_up(codes.size(), size);
  Index stride = static_cast<Index>(0.618 * double(n_blocks));
  while (std::gcd(stride, n_blocks) != 1) ++stride;
  parallel_for(n_blocks, 1, make_scratch, [&](Index i, Index, Scratch& scratch) {
    const Index first = i * stride % n_blocks * size;
    const std::vector<std::int32_t> members = id_range(first, std::min(codes.size(), first + size));
    scratch.block->load(codes, members);
    offer_block(*scratch.block, members, queries, all, 0, pools, scratch.estimates);
  });
  return pools;
}

}  // namespace

Reference::Reference(const Metric& metric, const MeasuredRows& queries, const Codes& query_codes,
                     const MeasuredRows& rows, const Codes& codes, const Request& request)
    : metric_(metric),
      queries_(queries),
      rows_(rows),
      n_neighbors_(request.n_nearest),
      sample_(stratified_sample(query_codes.size(), sample_size(query_codes.size(), request),
                                kSampleStream)),
      neighbors_(sample_.size() * n_neighbors_),
      last_rdists_(sample_.size()) {
  const Index n_neighbors = n_neighbors_;
  const bool skips_self = &queries == &rows;
  const Index n_others = codes.size() - skips_self;
  const Index n_measured = std::min(3 * n_neighbors + 18, n_others);
  const Pools pools = best_estimates(codes, *query_codes.take(sample_), n_measured + skips_self);

  std::vector<std::atomic<Index>> found_at_rank(n_measured);
  const auto make_reranker = [&] { return Reranker(metric, queries, rows); };
  parallel_for(pools.size(), 8, make_reranker, [&](Index begin, Index end, Reranker& reranker) {
    for (Index i = begin; i < end; ++i) {
      std::vector<std::int32_t> ids;
      for (Index rank = 0; rank < pools.capacity(); ++rank) ids.push_back(pools.id(i, rank));
      if (skips_self) std::erase(ids, sample_[i]);
      const auto rdists = reranker.measure(sample_[i], n_measured, [&](Index j) { return ids[j]; });
      std::vector<double> sorted(rdists.begin(), rdists.end());
      std::ranges::replace_if(sorted, [](double rdist) { return std::isnan(rdist); }, HUGE_VAL);
      std::nth_element(sorted.begin(), sorted.begin() + n_neighbors - 1, sorted.end());
      last_rdists_[i] = sorted[n_neighbors - 1];
      for (Index rank = 0, count = 0; count < n_neighbors; ++rank) {
        if (rdists[rank] > last_rdists_[i]) continue;
        neighbors_[i * n_neighbors + count++] = ids[rank];
        ++found_at_rank[rank];
      }
    }
  });

  // The share of the true neighbours whose estimates rank at `count` or later.
  const auto late_share = [&](Index count) {
    const Index n_late =
        std::accumulate(found_at_rank.begin() + count, found_at_rank.end(), Index{0});
    return double(n_late) / double(neighbors_.size());
  };
  const bool has_all_rows = n_measured == n_others;
  const Index most = has_all_rows ? n_measured : std::max(2 * n_measured / 3, n_neighbors);
  if (late_share(most) > kCodesShare * (1 - request.recall)) return;
  n_reranked_ = n_neighbors;
  while (n_reranked_ < most && late_share(n_reranked_) > kCodesShare * (1 - request.aim)) {
    ++n_reranked_;
  }
  recall_of_codes_ = 1 - late_share(n_reranked_);
}

Recall Reference::recall(Index count,
                         const std::function<std::int32_t(Index, Index)>& candidate) const {
  std::vector<double> shares(sample_.size());
  const auto make_reranker = [&] { return Reranker(metric_, queries_, rows_); };
  parallel_for(
      std::ssize(shares), 16, make_reranker, [&](Index begin, Index end, Reranker& reranker) {
        for (Index i = begin; i < end; ++i) {
          const auto rdists = reranker.measure(
              sample_[i], count, [&](Index rank) { return candidate(sample_[i], rank); });
          const Index n_found =
              std::ranges::count_if(rdists, [&](double rdist) { return rdist <= last_rdists_[i]; });
          shares[i] = double(std::min(n_found, n_neighbors_)) / double(n_neighbors_);
        }
      });
  const auto n = static_cast<double>(shares.size());
  const double mean = std::accumulate(shares.begin(), shares.end(), 0.0) / n;
  double scatter = 0;
  for (const double share : shares) scatter += (share - mean) * (share - mean);
  return {mean, std::sqrt(scatter) / n};
}

}  // namespace mf
