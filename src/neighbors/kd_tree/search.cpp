// Search in a k-d tree, for Minkowski's norms and Hamming's.
//
// A group of nearby queries walks the tree together, one query to a lane, and enters a node if its
// box is within the limit of any of them. In many dimensions the boxes rule out little, and the
// walk becomes a scan in which each leaf is loaded once for the whole group.
#include <array>

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"
#include "neighbors/grouping.hpp"
#include "neighbors/kd_tree/tree.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

constexpr Index kGroupSize = KdTree::kLeafSize;
constexpr int kVectors = kGroupSize / kLanes<double>;
// A power is not rounded monotonically, so a box's reduced distance may exceed that of a row inside
// it.
constexpr double kBoxMargin = 1 - 1e-12;

std::uint64_t first_bits(Index count) { return (std::uint64_t{1} << count) - 1; }

// The queries of one walk, transposed as a leaf is.
struct Group {
  explicit Group(Index columns) : values(columns * kGroupSize, 0.0) {}

  Index size = 0;
  Buffer<double> values;
  std::array<std::int32_t, kGroupSize> queries{}, own_leaves{};
  std::array<double, kGroupSize> limits{}, last_ids{};
  std::array<Shortlist, kGroupSize> lists;
};

template <class Step>
class Walk {
 public:
  Walk(const KdTree& tree, Step step, Group& group) : tree_(tree), step_(step), group_(group) {}

  void run() {
    for (Index q = 0; q < group_.size; ++q)
      scan(tree_.node(tree_.leaves()[group_.own_leaves[q]]), q);
    visit(0);
  }

 private:
  void visit(Index i) {
    std::uint64_t near = queries_near(i);
    if (near == 0) return;
    const KdTree::Node& node = tree_.node(i);
    if (node.children != 0) {
      const Index leader = std::countr_zero(near);
      const bool is_right = group_.values[node.column * kGroupSize + leader] > node.split;
      visit(node.children + is_right);
      visit(node.children + !is_right);
      return;
    }
    for (; near != 0; near &= near - 1) {
      const Index q = std::countr_zero(near);
      if (group_.own_leaves[q] != node.leaf) scan(node, q);
    }
  }

  // A bit for each query to which the node may hold an answer.
  std::uint64_t queries_near(Index node) const {
    const double *lows = tree_.lows(node), *highs = tree_.highs(node);
    const Doubles least_id(tree_.node(node).least_id);
    std::uint64_t near = 0;
    for (Index q = 0; q < group_.size; q += kLanes<double>) {
      Doubles rdist(0);
      for (Index j = 0; j < tree_.columns(); ++j) {
        const Doubles value = load(&group_.values[j * kGroupSize + q]);
        rdist =
            step_(rdist, value, xsimd::min(xsimd::max(value, Doubles(lows[j])), Doubles(highs[j])));
      }
      rdist *= kBoxMargin;
      const Doubles limit = load(&group_.limits[q]);
      const auto wins_tie = (rdist == limit) & (least_id <= load(&group_.last_ids[q]));
      near |= static_cast<std::uint64_t>(((rdist < limit) | wins_tie).mask()) << q;
    }
    return near & first_bits(group_.size);
  }

  void scan(const KdTree::Node& leaf, Index q) {
    std::array<Doubles, kVectors> sums;
    sums.fill(Doubles(0));
    const double* column = tree_.values(leaf);
    for (Index j = 0; j < tree_.columns(); ++j, column += KdTree::kLeafSize) {
      const Doubles value(group_.values[j * kGroupSize + q]);
#pragma GCC unroll 16
      for (int v = 0; v < kVectors; ++v) {
        sums[v] = step_(sums[v], value, load(column + v * kLanes<double>));
      }
    }
    std::array<double, KdTree::kLeafSize> rdists;
#pragma GCC unroll 16
    for (int v = 0; v < kVectors; ++v) store(&rdists[v * kLanes<double>], sums[v]);
    Shortlist& list = group_.lists[q];
    const std::uint64_t marks = mark_at_most(rdists.data(), KdTree::kLeafSize, list.limit());
    const std::int32_t* ids = tree_.ids(leaf);
    list.offer_marked(marks & first_bits(leaf.end - leaf.begin), rdists.data(),
                      [&](int i) { return ids[i]; });
    group_.limits[q] = list.limit();
    group_.last_ids[q] = list.last_id();
  }

  const KdTree& tree_;
  const Step step_;
  Group& group_;
};

class TreeSearcher final : public Searcher {
 public:
  TreeSearcher(const Table& rows, const Metric& metric)
      : metric_(metric), tree_(rows, metric.scale) {}

  double search(const Table& queries, const Request& request) const override {
    request.skip_self ? search_own_rows(request) : search_new_rows(queries, request);
    return 1;
  }

 private:
  auto group_maker() const {
    return [columns = tree_.columns()] { return Group(columns); };
  }

  // Neighbouring leaves go to one thread, which has their surroundings in its cache.
  Index groups_per_chunk() const {
    constexpr Index kMost = 64, kLeastChunks = 256;
    return std::clamp<Index>(std::ssize(tree_.leaves()) / kLeastChunks / tree_.columns(), 1, kMost);
  }

  void search_own_rows(const Request& request) const {
    const auto search_leaves = [&](Index begin, Index end, Group& group) {
      for (Index i = begin; i < end; ++i) {
        const KdTree::Node& leaf = tree_.node(tree_.leaves()[i]);
        group.size = leaf.end - leaf.begin;
        std::copy_n(tree_.values(leaf), group.values.size(), group.values.begin());
        std::copy_n(tree_.ids(leaf), group.size, group.queries.begin());
        group.own_leaves.fill(leaf.leaf);
        answer(group, request);
      }
    };
    parallel_for(std::ssize(tree_.leaves()), groups_per_chunk(), group_maker(), search_leaves);
  }

  void search_new_rows(const Table& queries, const Request& request) const {
    std::vector<std::int32_t> own_leaves(queries.rows);
    parallel_for(queries.rows, chunk_size_for(256 + queries.columns), [&](Index begin, Index end) {
      std::vector<double> point(queries.columns);
      for (Index i = begin; i < end; ++i) {
        read_row(queries, i, metric_.scale, point.data());
        own_leaves[i] = tree_.leaf_of(point.data());
      }
    });
    // One group needs no order, and so no pass over all the leaves.
    Buffer<std::int32_t> order(queries.rows);
    std::iota(order.begin(), order.end(), 0);
    if (queries.rows > kGroupSize) order = Grouping(own_leaves, std::ssize(tree_.leaves())).items;

    const auto search_groups = [&](Index begin, Index end, Group& group) {
      for (; begin < end; begin += kGroupSize) {
        group.size = std::min(kGroupSize, end - begin);
        for (Index q = 0; q < group.size; ++q) {
          group.queries[q] = order[begin + q];
          group.own_leaves[q] = own_leaves[group.queries[q]];
          read_row(queries, group.queries[q], metric_.scale, &group.values[q], kGroupSize);
        }
        answer(group, request);
      }
    };
    parallel_for(queries.rows, kGroupSize * groups_per_chunk(), group_maker(), search_groups);
  }

  void answer(Group& group, const Request& request) const {
    for (Index q = 0; q < group.size; ++q) begin_answer(request, metric_, group.lists[q]);
    with_bounded_step(metric_, [&](auto step) { Walk(tree_, step, group).run(); });
    for (Index q = 0; q < group.size; ++q) {
      finish_answer(request, metric_, group.queries[q], group.queries[q], group.lists[q]);
    }
    poll_interrupt();
  }

  const Metric metric_;
  const KdTree tree_;
};

}  // namespace

std::unique_ptr<Searcher> make_kd_tree(const Table& rows, const Metric& metric) {
  return std::make_unique<TreeSearcher>(rows, metric);
}

}  // namespace mf
