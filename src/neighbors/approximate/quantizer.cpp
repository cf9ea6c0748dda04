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
constexpr Index kGroupsPerLeader = 32, kMinLeaders = 8;

// Its size alone fixes a sample, so that a saved partition need not list it.
std::vector<std::int32_t> training_sample(Index n_rows, Index count) {
  return stratified_sample(n_rows, count, count);
}

}  // namespace

LoadedLists::LoadedLists(const CodesOf& codes_of, Grouping members)
    : members_(std::move(members)), blocks_(members_.n_groups()) {
  parallel_for(members_.n_groups(), 8, [&](Index begin, Index end) {
    for (Index list = begin; list < end; ++list) {
      const auto codes = codes_of(members_[list]);
      blocks_[list] = codes->make_block();
      blocks_[list]->load(*codes, id_range(0, codes->size()));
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

LoadedLists LoadedLists::in_blocks(const Codes& codes) {
  const Index size = codes.max_block_rows();
  return {taking_from(codes), Grouping(divide_up(codes.size(), size), [&](auto add) {
            for (Index i = 0; i < codes.size(); ++i) add(i / size, i);
          })};
}

Quantizer Quantizer::train(const Codes& rows, Index n_lists, Index n_scanned,
                           float variance_share) {
  const std::vector<std::int32_t> lists = cluster_sample(rows, n_lists, n_scanned, variance_share);
  return {sample_centroids(taking_from(rows), rows.size(), lists, variance_share), n_scanned};
}

std::vector<std::int32_t> Quantizer::cluster_sample(const Codes& rows, Index n_lists,
                                                    Index n_scanned, float variance_share) {
  const Index n = rows.size();
  std::vector<std::int32_t> lists;
  for (int step = 1; step <= kLloydSteps; ++step) {
    const Quantizer quantizer(step == 1
                                  ? rows.take(stratified_sample(n, n_lists, 0))
                                  : sample_centroids(taking_from(rows), n, lists, variance_share),
                              n_scanned / 2);
    const Index n_sampled = std::min(n, kSamplePerList * step * n_lists);
    lists = quantizer.assign(*rows.take(training_sample(n, n_sampled)));
  }
  return lists;
}

std::unique_ptr<Codes> Quantizer::sample_centroids(const CodesOf& codes_of, Index n_rows,
                                                   Ids sample_lists, float variance_share) {
  const Grouping members(sample_lists, std::ranges::max(sample_lists) + 1);
  return codes_of(training_sample(n_rows, std::ssize(sample_lists)))
      ->centroids(members.without_empty(), variance_share);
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
  given_numbers_ = groups.renumber();
  centroids_ = centroids_->take(given_numbers_);
  lists_ = LoadedLists(taking_from(*centroids_), std::move(groups));
}

// Among many groups of centroids, the rows of a batch would each visit different ones, alone and
// out of the cache. So the rows are first sorted by the nearest of a few leaders.
void Quantizer::search(const Codes& rows, Matrix<std::int32_t> probes) const {
  const Index n_leaders = coarser_ ? coarser_->size() / kGroupsPerLeader : 0;
  if (n_leaders < kMinLeaders) {
    return parallel_for(probes.rows, kBatchRows, [&](Index begin, Index end) {
      search_batch(rows, begin, {probes.row(begin), end - begin, probes.columns});
    });
  }
  const Quantizer leaders(
      coarser_->centroids().take(stratified_sample(coarser_->size(), n_leaders, 0)), n_scanned_);
  const std::vector<std::int32_t> nearest = leaders.assign(rows);
  const Grouping by_leader(n_leaders, probes.rows, probes.rows,
                           [&](Index i, auto add) { add(nearest[i], i); });
  parallel_for(probes.rows, kBatchRows, [&](Index begin, Index end) {
    const Ids ids = Ids(by_leader.items).subspan(begin, end - begin);
    Buffer<std::int32_t> values(ids.size() * probes.columns);
    const Matrix<std::int32_t> found(values.data(), end - begin, probes.columns);
    search_batch(*rows.take(ids), 0, found);
    for (Index i = 0; i < found.rows; ++i) {
      std::copy_n(found.row(i), found.columns, probes.row(ids[i]));
    }
  });
}

void Quantizer::search_batch(const Codes& rows, Index first, Matrix<std::int32_t> probes) const {
  const Index n_groups = lists_.members().n_groups();
  const Index n_scanned = std::max(n_scanned_, kScannedPerProbe * probes.columns);
  const Index n_probed =
      coarser_ ? std::min(n_groups, divide_up(n_scanned * n_groups, size())) : n_groups;
  Buffer<std::int32_t> values(probes.rows * n_probed);
  const Matrix<std::int32_t> groups(values.data(), probes.rows, n_probed);
  if (coarser_) {
    coarser_->search_batch(rows, first, groups);
  } else {
    for (Index i = 0; i < groups.rows; ++i) std::iota(groups.row(i), groups.row(i + 1), 0);
  }
  // The nearest groups go first, and give limits that keep most of the others out.
  Pools pools(groups.rows, probes.columns);
  for (Index begin = 0, end = 1; begin < n_probed; begin = end, end = 3 * end + 1) {
    const Grouping visitors(n_groups, [&](auto add) {
      for (Index i = 0; i < groups.rows; ++i) {
        for (Index rank = begin; rank < std::min(end, n_probed); ++rank) {
          if (groups(i, rank) >= 0) add(groups(i, rank), first + i);
        }
      }
    });
    lists_.offer(visitors, rows, first, pools);
  }
  for (Index i = 0; i < probes.rows; ++i) {
    for (Index rank = 0; rank < probes.columns; ++rank) probes(i, rank) = pools.id(i, rank);
    probes(i, 0) = std::max(probes(i, 0), 0);  // if it met only empty groups
  }
}

std::vector<std::int32_t> Quantizer::assign(const Codes& rows) const {
  std::vector<std::int32_t> lists(rows.size());
  search(rows, {lists.data(), rows.size(), 1});
  return lists;
}

}  // namespace mf
