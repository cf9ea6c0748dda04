#include "neighbors/approximate/quantizer.hpp"

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "neighbors/approximate/join.hpp"

namespace mf {
namespace {

// The codes of this many rows stay in the second-level cache while they probe.
constexpr Index kBatchRows = 1024;
// Rough centroids serve nearly as well as converged ones. Each step takes a larger sample.
constexpr int kLloydSteps = 2;
constexpr Index kSamplePerList = 8;
// The mean number of centroids in a list of the coarser quantiser.
constexpr Index kGroupSize = 24;
constexpr Index kScannedPerProbe = 20;

}  // namespace

LoadedLists::LoadedLists(const Codes& codes, Grouping members)
    : members_(std::move(members)), blocks_(members_.n_groups()) {
  parallel_for(members_.n_groups(), 8, [&](Index begin, Index end) {
    for (Index list = begin; list < end; ++list) {
      blocks_[list] = codes.make_block();
      blocks_[list]->load(codes, members_[list]);
    }
  });
}

void LoadedLists::offer(const Grouping& visitors, const Codes& queries, Index first_query,
                        Pools& pools) const {
  Buffer<float> scratch;
  for (Index list = 0; list < members_.n_groups(); ++list) {
    if (visitors.size(list) == 0 || members_.size(list) == 0) continue;
    offer_block(block(list), members_[list], queries, visitors[list], first_query, pools, scratch);
    if (list % 64 == 63) poll_interrupt();
  }
}

Grouping group_by_probe(ConstMatrix<std::int32_t> probes, Index begin, Index end, Index n_lists,
                        Index first_row) {
  return Grouping(n_lists, [&](auto add) {
    for (Index i = 0; i < probes.rows; ++i) {
      for (Index rank = begin; rank < end; ++rank) {
        if (probes(i, rank) >= 0) add(probes(i, rank), first_row + i);
      }
    }
  });
}

LoadedLists LoadedLists::in_blocks(const Codes& codes) {
  const Index size = codes.max_block_rows();
  return {codes, Grouping(divide_up(codes.size(), size), [&](auto add) {
            for (Index i = 0; i < codes.size(); ++i) add(i / size, i);
          })};
}

Quantizer Quantizer::train(const Codes& rows, Index n_lists, Index n_scanned,
                           float variance_share) {
  const Index n = rows.size();
  std::unique_ptr<Codes> centroids = rows.take(stratified_sample(n, n_lists, 0));
  for (int step = 1; step <= kLloydSteps; ++step) {
    const Quantizer quantizer(std::move(centroids), n_scanned / 2);
    const Index n_sampled = std::min(n, kSamplePerList * step * n_lists);
    const auto sample = rows.take(stratified_sample(n, n_sampled, step));
    const Grouping members(quantizer.assign(*sample), quantizer.size());
    centroids = sample->centroids(members.without_empty(), variance_share);
  }
  return {std::move(centroids), n_scanned};
}

Quantizer::Quantizer(std::unique_ptr<Codes> centroids, Index n_scanned)
    : centroids_(std::move(centroids)), n_scanned_(n_scanned) {
  if (size() <= std::max(n_scanned, 4 * kGroupSize)) {
    lists_ = LoadedLists::in_blocks(*centroids_);
    return;
  }
  coarser_ = std::make_unique<Quantizer>(train(*centroids_, size() / kGroupSize, 2 * n_scanned, 0));
  // Centroids are renumbered by group, so that nearby lists have nearby numbers.
  Grouping groups(coarser_->assign(*centroids_), coarser_->size());
  centroids_ = centroids_->take(std::exchange(groups.items, id_range(0, size())));
  lists_ = LoadedLists(*centroids_, std::move(groups));
}

void Quantizer::search(const Codes& rows, Index first, Matrix<std::int32_t> probes) const {
  const Index n_groups = lists_.members().n_groups();
  const Index n_scanned = std::max(n_scanned_, kScannedPerProbe * probes.columns);
  const Index n_probed =
      coarser_ ? std::min(n_groups, divide_up(n_scanned * n_groups, size())) : n_groups;
  parallel_for(probes.rows, kBatchRows, [&](Index begin, Index end) {
    Buffer<std::int32_t> values((end - begin) * n_probed);
    const Matrix<std::int32_t> groups(values.data(), end - begin, n_probed);
    if (coarser_) {
      coarser_->search(rows, first + begin, groups);
    } else {
      for (Index i = 0; i < groups.rows; ++i) std::iota(groups.row(i), groups.row(i + 1), 0);
    }
    // The nearest groups go first, and give limits that keep most of the others out.
    Pools pools(groups.rows, probes.columns);
    for (Index rank = 0, next = 1; rank < n_probed; rank = next, next = 3 * next + 1) {
      const Grouping visitors =
          group_by_probe(groups, rank, std::min(next, n_probed), n_groups, first + begin);
      lists_.offer(visitors, rows, first + begin, pools);
    }
    for (Index i = begin; i < end; ++i) {
      for (Index rank = 0; rank < probes.columns; ++rank)
        probes(i, rank) = pools.id(i - begin, rank);
      probes(i, 0) = std::max(probes(i, 0), 0);  // if it met only empty groups
    }
  });
}

std::vector<std::int32_t> Quantizer::assign(const Codes& rows) const {
  std::vector<std::int32_t> lists(rows.size());
  search(rows, 0, {lists.data(), rows.size(), 1});
  return lists;
}

}  // namespace mf
