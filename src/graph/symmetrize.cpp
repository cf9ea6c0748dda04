// Symmetrisation of a kNN graph by a two-pass radix transpose, done inside the result.
//
// Rows are taken in buckets. Each bucket owns a region of the result with room for its outgoing
// and its incoming edges. All edges are first scattered to the regions of their targets, in the
// order of their sources. Each bucket then sorts its incoming edges by row, merges them with the
// outgoing ones and overwrites its region. Last, the gaps that mutual edges leave are closed.
#include "graph/symmetrize.hpp"

#include <array>
#include <limits>
#include <utility>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"
#include "graph/close_gaps.hpp"

namespace mf {
namespace {

// A bucket has a power of two of rows, whose places fit 16 bits. It grows with the graph, so that
// the ends of all buckets stay in the cache while edges are scattered to them.
constexpr int kLeastBucketBits = 8, kMostBucketBits = 16, kBucketCountBits = 11;
// Sources are scattered in this many runs, each with a cursor of its own in every bucket.
constexpr Index kRuns = 256;
// Up to this length, counting the smaller columns in vectors beats a comparison sort.
constexpr Index kLongestRankedRow = 512;
constexpr std::int32_t kEndOfRow = std::numeric_limits<std::int32_t>::max();

template <class T>
struct Edge {
  std::int32_t column;
  T weight;
};

// Writes the edges of one row in the order of their columns.
template <class T>
void sort_row(const std::int32_t* columns, const T* weights, Index count, Edge<T>* sorted) {
  if (count > kLongestRankedRow) {
    for (Index e = 0; e < count; ++e) sorted[e] = {columns[e], weights[e]};
    std::ranges::stable_sort(sorted, sorted + count, {}, &Edge<T>::column);
    return;
  }
  constexpr Index kWidth = kLanes<std::int32_t>;
  std::fill_n(sorted, count, Edge<T>{kEndOfRow, 0});
  for (Index first = 0; first < count; first += kWidth) {
    const Index width = std::min(kWidth, count - first);
    std::array<std::int32_t, kWidth> lanes{};
    std::copy_n(columns + first, width, lanes.begin());
    const Ints own = load(lanes.data());
    Ints rank(0);
    for (Index e = 0; e < count; ++e) rank = xsimd::incr_if(rank, Ints(columns[e]) < own);
    store(lanes.data(), rank);
    for (Index lane = 0; lane < width; ++lane) {
      Edge<T>* place = sorted + lanes[lane];
      while (place->column != kEndOfRow) ++place;  // past the repeats of this column
      *place = {columns[first + lane], weights[first + lane]};
    }
  }
}

template <class T>
class Symmetrizer {
 public:
  Symmetrizer(ConstMatrix<std::int32_t> neighbors, ConstMatrix<T> weights, EdgeRule rule,
              Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<T> values)
      : neighbors_(neighbors),
        weights_(weights),
        rule_(rule),
        offsets_(offsets),
        columns_(columns),
        values_(values),
        bucket_bits_(
            std::clamp<int>(int(std::bit_width(std::uint64_t(neighbors.rows))) - kBucketCountBits,
                            kLeastBucketBits, kMostBucketBits)),
        bucket_rows_(Index{1} << bucket_bits_),
        n_buckets_(divide_up(neighbors.rows, bucket_rows_)),
        run_rows_(std::max(divide_up(neighbors.rows, kRuns), 4 * bucket_rows_)),
        cursors_(divide_up(neighbors.rows, run_rows_) * n_buckets_, 0),
        first_incoming_(n_buckets_ + 1, 0),
        target_rows_(neighbors.size()) {}

  void run() {
    count_incoming();
    scatter_edges();
    parallel_for(
        n_buckets_, 1, [] { return Scratch{}; },
        [&](Index bucket, Index, Scratch& scratch) { merge_bucket(bucket, scratch); });
    Buffer<Index> regions(n_buckets_);
    for (Index bucket = 0; bucket < n_buckets_; ++bucket) regions[bucket] = region_of(bucket);
    close_gaps(regions, bucket_rows_, offsets_, columns_, values_);
  }

 private:
  struct Scratch {
    Buffer<Edge<T>> incoming, outgoing;
  };

  Index* cursors_of(Index first_row) { return &cursors_[first_row / run_rows_ * n_buckets_]; }

  // The room for outgoing edges that lies before a bucket's region.
  Index room_before(Index bucket) const { return bucket * bucket_rows_ * neighbors_.columns; }

  Index region_of(Index bucket) const { return room_before(bucket) + first_incoming_[bucket]; }

  Index rows_in(Index bucket) const {
    return std::min(bucket_rows_, neighbors_.rows - bucket * bucket_rows_);
  }

  void count_incoming() {
    parallel_for(neighbors_.rows, run_rows_, [&](Index begin, Index end) {
      Index* counts = cursors_of(begin);
      for (const std::uint32_t target : std::span(neighbors_.row(begin), neighbors_.row(end))) {
        ++counts[target >> bucket_bits_];
      }
    });
    for (Index bucket = 0, total = 0; bucket < n_buckets_; ++bucket) {
      for (Index at = bucket; at < std::ssize(cursors_); at += n_buckets_) {
        total += std::exchange(cursors_[at], total);
      }
      first_incoming_[bucket + 1] = total;
    }
  }

  void scatter_edges() {
    parallel_for(neighbors_.rows, run_rows_, [&](Index begin, Index end) {
      Index* cursors = cursors_of(begin);
      for (Index source = begin; source < end; ++source) {
        for (Index e = 0; e < neighbors_.columns; ++e) {
          const std::uint32_t target = neighbors_(source, e);
          const Index bucket = target >> bucket_bits_, edge = cursors[bucket]++;
          columns_[room_before(bucket) + edge] = static_cast<std::int32_t>(source);
          values_[room_before(bucket) + edge] = weights_(source, e);
          target_rows_[edge] = static_cast<std::uint16_t>(target & (bucket_rows_ - 1));
        }
      }
    });
  }

  // Lists the incoming edges of a bucket row after row, each row closed by kEndOfRow.
  void sort_incoming(Index bucket, Buffer<Edge<T>>& sorted) const {
    const Index begin = first_incoming_[bucket], end = first_incoming_[bucket + 1];
    std::vector<Index> cursors(bucket_rows_);
    for (Index edge = begin; edge < end; ++edge) ++cursors[target_rows_[edge]];
    sorted.resize(end - begin + bucket_rows_);
    for (Index row = 0, total = 0; row < bucket_rows_; ++row) {
      total += std::exchange(cursors[row], total);
      sorted[total++] = {kEndOfRow, 0};
    }
    for (Index edge = begin; edge < end; ++edge) {
      const Index at = room_before(bucket) + edge;
      sorted[cursors[target_rows_[edge]]++] = {columns_[at], values_[at]};
    }
  }

  // Leaves in offsets_ where each row ends, counted from the start of the region.
  void merge_bucket(Index bucket, Scratch& scratch) {
    sort_incoming(bucket, scratch.incoming);
    scratch.outgoing.resize(neighbors_.columns + 1);
    scratch.outgoing.back() = {kEndOfRow, 0};

    const Index region = region_of(bucket);
    std::int32_t* columns = columns_.data() + region;
    T* values = values_.data() + region;
    const T sum = static_cast<T>(rule_.sum), product = static_cast<T>(rule_.product);
    const Edge<T>* in = scratch.incoming.data();
    Index count = 0;
    for (Index row = bucket * bucket_rows_, end = row + rows_in(bucket); row < end; ++row, ++in) {
      sort_row(neighbors_.row(row), weights_.row(row), neighbors_.columns, scratch.outgoing.data());
      for (const Edge<T>* out = scratch.outgoing.data();; ++count) {
        const std::int32_t column = std::min(out->column, in->column);
        if (column == kEndOfRow) break;
        // Which list comes next is unpredictable, so this indexes and does not branch.
        const bool has_out = out->column == column, has_in = in->column == column;
        const T a = std::array{T{0}, out->weight}[has_out];
        const T b = std::array{T{0}, in->weight}[has_in];
        columns[count] = column;
        values[count] = rule_.takes_larger ? std::max(a, b) : sum * (a + b) + product * (a * b);
        out += has_out;
        in += has_in;
      }
      offsets_[row + 1] = count;
    }
  }

  const ConstMatrix<std::int32_t> neighbors_;
  const ConstMatrix<T> weights_;
  const EdgeRule rule_;
  const Span<std::int64_t> offsets_;
  const Span<std::int32_t> columns_;
  const Span<T> values_;
  const int bucket_bits_;
  const Index bucket_rows_, n_buckets_, run_rows_;
  Buffer<Index> cursors_, first_incoming_;
  Buffer<std::uint16_t> target_rows_;
};

}  // namespace

template <class T>
void symmetrize(ConstMatrix<std::int32_t> neighbors, ConstMatrix<T> weights, EdgeRule rule,
                Span<std::int64_t> offsets, Span<std::int32_t> columns, Span<T> values) {
  Symmetrizer<T>(neighbors, weights, rule, offsets, columns, values).run();
}

template void symmetrize(ConstMatrix<std::int32_t>, ConstMatrix<float>, EdgeRule,
                         Span<std::int64_t>, Span<std::int32_t>, Span<float>);
template void symmetrize(ConstMatrix<std::int32_t>, ConstMatrix<double>, EdgeRule,
                         Span<std::int64_t>, Span<std::int32_t>, Span<double>);

}  // namespace mf
