// Symbolic factorisation with relaxed supernode amalgamation. Each step of the elimination order
// starts as a front. A front is merged into its parent wherever arithmetic on some zeros is cheaper
// than assembling its contribution block. Fronts are then postordered, so subtrees are contiguous.
#include "linalg/sparse/assembly_tree.hpp"

#include <utility>

#include "base/parallel.hpp"
#include "linalg/sparse/minimum_degree.hpp"
#include "linalg/sparse/triangle.hpp"

namespace mf {
namespace {

using Id = std::int32_t;
constexpr Id kNone = -1;

// Lists of the items 0..n-1, each item in at most one of them.
struct Chains {
  std::vector<Id> heads, next;

  Chains(Index n_lists, Index n_items) : heads(n_lists, kNone), next(n_items) {}
  void push(Id list, Id item) { next[item] = std::exchange(heads[list], item); }

  template <class Visit>
  void for_each(Id list, Visit visit) const {
    for (Id item = heads[list]; item != kNone; item = next[item]) visit(item);
  }
};

struct Step {
  Index first_update = 0;
  Id n_updates = 0;
  Id n_pivots = 0;
  Id parent = kNone;
  Id host = kNone;  // the step whose front it ends up in
};

// A step's update indices are the later variables that its pivots or its children's indices name.
std::vector<Step> find_update_indices(const SquareMatrix& matrix, const std::vector<Id>& step_of,
                                      std::vector<Id>& all_indices) {
  const Id n = static_cast<Id>(matrix.size()), n_steps = std::ranges::max(step_of) + 1;
  Chains pivots(n_steps, n), children(n_steps, n_steps);
  for (Id variable = 0; variable < n; ++variable) pivots.push(step_of[variable], variable);

  std::vector<Step> steps(n_steps);
  std::vector<Id> seen(n, kNone), update_indices(n + 1);
  for (Id id = 0; id < n_steps; ++id) {
    Step& step = steps[id];
    Id size = 0, parent = n_steps;
    const auto reach = [&](Id variable) {
      update_indices[size] = variable;
      size += (std::exchange(seen[variable], id) != id) & (step_of[variable] > id);
    };
    pivots.for_each(id, [&](Id pivot) {
      ++step.n_pivots;
      matrix.for_each_neighbor(pivot, reach);
    });
    children.for_each(id, [&](Id child) {
      std::for_each_n(all_indices.data() + steps[child].first_update, steps[child].n_updates,
                      reach);
    });
    step.first_update = std::ssize(all_indices);
    step.n_updates = size;
    all_indices.insert(all_indices.end(), update_indices.begin(), update_indices.begin() + size);
    for (Id i = 0; i < size; ++i) parent = std::min(parent, step_of[update_indices[i]]);
    if (size > 0) children.push(step.parent = parent, id);
    poll_interrupt();
  }
  return steps;
}

bool is_worth_merging(const Step& child, const Step& parent) {
  // Rough costs in nanoseconds. An entry of the factor is read again by every solve.
  constexpr double kMultiplication = 0.025, kStoredEntry = 8;
  constexpr double kAssembledEntry = 0.75, kAssembledRow = 30, kFront = 500;
  const double block = child.n_updates, parent_size = parent.n_pivots + parent.n_updates;
  const double zeros = child.n_pivots * (parent_size - block);
  return zeros * (kStoredEntry + kMultiplication * (parent_size + block + child.n_pivots)) <
         kFront + block * (kAssembledRow + kAssembledEntry * block);
}

void amalgamate(std::vector<Step>& steps) {
  for (Id id = 0; id < std::ssize(steps); ++id) {
    Step& step = steps[id];
    const bool merges = step.parent != kNone && is_worth_merging(step, steps[step.parent]);
    step.host = merges ? step.parent : id;
    if (merges) steps[step.parent].n_pivots += step.n_pivots;
  }
  for (Index id = std::ssize(steps); id-- > 0;) steps[id].host = steps[steps[id].host].host;
}

// The steps that host a front, each right after its descendants.
std::vector<Id> postorder(const std::vector<Step>& steps) {
  Chains children(std::ssize(steps), std::ssize(steps));
  std::vector<Id> pending, hosts;
  for (Id id = 0; id < std::ssize(steps); ++id) {
    if (steps[id].host != id) continue;
    if (steps[id].parent == kNone) {
      pending.push_back(id);
    } else {
      children.push(steps[steps[id].parent].host, id);
    }
  }
  while (!pending.empty()) {
    hosts.push_back(pending.back());
    pending.pop_back();
    children.for_each(hosts.back(), [&](Id child) { pending.push_back(child); });
  }
  std::ranges::reverse(hosts);
  return hosts;
}

void split_into_tasks(AssemblyTree& tree) {
  // A large matrix gets more tasks, each still of some milliseconds.
  constexpr double kLeastTasks = 24, kMostTasks = 256, kWorkPerTask = 1e8;
  constexpr double kMultiplicationsPerEntry = 100;  // what assembling and solving amount to
  const Id n_fronts = static_cast<Id>(tree.fronts.size());
  std::vector<double> work(n_fronts);
  std::vector<Id> first(n_fronts);
  double total = 0;
  for (Id id = 0; id < n_fronts; ++id) {
    const Front& front = tree.fronts[id];
    work[id] = front.multiplications() + kMultiplicationsPerEntry * front.size() * front.n_pivots;
    total += work[id];
    first[id] = front.children.empty() ? id : first[front.children.front()];
    for (const Id child : front.children) work[id] += work[child];
  }
  const double n_tasks = std::clamp(total / kWorkPerTask, kLeastTasks, kMostTasks);
  for (Id id = n_fronts - 1; id >= 0; --id) {
    if (work[id] > total / n_tasks) {
      tree.top.push_back(id);
    } else {
      tree.subtrees.push_back({first[id], id});
      id = first[id];
    }
  }
  std::ranges::reverse(tree.top);
  std::ranges::stable_sort(tree.subtrees, {}, [&](Subtree subtree) { return -work[subtree.root]; });
}

}  // namespace

double Front::multiplications() const {
  const auto cube = [](double side) { return side * side * side; };
  return (cube(size()) - cube(update_indices.size())) / 6;
}

AssemblyTree::AssemblyTree(const SquareMatrix& matrix)
    : order(matrix.size()), position(matrix.size()) {
  const std::vector<Id> step_of = minimum_degree_steps(matrix);
  std::vector<Id> all_indices;
  std::vector<Step> steps = find_update_indices(matrix, step_of, all_indices);
  amalgamate(steps);
  const std::vector<Id> hosts = postorder(steps);

  fronts.resize(hosts.size());
  std::vector<Id> front_of(steps.size());
  for (Id id = 0, next_pivot = 0; id < std::ssize(hosts); ++id) {
    front_of[hosts[id]] = id;
    fronts[id].first_pivot = std::exchange(next_pivot, next_pivot + steps[hosts[id]].n_pivots);
  }
  for (Id variable = 0; variable < matrix.size(); ++variable) {
    Front& front = fronts[front_of[steps[step_of[variable]].host]];
    position[variable] = static_cast<Id>(front.first_pivot + front.n_pivots++);
    order[position[variable]] = variable;
  }

  constexpr Index kFrontsPerChunk = 64;
  parallel_for(std::ssize(hosts), kFrontsPerChunk, [&](Index begin, Index end) {
    for (Index id = begin; id < end; ++id) {
      const Id* source = all_indices.data() + steps[hosts[id]].first_update;
      std::vector<Id>& update_indices = fronts[id].update_indices;
      update_indices.assign(source, source + steps[hosts[id]].n_updates);
      for (Id& variable : update_indices) variable = position[variable];
      std::ranges::sort(update_indices);
    }
  });
  for (Id id = 0; id < std::ssize(hosts); ++id) {
    const Id parent = steps[hosts[id]].parent;
    if (parent != kNone) fronts[front_of[steps[parent].host]].children.push_back(id);
    fronts[id].panel_start = factor_size;
    factor_size += Triangle::packed_size(fronts[id].size(), fronts[id].n_pivots);
  }
  for (auto front = fronts.rbegin(); front != fronts.rend(); ++front) {
    for (const Id child : front->children) fronts[child].depth = front->depth + 1;
  }
  split_into_tasks(*this);
}

}  // namespace mf
