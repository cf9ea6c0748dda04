#include "neighbors/kd_tree/tree.hpp"

#include <array>
#include <atomic>
#include <limits>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

using Node = KdTree::Node;

// A large node is split near its median, as judged from a sample. A small one is split exactly, so
// that its leaves come out nearly full.
constexpr Index kSampleSize = 31;
constexpr Index kMostSplitExactly = 8 * KdTree::kLeafSize;
constexpr Index kLeastLeafSize = kSampleSize / 2;
// One thread finishes a subtree of this size, whose rows stay in its cache.
constexpr Index kSubtreeSize = 4096;

// Equal values are split by id, so that copies of one row do not make the tree deep.
template <class T>
struct Entry {
  T value;
  std::int32_t id;
  bool operator<(const Entry& other) const {
    return (value < other.value) | ((value == other.value) & (id < other.id));
  }
};

template <class T>
class Splitter {
 public:
  Splitter(ConstMatrix<T> rows, double scale, Span<std::int32_t> order, Span<Node> nodes)
      : rows_(rows), scale_(scale), order_(order), nodes_(nodes), spare_(order.size()) {}

  Index n_nodes() const { return n_nodes_; }

  void split(Node& node) {
    const Index size = node.end - node.begin;
    std::array<std::int32_t, kSampleSize> sample;
    Random random(node.begin, node.end);
    for (Index i = 0; i < kSampleSize; ++i) {
      const auto stratum = static_cast<std::uint32_t>(size / kSampleSize);
      sample[i] = order_[node.begin + i * size / kSampleSize + random.below(stratum)];
    }
    node.column = widest_column(sample);
    const auto middle = static_cast<std::int32_t>(
        node.begin + (size > kMostSplitExactly ? split_near(node, sample) : split_exactly(node)));
    node.children = n_nodes_.fetch_add(2);
    nodes_[node.children] = {.begin = node.begin, .end = middle};
    nodes_[node.children + 1] = {.begin = middle, .end = node.end};
  }

  void split_fully(Node& node) {
    if (node.end - node.begin <= KdTree::kLeafSize) return;
    split(node);
    split_fully(nodes_[node.children]);
    split_fully(nodes_[node.children + 1]);
  }

 private:
  Entry<T> entry(std::int32_t id, Index column) const { return {rows_(id, column), id}; }

  std::int32_t widest_column(const std::array<std::int32_t, kSampleSize>& sample) const {
    std::int32_t widest = 0;
    T most = 0;
    for (std::int32_t j = 0; j < rows_.columns; ++j) {
      T low = rows_(sample[0], j), high = low;
      for (const std::int32_t id : sample) {
        low = std::min(low, rows_(id, j));
        high = std::max(high, rows_(id, j));
      }
      if (high - low > most) std::tie(widest, most) = std::pair(j, high - low);
    }
    return widest;
  }

  // Both return the size of the left side.
  Index split_near(Node& node, const std::array<std::int32_t, kSampleSize>& sample) {
    std::array<Entry<T>, kSampleSize> entries;
    for (Index i = 0; i < kSampleSize; ++i) entries[i] = entry(sample[i], node.column);
    std::nth_element(entries.begin(), entries.begin() + kSampleSize / 2, entries.end());
    return partition(node, entries[kSampleSize / 2]);
  }

  Index split_exactly(Node& node) {
    const Index size = node.end - node.begin, n_leaves = divide_up(size, KdTree::kLeafSize);
    const Index n_left = size * (n_leaves / 2) / n_leaves;
    std::array<Entry<T>, kMostSplitExactly> entries;
    for (Index i = 0; i < size; ++i) entries[i] = entry(order_[node.begin + i], node.column);
    std::nth_element(entries.begin(), entries.begin() + n_left, entries.begin() + size);
    for (Index i = 0; i < size; ++i) order_[node.begin + i] = entries[i].id;
    node.split = entries[n_left].value * scale_;
    return n_left;
  }

  // Writes each id to both sides and advances one, which needs no branch.
  Index partition(Node& node, Entry<T> pivot) {
    std::int32_t *left = &order_[node.begin], *right = &spare_[node.begin];
    const Index size = node.end - node.begin, column = node.column;
    Index n_left = 0;
    for (Index i = 0; i < size; ++i) {
      const std::int32_t id = left[i];
      left[n_left] = right[i - n_left] = id;
      n_left += entry(id, column) < pivot;
    }
    std::copy_n(right, size - n_left, left + n_left);
    node.split = pivot.value * scale_;
    return n_left;
  }

  const ConstMatrix<T> rows_;
  const double scale_;
  const Span<std::int32_t> order_;
  const Span<Node> nodes_;
  Buffer<std::int32_t> spare_;
  std::atomic<std::int32_t> n_nodes_{1};
};

}  // namespace

KdTree::KdTree(const Table& rows, double scale)
    : columns_(rows.columns), nodes_(2 * divide_up(rows.rows, kLeastLeafSize)), order_(rows.rows) {
  std::iota(order_.begin(), order_.end(), 0);
  rows.with_matrix([&](auto matrix) { split_all(matrix, scale); });
  list_leaves(0);
  values_.resize(leaves_.size() * leaf_length());
  boxes_.resize(2 * nodes_.size() * columns_);
  parallel_for(std::ssize(leaves_), chunk_size_for(4 * leaf_length()), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) fill_leaf(rows, scale, leaves_[i]);
  });
  for (Index i = std::ssize(nodes_) - 1; i >= 0; --i) {  // children follow their parent
    if (nodes_[i].children != 0) join_boxes(i);
  }
}

template <class T>
void KdTree::split_all(ConstMatrix<T> rows, double scale) {
  Splitter<T> splitter(rows, scale, order_, nodes_);
  nodes_[0] = {.begin = 0, .end = static_cast<std::int32_t>(rows.rows)};
  const auto is_large = [](const Node& node) { return node.end - node.begin > kSubtreeSize; };
  for (std::vector<std::int32_t> level{0}; !level.empty();) {
    parallel_for(std::ssize(level), 1, [&](Index i, Index) {
      Node& node = nodes_[level[i]];
      is_large(node) ? splitter.split(node) : splitter.split_fully(node);
    });
    std::vector<std::int32_t> next;
    for (const std::int32_t i : level) {
      const Node& node = nodes_[i];
      if (is_large(node)) next.insert(next.end(), {node.children, node.children + 1});
    }
    level = std::move(next);
  }
  nodes_.resize(splitter.n_nodes());
}

void KdTree::list_leaves(std::int32_t i) {
  Node& node = nodes_[i];
  if (node.children != 0) {
    list_leaves(node.children);
    list_leaves(node.children + 1);
  } else {
    node.leaf = static_cast<std::int32_t>(leaves_.size());
    leaves_.push_back(i);
  }
}

// Spare lanes repeat the last row, so that they do not widen the box.
void KdTree::fill_leaf(const Table& rows, double scale, Index i) {
  Node& node = nodes_[i];
  const Index size = node.end - node.begin;
  double* values = &values_[node.leaf * leaf_length()];
  for (Index lane = 0; lane < kLeafSize; ++lane) {
    read_row(rows, ids(node)[std::min(lane, size - 1)], scale, values + lane, kLeafSize);
  }
  node.least_id = *std::min_element(ids(node), ids(node) + size);
  for (Index j = 0; j < columns_; ++j, values += kLeafSize) {
    Doubles low = load(values), high = low;
    for (Index lane = kLanes<double>; lane < kLeafSize; lane += kLanes<double>) {
      low = xsimd::min(low, load(values + lane));
      high = xsimd::max(high, load(values + lane));
    }
    boxes_[2 * i * columns_ + j] = xsimd::reduce_min(low);
    boxes_[(2 * i + 1) * columns_ + j] = xsimd::reduce_max(high);
  }
}

void KdTree::join_boxes(Index i) {
  const Index left = nodes_[i].children, right = left + 1;
  nodes_[i].least_id = std::min(nodes_[left].least_id, nodes_[right].least_id);
  for (Index j = 0; j < columns_; ++j) {
    boxes_[2 * i * columns_ + j] = std::min(lows(left)[j], lows(right)[j]);
    boxes_[(2 * i + 1) * columns_ + j] = std::max(highs(left)[j], highs(right)[j]);
  }
}

std::int32_t KdTree::leaf_of(const double* point) const {
  std::int32_t i = 0;
  while (nodes_[i].children != 0) {
    i = nodes_[i].children + (point[nodes_[i].column] > nodes_[i].split);
  }
  return nodes_[i].leaf;
}

}  // namespace mf
