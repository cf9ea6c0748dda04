// Points are sorted by Morton code, and a cell is halved where its codes first differ. A crowded
// cell whose codes are all equal is coded again within its own box, so a remote point cannot
// coarsen the codes of the others.
#include "layout/tsne/barnes_hut.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "base/counting_sort.hpp"
#include "base/parallel.hpp"

namespace mf::tsne {
namespace {

constexpr std::int32_t kLeafPoints = 6;
// Larger groups walk the tree less often, and have to open more of it.
constexpr std::int32_t kGroupPoints = 64;
constexpr std::int32_t kTaskPoints = 2048;
constexpr int kDigitBits = 8, kKeyBits = 3 * kDigitBits;
// The kernel is flat at short range: at a power of 1, no cell looks nearer than half a unit.
constexpr float kLeastSquaredDistance = 0.25f;

// Adds a part to a centre of mass, whose whole mass is already set.
void absorb(Source& centre, const Source& part) {
  const float share = part.mass / centre.mass;
  for (int axis = 0; axis < 3; ++axis) centre.position[axis] += part.position[axis] * share;
}

float width(const Box& box) {
  return std::max({box.high[0] - box.low[0], box.high[1] - box.low[1], box.high[2] - box.low[2]});
}

float squared_distance(const Box& box, const Position& position) {
  float sum = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const float gap =
        std::min(std::max(position[axis], box.low[axis]), box.high[axis]) - position[axis];
    sum += gap * gap;
  }
  return sum;
}

Position position_of(ConstMatrix<float> layout, Index point) {
  const float* row = layout.row(point);
  return {row[0], layout.columns > 1 ? row[1] : 0, layout.columns > 2 ? row[2] : 0};
}

// Adds at most `room` items to a buffer, without a branch for those that are left out.
template <class T>
class Appender {
 public:
  Appender(Buffer<T>& buffer, std::size_t room) : buffer_(buffer) {
    buffer.resize(buffer.size() + room);
    end_ = buffer.data() + buffer.size() - room;
  }
  ~Appender() { buffer_.resize(end_ - buffer_.data()); }

  void append_if(bool is_wanted, const T& item) {
    *end_ = item;
    end_ += is_wanted;
  }

 private:
  Buffer<T>& buffer_;
  T* end_;
};

// Moves bit b to bit b * dimension.
std::uint32_t spread_bits(std::uint32_t bits, Index dimension) {
  if (dimension == 2) {
    bits = (bits | bits << 8) & 0x00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f;
    bits = (bits | bits << 2) & 0x33333333;
    bits = (bits | bits << 1) & 0x55555555;
  } else if (dimension == 3) {
    bits = (bits | bits << 8) & 0x0300f00f;
    bits = (bits | bits << 4) & 0x030c30c3;
    bits = (bits | bits << 2) & 0x09249249;
  }
  return bits;
}

}  // namespace

Tree::Tree(float power) : least_squared_distance_(kLeastSquaredDistance / std::max(power, 1.0f)) {}

// The top of the tree is split by one thread, and each subtree below it is a task. A subtree of m
// points has room for 2m - 1 cells, so the tasks need not know each other's sizes.
void Tree::build(ConstMatrix<float> layout) {
  const auto n = static_cast<std::int32_t>(layout.rows);
  entries_.resize(n);
  spare_.resize(n);
  points_.resize(n + kLeafPoints, Source{});  // The last leaf is read past its end.
  cells_.resize(2 * layout.rows);
  for (std::int32_t point = 0; point < n; ++point) entries_[point] = {0, point};

  std::vector<Subtree> subtrees{{.root = 0, .begin = 0, .end = n}};
  for (std::size_t i = 0; i < subtrees.size(); ++i) {
    const std::int32_t root = subtrees[i].root, begin = subtrees[i].begin, end = subtrees[i].end;
    if (end - begin <= kTaskPoints) continue;
    const std::int32_t middle = split(layout, begin, end);
    subtrees[i].children = std::ssize(subtrees);
    subtrees.push_back({.root = root + 1, .begin = begin, .end = middle});
    subtrees.push_back({.root = root + 2 * (middle - begin), .begin = middle, .end = end});
  }
  parallel_for(std::ssize(subtrees), 1, [&](Index i, Index) {
    Subtree& task = subtrees[i];
    if (task.children == 0) task.box = add_cell(layout, task, task.begin, task.end, false);
  });
  groups_.clear();
  for (Index i = std::ssize(subtrees) - 1; i >= 0; --i) {
    Subtree& top = subtrees[i];
    groups_.insert(groups_.end(), top.groups.begin(), top.groups.end());
    if (top.children == 0) continue;
    const Subtree &first = subtrees[top.children], &second = subtrees[top.children + 1];
    top.box = first.box + second.box;
    join_children(top.root, second.root, top.box);
  }
}

void Tree::sort_along_curve(ConstMatrix<float> layout, Index begin, Index end) {
  Span<Entry> from(&entries_[begin], end - begin), to(&spare_[begin], end - begin);
  const Box box = parallel_sum(end - begin, kTaskPoints, [&](Index first, Index last) {
    Box part;
    for (const Entry& entry : from.subspan(first, last - first)) {
      const Position position = position_of(layout, entry.point);
      part = part + Box{position, position};
    }
    return part;
  });
  if (!(width(box) > std::numeric_limits<float>::min())) return;

  const float last_step = static_cast<float>((1 << kKeyBits / layout.columns) - 1);
  const float per_width = 1 / width(box);
  parallel_for(end - begin, kTaskPoints, [&](Index first, Index last) {
    for (Index i = first; i < last; ++i) {
      Entry& entry = to[i] = {0, from[i].point};
      for (Index axis = 0; axis < layout.columns; ++axis) {
        const float share = std::min(1.0f, (layout(entry.point, axis) - box.low[axis]) * per_width);
        entry.key |= spread_bits(static_cast<std::int32_t>(share * last_step), layout.columns)
                     << axis;
      }
    }
  });
  // An odd number of radix passes leads from the spare buffer back to the entries.
  for (int shift = 0; shift < kKeyBits; shift += kDigitBits) {
    std::swap(from, to);
    counting_sort(
        end - begin, 1 << kDigitBits,
        [=](Index i) { return (from[i].key >> shift) % (1 << kDigitBits); },
        [=](Index i, Index at) { to[at] = from[i]; });
  }
}

// Points that coincide are simply halved.
std::int32_t Tree::split(ConstMatrix<float> layout, std::int32_t begin, std::int32_t end) {
  if (end - begin > kGroupPoints && entries_[begin].key == entries_[end - 1].key) {
    sort_along_curve(layout, begin, end);
  }
  const std::uint32_t bit = std::bit_floor(entries_[begin].key ^ entries_[end - 1].key);
  if (bit == 0) return begin + (end - begin) / 2;
  for (std::int32_t count = end - begin; count > 1; count -= count / 2) {
    begin += entries_[begin + count / 2].key & bit ? 0 : count / 2;
  }
  return begin + 1;
}

Box Tree::add_cell(ConstMatrix<float> layout, Subtree& subtree, std::int32_t begin,
                   std::int32_t end, bool is_grouped) {
  const std::int32_t count = end - begin, index = subtree.root + subtree.n_cells++;
  const bool starts_group = !is_grouped && count <= kGroupPoints;
  Box box;
  if (count <= kLeafPoints) {
    Source centre{{}, static_cast<float>(count)};
    for (std::int32_t place = begin; place < end; ++place) {
      const Position position = position_of(layout, point_at(place));
      absorb(centre, points_[place] = {position, 1});
      box = box + Box{position, position};
    }
    cells_[index] = {centre, width(box) * width(box), begin, end, 0};
  } else {
    const std::int32_t middle = split(layout, begin, end);
    box = add_cell(layout, subtree, begin, middle, is_grouped || starts_group);
    const std::int32_t second_child = subtree.root + subtree.n_cells;
    box = box + add_cell(layout, subtree, middle, end, is_grouped || starts_group);
    join_children(index, second_child, box);
  }
  if (starts_group) subtree.groups.push_back({box, begin, end});
  return box;
}

void Tree::join_children(std::int32_t index, std::int32_t second_child, const Box& box) {
  const Cell &first = cells_[index + 1], &second = cells_[second_child];
  Source centre{{}, static_cast<float>(second.end - first.begin)};
  absorb(centre, first.centre);
  absorb(centre, second.centre);
  cells_[index] = {centre, width(box) * width(box), first.begin, second.end, second_child};
}

// Whether a cell is opened is hard to predict, so the walk goes level by level without branches:
// each cell is written to all three lists, and only the list that it belongs to grows.
ConstSpan<Source> Tree::list_sources(const Group& group, float angle, Walk& walk) const {
  const Group near = group;  // A copy, which no store to the lists can change.
  const float squared_angle = angle * angle, least = least_squared_distance_;
  walk.sources.assign(points_.begin() + group.begin, points_.begin() + group.end);
  walk.leaves.clear();
  for (walk.level.assign(1, 0); !walk.level.empty(); std::swap(walk.level, walk.next_level)) {
    walk.next_level.clear();
    Appender sources(walk.sources, walk.level.size());
    Appender leaves(walk.leaves, walk.level.size());
    Appender children(walk.next_level, 2 * walk.level.size());
    for (const std::int32_t index : walk.level) {
      const Cell cell = cells_[index];
      const float distance = squared_distance(near.box, cell.centre.position) + least;
      const bool is_apart = (cell.end <= near.begin) | (cell.begin >= near.end);
      const bool is_own = (cell.begin == near.begin) & (cell.end == near.end);
      const bool is_far = is_apart & (cell.squared_width <= squared_angle * distance);
      const bool is_opened = !is_far & !is_own, is_leaf = cell.second_child == 0;
      sources.append_if(is_far, cell.centre);
      leaves.append_if(is_opened & is_leaf, index);
      children.append_if(is_opened & !is_leaf, index + 1);
      children.append_if(is_opened & !is_leaf, cell.second_child);
    }
  }
  append_points(walk.leaves, walk.sources);
  return walk.sources;
}

void Tree::append_points(ConstSpan<std::int32_t> leaves, Buffer<Source>& list) const {
  Appender sources(list, kLeafPoints * leaves.size());
  for (const std::int32_t index : leaves) {
    const std::int32_t begin = cells_[index].begin, count = cells_[index].end - begin;
    for (int k = 0; k < kLeafPoints; ++k) sources.append_if(k < count, points_[begin + k]);
  }
}

}  // namespace mf::tsne
