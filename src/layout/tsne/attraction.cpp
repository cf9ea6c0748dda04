// A sparse product in the sliced ELLPACK format. Edges are streamed from memory on every step, so
// each is one 32-bit word: the neighbour's number above, and the leading bits of the weight below.
// Beyond a million points that leaves too few, and a byte beside it holds the next eight.
//
// The points of a block are sorted by degree and cut into slices, one point to a lane. A slice
// stores its first edges side by side, then its second edges, and so on. Short rows are padded
// with edges from the point to itself.
#include "layout/tsne/attraction.hpp"

#include <bit>

#include "base/parallel.hpp"
#include "graph/prefetch_row.hpp"
#include "layout/tsne/point_lanes.hpp"
#include "layout/tsne/similarity.hpp"

namespace mf::tsne {
namespace {

// All floats from 2^-31 up to 2 begin with the same four bits, which need no storing. That leaves
// a weight 15 bits of mantissa among 4,000 points, and 7 among a million.
constexpr int kPrefixBits = 4;
constexpr std::uint32_t kPrefix = 0x30000000;

constexpr int kMostIndexBitsAlone = 20;

// The scattered reads of neighbours keep the processor from fetching the edges in time by itself.
constexpr Index kEdgesAhead = 512, kRowsAhead = 4;

// The word, followed by the byte if there is one.
std::uint64_t pack(std::uint64_t neighbor, float weight, int index_bits, int extra_bits) {
  const std::uint64_t code = std::max(std::bit_cast<std::uint32_t>(weight), kPrefix) << kPrefixBits;
  const int dropped = index_bits - extra_bits;
  return neighbor << (32 - dropped) | (code + (1u << (dropped - 1))) >> dropped;
}

Floats unpack_weights(const std::uint32_t* edges, const std::uint8_t* extras, int index_bits) {
  auto code = load(edges) << index_bits;
  if (extras) {
    std::uint32_t widened[kWidth];
    std::copy_n(extras, kWidth, widened);
    code |= load(widened) << (index_bits - 8);
  }
  return xsimd::bitwise_cast<float>(code >> kPrefixBits | kPrefix);
}

// The draw is a multiple of the golden ratio, and the same for both directions of an edge.
bool survives(std::uint32_t i, std::uint32_t j, float weight, float min_weight) {
  const auto draw = static_cast<std::int32_t>((i + j) * 0x9e3779b9u >> 8);
  return weight > min_weight * 0x1p-24f * static_cast<float>(draw);
}

}  // namespace

Attraction::Attraction(SparseRows<float> affinity, ConstSpan<std::int32_t> order, float min_weight)
    : index_bits_(std::bit_width(static_cast<std::uint32_t>(affinity.rows()))),
      points_(affinity.rows()),
      slice_offsets_(divide_up(affinity.rows(), kWidth) + 1, 0) {
  const Index n = affinity.rows();
  Buffer<std::int32_t> degrees(n), places(n);
  parallel_for(n, kBlockPoints, [&](Index begin, Index end) {
    for (Index place = begin; place < end; ++place) {
      const Index i = order[place];
      prefetch_row(affinity, order[std::min(place + kRowsAhead, n - 1)]);
      std::int32_t degree = 0;
      for (Index e = affinity.begin(i); e < affinity.end(i); ++e) {
        degree += survives(i, affinity.columns[e], affinity.values[e], min_weight);
      }
      degrees[place] = degree;
      places[i] = points_[place] = static_cast<std::int32_t>(place);
    }
    std::stable_sort(&points_[begin], &points_[begin] + (end - begin),
                     [&](std::int32_t a, std::int32_t b) { return degrees[a] > degrees[b]; });
  });
  for (Index first = 0, slice = 0; first < n; first += kWidth, ++slice) {
    slice_offsets_[slice + 1] = slice_offsets_[slice] + Index{degrees[points_[first]]} * kWidth;
  }

  edges_.resize(slice_offsets_.back() + kEdgesAhead);
  const int extra_bits = index_bits_ > kMostIndexBitsAlone ? 8 : 0;
  extras_.resize(extra_bits ? edges_.size() : 0);
  parallel_for(
      round_up(n, kWidth), kBlockPoints, [] { return Buffer<std::uint64_t>(); },
      [&](Index begin, Index end, Buffer<std::uint64_t>& row) {
        for (Index slot = begin; slot < end; ++slot) {
          const Index i = order[points_[std::min(slot, n - 1)]], slice = slot / kWidth;
          const Index length = (slice_offsets_[slice + 1] - slice_offsets_[slice]) / kWidth;
          prefetch_row(affinity, order[points_[std::min(slot + kRowsAhead, n - 1)]]);
          row.resize(length + 1);
          Index kept = 0;
          for (Index e = affinity.begin(i); e < affinity.end(i); ++e) {
            const float weight = affinity.values[e];
            row[kept] = pack(places[affinity.columns[e]], std::max(weight, min_weight), index_bits_,
                             extra_bits);
            kept += survives(i, affinity.columns[e], weight, min_weight);
          }
          std::fill(row.begin() + kept, row.end(), pack(places[i], 0, index_bits_, extra_bits));
          for (Index e = 0; e < length; ++e) {
            const Index at = slice_offsets_[slice] + e * kWidth + slot % kWidth;
            edges_[at] = static_cast<std::uint32_t>(row[e] >> extra_bits);
            if (extra_bits) extras_[at] = static_cast<std::uint8_t>(row[e]);
          }
        }
      });
}

template <int D, MapKernel kKernel>
void Attraction::attract_slices(Index block, ConstMatrix<float> layout, Matrix<float> attraction,
                                Span<float> preconditioner) const {
  const int index_bits = index_bits_, weight_bits = 32 - index_bits;
  const Index end = std::min(layout.rows, (block + 1) * kBlockPoints);
  const std::uint32_t* const words = edges_.data();
  const std::uint8_t* const extras = extras_.empty() ? nullptr : extras_.data();
  const auto zeros = zero_lanes<D>(layout.columns);
  auto own = zeros, neighbors = zeros, difference = zeros, sums = zeros;
  for (Index first = block * kBlockPoints; first < end; first += kWidth) {
    const auto point = [&](int lane) { return points_[std::min(first + lane, end - 1)]; };
    gather_points<D>(layout, point, own);
    sums = zeros;
    Floats total(0);
    const std::uint32_t* edges = words + slice_offsets_[first / kWidth];
    const std::uint32_t* last = words + slice_offsets_[first / kWidth + 1];
    for (; edges < last; edges += kWidth) {
      prefetch(edges + kEdgesAhead);
      gather_points<D>(layout, [&](int lane) { return edges[lane] >> weight_bits; }, neighbors);
      const Floats one_plus_s =
          subtract(own, [&](Index axis) { return neighbors[axis]; }, difference, 1);
      const std::uint8_t* extra = extras ? extras + (edges - words) : nullptr;
      Floats strength = unpack_weights(edges, extra, index_bits);
      if constexpr (kKernel == MapKernel::kStudent) strength *= invert(one_plus_s);
      add_scaled(sums, strength, difference);
      total += strength;
    }
    scatter_points<D>(sums, end - first, point, attraction);
    scatter_points<1>({total}, end - first, point, {preconditioner.data(), layout.rows, 1});
  }
}

void Attraction::attract_block(Index block, MapKernel kernel, ConstMatrix<float> layout,
                               Matrix<float> attraction, Span<float> preconditioner) const {
  with_dimension(layout.columns, [&]<int D> {
    if (kernel == MapKernel::kGaussian) {
      attract_slices<D, MapKernel::kGaussian>(block, layout, attraction, preconditioner);
    } else {
      attract_slices<D, MapKernel::kStudent>(block, layout, attraction, preconditioner);
    }
  });
}

double edge_divergence(SparseRows<float> affinity, ConstMatrix<float> layout, float power) {
  const Index chunk_size = chunk_size_for(std::ssize(affinity.values) / layout.rows);
  return with_dimension(layout.columns, [&]<int D> {
    return parallel_sum(layout.rows, chunk_size, [&](Index begin, Index end) {
      auto neighbors = zero_lanes<D>(layout.columns), difference = neighbors;
      const auto terms = [&](Index i, const std::int32_t* columns, Floats weights) {
        gather_points<D>(layout, [&](int lane) { return columns[lane]; }, neighbors);
        const Floats one_plus_s =
            subtract(neighbors, [&](Index axis) { return layout(i, axis); }, difference, 1);
        const Floats log_weights = xsimd::log(xsimd::max(weights, Floats(0x1p-100f)));
        return weights * (log_weights + power * xsimd::log(one_plus_s));
      };
      double sum = 0;
      for (Index i = begin; i < end; ++i) {
        Floats row_sum(0);
        Index e = affinity.begin(i);
        for (; e + kWidth <= affinity.end(i); e += kWidth) {
          row_sum += terms(i, &affinity.columns[e], load(&affinity.values[e]));
        }
        std::array<std::int32_t, kWidth> columns{};
        std::array<float, kWidth> weights{};
        std::copy_n(affinity.columns.data() + e, affinity.end(i) - e, columns.begin());
        std::copy_n(affinity.values.data() + e, affinity.end(i) - e, weights.begin());
        sum += xsimd::reduce_add(row_sum + terms(i, columns.data(), load(weights.data())));
      }
      return sum;
    });
  });
}

}  // namespace mf::tsne
