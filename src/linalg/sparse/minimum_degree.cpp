// Approximate minimum degree (Amestoy, Davis and Duff, 1996).
//
// Eliminating a variable joins its neighbours into a clique. The quotient graph never stores those
// edges: the variable becomes an element, which lists its members. A variable lists its elements
// and then the variables that share no element with it, so its list never grows. Variables with
// equal lists are merged into one supervariable. All lists lie in one pool.
#include "linalg/sparse/minimum_degree.hpp"

#include <bit>
#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {
namespace {

using Id = std::int32_t;
constexpr Id kNone = -1;

struct Node {
  Index start = 0;
  Id length = 0;
  Id n_elements = 0;
  Id weight = 1;    // of a variable; 0 once it is merged or eliminated
  Id degree = 0;    // of a variable, a bound on its neighbours' weight; of an element, its weight
  Id seen = kNone;  // the last step that touched this node
  Id outside = 0;   // of an element: its weight outside that step's element; kNone once absorbed
};

// Variables by degree, in doubly linked lists.
class DegreeQueue {
 public:
  explicit DegreeQueue(Index n) : heads_(n + 1, kNone), links_(n) {}

  void insert(Id variable, Id degree) {
    links_[variable] = {kNone, heads_[degree]};
    if (heads_[degree] != kNone) links_[heads_[degree]].previous = variable;
    heads_[degree] = variable;
    least_ = std::min(least_, degree);
  }

  void remove(Id variable, Id degree) {
    const auto [previous, next] = links_[variable];
    (previous == kNone ? heads_[degree] : links_[previous].next) = next;
    if (next != kNone) links_[next].previous = previous;
  }

  Id pop() {
    while (heads_[least_] == kNone) ++least_;
    const Id variable = heads_[least_];
    remove(variable, least_);
    return variable;
  }

 private:
  struct Links {
    Id previous, next;
  };
  Buffer<Id> heads_;
  Buffer<Links> links_;
  Id least_ = 0;
};

class QuotientGraph {
 public:
  explicit QuotientGraph(const SquareMatrix& matrix)
      : nodes_(matrix.size()),
        queue_(matrix.size()),
        merged_into_(matrix.size(), kNone),
        steps_(matrix.size(), kNone),
        marks_(matrix.size(), kNone) {
    // A dense row would be rescanned at nearly every step, so it is left out and goes last.
    const auto dense_degree = static_cast<Id>(10 * std::sqrt(matrix.size()));
    pool_.reserve(2 * (matrix.rows.columns.size() + matrix.columns.columns.size()));
    for (Id i = 0; i < matrix.size(); ++i) {
      Node& node = nodes_[i];
      node.start = std::ssize(pool_);
      marks_[i] = ++mark_;
      matrix.for_each_neighbor(i, [&](Id other) {
        if (std::exchange(marks_[other], mark_) != mark_) pool_.push_back(other);
      });
      node.degree = node.length = static_cast<Id>(std::ssize(pool_) - node.start);
      node.weight = node.degree <= dense_degree;
      remaining_ += node.weight;
      if (node.weight) queue_.insert(i, node.degree);
    }
  }

  std::vector<Id> eliminate_all() {
    constexpr Id kStepsPerPoll = 16;
    for (; remaining_ > 0; ++step_) {
      const Id pivot = queue_.pop();
      steps_[pivot] = step_;
      form_element(pivot);
      measure_other_elements();
      signatures_.clear();
      for (const Id member : members_) update_variable(member, pivot);
      merge_equal_variables();
      store_element(pivot);
      if (step_ % kStepsPerPoll == 0) poll_interrupt();
    }
    for (Id i = 0; i < std::ssize(nodes_); ++i) resolve_step(i);
    return std::move(steps_);
  }

 private:
  Span<Id> list(const Node& node) { return {pool_.data() + node.start, std::size_t(node.length)}; }

  // The new element takes in the pivot's neighbours, and absorbs the pivot's elements.
  void form_element(Id pivot) {
    remaining_ -= std::exchange(nodes_[pivot].weight, 0);
    members_.clear();
    const auto take = [&](Span<Id> variables) {
      for (const Id variable : variables) {
        Node& node = nodes_[variable];
        if (node.weight == 0 || node.seen == step_) continue;
        node.seen = step_;
        members_.push_back(variable);
        queue_.remove(variable, node.degree);
      }
    };
    const Span<Id> links = list(nodes_[pivot]);
    for (const Id element : links.first(nodes_[pivot].n_elements)) {
      if (std::exchange(nodes_[element].outside, kNone) != kNone) take(list(nodes_[element]));
    }
    take(links.subspan(nodes_[pivot].n_elements));
  }

  void measure_other_elements() {
    const Id step = step_;
    for (const Id member : members_) {
      const Id weight = nodes_[member].weight;
      for (const Id id : list(nodes_[member]).first(nodes_[member].n_elements)) {
        Node& element = nodes_[id];
        if (element.outside == kNone) continue;
        element.outside = (element.seen == step ? element.outside : element.degree) - weight;
        element.seen = step;
      }
    }
  }

  // Drops the links that the new element covers, and sums the weight that the others lead to.
  void update_variable(Id variable, Id pivot) {
    Node& node = nodes_[variable];
    const Span<Id> links = list(node);
    const Id step = step_;
    Id kept = 0;
    Index degree = 0;
    std::uint32_t hash = 0;
    const auto keep_if = [&](bool useful, Id link, Id weight) {
      links[kept] = link;
      kept += useful;
      degree += useful * weight;
      hash += useful * link;
    };
    for (const Id id : links.first(node.n_elements)) {
      Id& outside = nodes_[id].outside;
      outside = outside == 0 ? kNone : outside;  // it lies within the new element
      keep_if(outside != kNone, id, outside);
    }
    const Id n_elements = kept;
    for (const Id id : links.subspan(node.n_elements)) {
      keep_if((nodes_[id].weight != 0) & (nodes_[id].seen != step), id, nodes_[id].weight);
    }
    if (kept == 0) {  // Mass elimination: it goes with the pivot, at no cost in fill.
      remaining_ -= std::exchange(node.weight, 0);
      steps_[variable] = step;
      return;
    }
    links[kept] = links[n_elements];  // There is room: the link that led here has been dropped.
    links[n_elements] = pivot;
    node.length = kept + 1;
    node.n_elements = n_elements + 1;
    node.degree = static_cast<Id>(std::min<Index>(node.degree, degree));
    signatures_.push_back({hash, variable, kNone});
  }

  void merge_equal_variables() {
    const std::size_t n_buckets = std::bit_ceil(2 * signatures_.size());
    buckets_.assign(n_buckets, kNone);
    for (Id i = 0; i < std::ssize(signatures_); ++i) {
      auto& [hash, variable, next] = signatures_[i];
      Id& head = buckets_[hash & (n_buckets - 1)];
      Id match = head;
      while (match != kNone && !(signatures_[match].hash == hash &&
                                 have_equal_lists(signatures_[match].variable, variable))) {
        match = signatures_[match].next;
      }
      if (match == kNone) {
        next = std::exchange(head, i);
      } else {
        merged_into_[variable] = signatures_[match].variable;
        nodes_[merged_into_[variable]].weight += std::exchange(nodes_[variable].weight, 0);
      }
    }
  }

  bool have_equal_lists(Id first, Id second) {
    if (nodes_[first].length != nodes_[second].length) return false;
    ++mark_;
    for (const Id link : list(nodes_[first])) marks_[link] = mark_;
    return std::ranges::all_of(list(nodes_[second]),
                               [&](Id link) { return marks_[link] == mark_; });
  }

  void store_element(Id pivot) {
    std::erase_if(members_, [&](Id member) { return nodes_[member].weight == 0; });
    Node& element = nodes_[pivot];
    element.start = std::ssize(pool_);
    element.length = static_cast<Id>(members_.size());
    pool_.insert(pool_.end(), members_.begin(), members_.end());
    element.degree = 0;
    for (const Id member : members_) element.degree += nodes_[member].weight;
    for (const Id member : members_) {
      Node& node = nodes_[member];
      node.degree = std::min(node.degree + element.degree, remaining_) - node.weight;
      queue_.insert(member, node.degree);
    }
  }

  void resolve_step(Id variable) {
    Id root = variable;
    while (steps_[root] == kNone && merged_into_[root] != kNone) root = merged_into_[root];
    if (steps_[root] == kNone) steps_[root] = step_;  // a dense row
    for (; variable != root; variable = merged_into_[variable]) steps_[variable] = steps_[root];
  }

  struct Signature {
    std::uint32_t hash;
    Id variable;
    Id next;  // in its bucket
  };

  Buffer<Node> nodes_;
  Buffer<Id> pool_;
  DegreeQueue queue_;
  std::vector<Id> merged_into_, steps_, members_, buckets_;
  std::vector<Signature> signatures_;
  std::vector<Index> marks_;
  Index mark_ = 0;
  Id remaining_ = 0;
  Id step_ = 0;
};

}  // namespace

std::vector<std::int32_t> minimum_degree_steps(const SquareMatrix& matrix) {
  return QuotientGraph(matrix).eliminate_all();
}

}  // namespace mf
