#include "neighbors/approximate/queries.hpp"

#include <stdexcept>

#include "base/parallel.hpp"
#include "neighbors/approximate/reranker.hpp"

namespace mf {
namespace {

// A query meets every centroid, so lists grow with the root of the number of rows.
constexpr double kListRowsPerRoot = 0.3;
constexpr Index kMinListRows = 64;
// How many centroids a row meets in training, and in its assignment for a batch.
constexpr Index kScannedInTraining = 512, kScannedForBatch = 256;
// About how many lists a query of a batch probes.
constexpr double kUsualProbes = 8;
// The first probes cover at least this many lists, and about this many rows for each candidate.
constexpr Index kFirstLists = 4, kFirstRowsPerCandidate = 4;
constexpr Index kChunkQueries = 256;
// Far queries must find the best member of this share of the lists, in any direction.
constexpr double kForeignQuantile = 0.95;
// The share of the allowed misses that the sample may have. Its rows have shaped the centroids, and
// so are found more easily than new ones.
constexpr double kSampleShare = 0.5;
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kProbed = std::numeric_limits<float>::quiet_NaN();

// The cosine that a member needs, to lie within `limit` of a query that is `square` from the
// centroid. It is least for a member at the root of square - limit, or as near that as there is
// one.
template <class V>
V needed_cosine(V square, V limit, V min_radius, V max_radius) {
  const V excess = square - limit, best = xsimd::sqrt(xsimd::max(excess, V(0)));
  const V radius = xsimd::min(xsimd::max(best, min_radius), max_radius);
  const V cosine = (excess / radius + radius) / (V(2) * xsimd::sqrt(square) + V(kTinyLength));
  return xsimd::select(xsimd::isnan(cosine), V(-kInfinity), cosine);
}

// The clean estimates from one query to the rows of a block.
Buffer<float> estimates_from(const Block& block, Index count, const Codes& queries,
                             std::int32_t query) {
  Buffer<float> estimates(count + 2 * kLanes<float>);
  block.compare(queries, {&query, 1}, count, {estimates.data(), 1, count});
  clean_estimates(estimates.data(), count);
  estimates.resize(count);
  return estimates;
}

float quantile(std::vector<float> values, double share) {
  const auto place = values.begin() + static_cast<Index>(share * double(values.size() - 1) + 0.5);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

Index balanced_list_count(Index n_rows) {
  const auto list_rows = static_cast<Index>(kListRowsPerRoot * std::sqrt(n_rows));
  return divide_up(n_rows, std::max(kMinListRows, list_rows));
}

// Each row meets about `n_scanned` of the centroids.
Partition partition_into(const Codes& codes, Index n_lists, Index n_scanned) {
  std::vector<std::int32_t> sample_lists =
      Quantizer::cluster_sample(codes, n_lists, kScannedInTraining);
  const Quantizer quantizer(
      Quantizer::sample_centroids(taking_from(codes), codes.size(), sample_lists), n_scanned);
  std::vector<std::int32_t> row_lists = quantizer.assign(codes);
  for (std::int32_t& list : row_lists) list = quantizer.given_number(list);
  return {std::move(sample_lists), std::move(row_lists)};
}

}  // namespace

// A thread uses one again and again, since fresh memory would cost it page faults.
struct QueryIndex::Chunk {
  Index first = 0;
  Pools pools{0, 1};
  // A row for each query and a column for each list: its score, or NaN once it has been probed.
  Buffer<float> values;
  Index stride = 0;
  std::vector<Pair> probes;
  std::vector<std::vector<std::int32_t>> first_lists;

  float* scores(Index q) { return &values[q * stride]; }
};

Partition QueryIndex::train(const Codes& codes) {
  // Rows are assigned among all centroids, as queries are.
  const Index n_lists = balanced_list_count(codes.size());
  return partition_into(codes, n_lists, n_lists);
}

// Assigning the rows costs more with more lists, and probing less. This makes the two about equal.
Partition QueryIndex::train_for_batch(const Codes& codes, Index n_queries) {
  const auto repaid = static_cast<Index>(std::sqrt(kUsualProbes * double(n_queries)));
  return partition_into(codes, std::min(repaid, balanced_list_count(codes.size())),
                        kScannedForBatch);
}

QueryIndex::QueryIndex(const CodesOf& codes_of, Partition partition)
    : partition_(std::move(partition)) {
  const auto& [sample_lists, row_lists] = partition_;
  const auto means = Quantizer::sample_centroids(codes_of, std::ssize(row_lists), sample_lists);
  if (std::ranges::max(row_lists) >= means->size()) {
    throw std::invalid_argument("The saved index of this model is damaged.");
  }
  const Grouping members(row_lists, means->size());
  std::vector<std::int32_t> used;
  for (std::int32_t list = 0; list < means->size(); ++list) {
    if (members.size(list) > 0) used.push_back(list);
  }
  centroids_ = means->take(used);
  centroid_blocks_ = LoadedLists::in_blocks(*centroids_);
  lists_ = LoadedLists(codes_of, members.without_empty());

  min_radii_.assign(round_up(n_lists(), kLanes<float>), 1.0f);
  max_radii_ = min_radii_;
  parallel_for(n_lists(), 16, [&](Index begin, Index end) {
    for (auto list = static_cast<std::int32_t>(begin); list < end; ++list) {
      const Buffer<float> squares = estimates_to(list, *centroids_, list);
      min_radii_[list] = std::sqrt(std::ranges::min(squares)) + kTinyLength;
      max_radii_[list] = std::sqrt(std::ranges::max(squares)) + kTinyLength;
    }
  });
}

Buffer<float> QueryIndex::estimates_to(Index list, const Codes& queries, std::int32_t query) const {
  return estimates_from(lists_.block(list), lists_.members().size(list), queries, query);
}

// Probes the lists whose scores are within each query's limit.
void QueryIndex::probe(Chunk& chunk, const Codes& queries, ConstSpan<float> limits) const {
  auto& probes = chunk.probes;
  probes.clear();
  for (std::int32_t q = 0; q < chunk.pools.size(); ++q) {
    float* scores = chunk.scores(q);
    for_each_at_most(scores, n_lists(), limits[q], [&](Index list) {
      probes.push_back({q, static_cast<std::int32_t>(list)});
      scores[list] = kProbed;
    });
  }
  const Grouping visitors(n_lists(), [&](auto add) {
    for (const auto [q, list] : probes) add(list, chunk.first + q);
  });
  lists_.offer(visitors, queries, chunk.first, chunk.pools);
}

// Probes the nearest lists, and scores each other one by its ratio or the cosine that it needs.
void QueryIndex::probe_nearest(Chunk& chunk, const Codes& queries, Index begin, Index end,
                               Index capacity, bool by_ratio) const {
  const Index count = end - begin, stride = round_up(n_lists(), kLanes<float>) + kLanes<float>;
  chunk.first = begin;
  chunk.pools = Pools(count, capacity);
  chunk.values.resize(count * stride);
  chunk.stride = stride;
  chunk.first_lists.resize(count);
  const std::vector<std::int32_t> ids = id_range(begin, end);
  const Grouping& blocks = centroid_blocks_.members();
  for (Index block = 0; block < blocks.n_groups(); ++block) {
    centroid_blocks_.block(block).compare(queries, ids, blocks.size(block),
                                          {&chunk.values[blocks.offsets[block]], count, stride});
  }

  const Index n_rows = std::ssize(lists_.members().items);
  const Index n_first =
      std::max(kFirstLists, kFirstRowsPerCandidate * capacity * n_lists() / n_rows);
  std::vector<float> limits(count);
  for (Index q = 0; q < count; ++q) {
    float* squares = chunk.scores(q);
    clean_estimates(squares, n_lists());
    limits[q] = cutoff(squares, n_lists(), std::min(n_first, n_lists()));
    auto& first_lists = chunk.first_lists[q];
    first_lists.clear();
    for_each_at_most(squares, n_lists(), limits[q],
                     [&](Index list) { first_lists.push_back(std::int32_t(list)); });
  }
  probe(chunk, queries, limits);

  for (Index q = 0; q < count; ++q) {
    const Floats limit(chunk.pools.limit(q));
    // A query that still lacks candidates needs no cosine at all, and so probes every list.
    const bool has_ratio = by_ratio && chunk.pools.is_full(q);
    for (Index list = 0; list < n_lists(); list += kLanes<float>) {
      const Floats square = load(chunk.scores(q) + list);
      const Floats score = has_ratio ? square / limits[q]
                                     : needed_cosine(square, limit, load(&min_radii_[list]),
                                                     load(&max_radii_[list]));
      store(chunk.scores(q) + list, xsimd::select(xsimd::isnan(square), square, score));
    }
  }
}

QueryIndex::Settings QueryIndex::calibrate(const Codes& sample, const Reference& reference,
                                           const Request& request) const {
  std::vector<std::int32_t> list_of(partition_.row_lists.size());
  for (std::int32_t list = 0; list < n_lists(); ++list) {
    for (const std::int32_t row : lists_.members()[list]) list_of[row] = list;
  }
  const Index n_neighbors = std::ssize(reference.neighbors(0));
  // The estimates of a far query are coarser than the sample's, so it gets spare candidates.
  const Index n_spare = request.is_batch ? 0 : n_neighbors / 2 + 2;
  const Index capacity = std::min<Index>(reference.n_reranked() + n_spare, std::ssize(list_of));

  // The scores at which the sample finds its neighbours, and the cosine for the best member of a
  // random list. The second is what a query needs if it is unlike all the rows.
  std::vector<float> familiar(sample.size() * n_neighbors), foreign(sample.size());
  parallel_for(sample.size(), kChunkQueries / 4, [&](Index begin, Index end) {
    Chunk chunk;
    probe_nearest(chunk, sample, begin, end, capacity, request.is_batch);
    const auto block = centroids_->make_block();
    for (auto i = static_cast<std::int32_t>(begin); i < end; ++i) {
      std::ranges::transform(reference.neighbors(i), &familiar[i * n_neighbors], [&](Index row) {
        const float score = chunk.scores(i - begin)[list_of[row]];
        return std::isnan(score) ? -kInfinity : score;
      });
      const auto list = static_cast<std::int32_t>(Random(0, i).below(std::uint32_t(n_lists())));
      block->load(*centroids_, {&list, 1});
      foreign[i] = needed_cosine(estimates_from(*block, 1, sample, i)[0],
                                 std::ranges::min(estimates_to(list, sample, i)), min_radii_[list],
                                 max_radii_[list]);
    }
  });
  const float max_score =
      request.is_batch ? quantile(familiar, request.recall)
                       : std::max(quantile(familiar, 1 - kSampleShare * (1 - request.recall)),
                                  quantile(foreign, kForeignQuantile));
  const auto n_missed = std::ranges::count_if(familiar, [&](float one) { return one > max_score; });
  return {capacity, max_score,
          reference.recall_of_codes() - double(n_missed) / double(familiar.size())};
}

void QueryIndex::search(const Metric& metric, const MeasuredRows& queries, const Codes& query_codes,
                        const MeasuredRows& rows, Settings settings, const Request& request) const {
  const Index capacity = std::max(settings.n_reranked, request.n_neighbors);
  const Index chunk_size = std::clamp<Index>(query_codes.size() / 8, 8, kChunkQueries);
  const auto make_chunk = [] { return Chunk(); };
  parallel_for(
      query_codes.size(), chunk_size, make_chunk, [&](Index begin, Index end, Chunk& chunk) {
        probe_nearest(chunk, query_codes, begin, end, capacity, request.is_batch);
        probe(chunk, query_codes, std::vector<float>(end - begin, settings.max_score));
        Reranker reranker(metric, queries, rows);
        for (Index q = 0; q < end - begin; ++q) {
          reranker.begin(request, begin + q, capacity,
                         [&](Index rank) { return chunk.pools.id(q, rank); });
          if (chunk.pools.limit(q) < query_codes.resolution(begin + q) && reranker.may_improve()) {
            for (const std::int32_t list : chunk.first_lists[q]) {
              for (const std::int32_t row : lists_.members()[list]) reranker.add(row);
            }
          }
          reranker.finish(request);
        }
      });
}

}  // namespace mf
