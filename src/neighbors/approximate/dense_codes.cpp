#include "neighbors/approximate/dense_codes.hpp"

#include <cstring>

#include "base/transpose.hpp"

namespace mf {

class DenseBlock final : public Block {
 public:
  // The last vector is filled with repeats of the last row.
  void load(const Codes& codes, Ids ids) override {
    constexpr Index kSide = kLanes<float>;
    const auto& rows = static_cast<const DenseCodes&>(codes);
    const Index count = std::ssize(ids), depth = round_up(rows.stride_, kSide);
    panels_.reshape(count, depth);
    for (Index first = 0; first < count; first += kSide) {
      float* column = panels_.at(first, 0);
      const float* sources[kSide];
      for (Index i = 0; i < kSide; ++i) sources[i] = rows.row(ids[std::min(first + i, count - 1)]);
      transpose<float>(
          kSide, depth, [&](Index i) { return sources[i]; },
          [=](Index j) { return column + j * kPanelWidth<float>; });
      rows.prepare(column);
    }
  }

  void compare(const Codes& codes, Ids ids, Index count, Matrix<float> estimates) const override {
    const auto& queries = static_cast<const DenseCodes&>(codes);
    queries.compare({panels_, queries, ids, count, estimates});
  }

 private:
  Panels<float> panels_;
};

// Rows start on half a cache line. A transposition may read one vector past the last row.
DenseCodes::DenseCodes(Index size, Index depth, Index n_scalars)
    : size_(size),
      depth_(depth),
      stride_(round_up(depth + n_scalars, 8)),
      words_(size * stride_ + kLanes<float>) {}

std::unique_ptr<Block> DenseCodes::make_block() const { return std::make_unique<DenseBlock>(); }

std::unique_ptr<Codes> DenseCodes::take(Ids ids) const {
  constexpr Index kAhead = 8;
  auto taken = blank(std::ssize(ids));
  parallel_for(std::ssize(ids), chunk_size_for(stride_), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      if (i + kAhead < end) prefetch(ids[i + kAhead]);
      std::memcpy(taken->row(i), row(ids[i]), stride_ * sizeof(float));
    }
  });
  return taken;
}

std::unique_ptr<Codes> DenseCodes::centroids(const Grouping& groups, float variance_share) const {
  auto centroids = blank(groups.n_groups());
  parallel_for(groups.n_groups(), chunk_size_for(64 * stride_), [&](Index begin, Index end) {
    for (Index group = begin; group < end; ++group) {
      write_centroid(groups[group], variance_share, centroids->row(group));
    }
  });
  return centroids;
}

}  // namespace mf
