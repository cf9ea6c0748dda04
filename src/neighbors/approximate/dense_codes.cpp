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

// Long rows move a strip of columns at a time, so that there are never two copies of them.
std::unique_ptr<Codes> DenseCodes::permuted(Ids order) && {
  constexpr Index kMaxStrip = 40, kAhead = 16;
  if (stride_ <= kMaxStrip) return take(order);
  const Index most = round_up(divide_up(stride_, divide_up(stride_, kMaxStrip)), 8);
  Buffer<float> strip(size_ * most);
  for (Index first = 0; first < stride_; first += most) {
    const Index width = std::min(most, stride_ - first);
    parallel_for(size_, chunk_size_for(width), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) {
        if (i + kAhead < end) mf::prefetch(row(order[i + kAhead]) + first, width + 8);
        std::copy_n(row(order[i]) + first, width, &strip[i * width]);
      }
    });
    parallel_for(size_, chunk_size_for(width), [&](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) std::copy_n(&strip[i * width], width, row(i) + first);
    });
  }
  auto moved = blank(0);
  moved->size_ = std::exchange(size_, 0);
  moved->words_.swap(words_);
  return moved;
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
