// Points are sorted by Morton code, and a cell is halved where its codes first differ. A crowded
// cell whose codes are all equal is coded again within its own box, so a remote point cannot
// coarsen the codes of the others.
#include "layout/tsne/barnes_hut.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

namespace mf::tsne {
namespace {

constexpr std::int32_t kLeafPoints = 6;
// Larger groups walk the tree less often, and have to open more of it.
constexpr std::int32_t kGroupPoints = 64;
constexpr int kDigitBits = 8, kKeyBits = 3 * kDigitBits;
// The kernel is flat at short range: at a power of 1, no cell looks nearer than half a unit.
constexpr float kLeastSquaredDistance = 0.25f;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr Box kEmptyBox{{kInfinity, kInfinity, kInfinity}, {-kInfinity, -kInfinity, -kInfinity}};

void enclose(Box& box, const Box& other) {
  for (int axis = 0; axis < 3; ++axis) {
    box.low[axis] = std::min(box.low[axis], other.low[axis]);
    box.high[axis] = std::max(box.high[axis], other.high[axis]);
  }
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

void Tree::build(ConstMatrix<float> layout) {
  const auto n = static_cast<std::int32_t>(layout.rows);
  entries_.resize(n);
  spare_.resize(n);
  points_.resize(n + kLeafPoints, Source{});  // The last leaf is read past its end.
  for (std::int32_t point = 0; point < n; ++point) entries_[point] = {0, point};
  cells_.clear();
  groups_.clear();
  add_cell(layout, 0, n, false);
}

void Tree::sort_along_curve(ConstMatrix<float> layout, Index begin, Index end) {
  Span<Entry> from(&entries_[begin], end - begin), to(&spare_[begin], end - begin);
  Box box = kEmptyBox;
  for (const Entry& entry : from) {
    const Position position = position_of(layout, entry.point);
    enclose(box, {position, position});
  }
  if (!(width(box) > std::numeric_limits<float>::min())) return;

  const float last_step = static_cast<float>((1 << kKeyBits / layout.columns) - 1);
  const float per_width = 1 / width(box);
  std::array<std::array<std::int32_t, 1 << kDigitBits>, kKeyBits / kDigitBits> counts{};
  const auto digit = [](std::uint32_t key, int pass) {
    return (key >> pass * kDigitBits) % (1 << kDigitBits);
  };
  for (Entry& entry : from) {
    entry.key = 0;
    for (Index axis = 0; axis < layout.columns; ++axis) {
      const float share = std::min(1.0f, (layout(entry.point, axis) - box.low[axis]) * per_width);
      entry.key |= spread_bits(static_cast<std::int32_t>(share * last_step), layout.columns)
                   << axis;
    }
    for (int pass = 0; pass < std::ssize(counts); ++pass) ++counts[pass][digit(entry.key, pass)];
  }
  for (int pass = 0; pass < std::ssize(counts); ++pass) {
    for (std::int32_t total = 0; std::int32_t& count : counts[pass]) {
      total += std::exchange(count, total);
    }
    for (const Entry& entry : from) to[counts[pass][digit(entry.key, pass)]++] = entry;
    std::swap(from, to);
  }
  std::ranges::copy(from, to.begin());  // An odd number of passes ends in the spare buffer.
}

// Points that coincide are simply halved.
std::int32_t Tree::split(std::int32_t begin, std::int32_t end) const {
  const std::uint32_t bit = std::bit_floor(entries_[begin].key ^ entries_[end - 1].key);
  if (bit == 0) return begin + (end - begin) / 2;
  for (std::int32_t count = end - begin; count > 1; count -= count / 2) {
    begin += entries_[begin + count / 2].key & bit ? 0 : count / 2;
  }
  return begin + 1;
}

Box Tree::add_cell(ConstMatrix<float> layout, std::int32_t begin, std::int32_t end,
                   bool is_grouped) {
  const std::int32_t count = end - begin;
  const bool starts_group = !is_grouped && count <= kGroupPoints;
  const std::size_t index = cells_.size();
  cells_.emplace_back();
  std::int32_t second_child = 0;
  Box box = kEmptyBox;
  Source centre{{}, static_cast<float>(count)};
  const auto absorb = [&, per_mass = 1 / centre.mass](const Source& part) {
    for (int axis = 0; axis < 3; ++axis) {
      centre.position[axis] += part.position[axis] * (part.mass * per_mass);
    }
  };

  if (count <= kLeafPoints) {
    for (std::int32_t place = begin; place < end; ++place) {
      const Position position = position_of(layout, point_at(place));
      absorb(points_[place] = {position, 1});
      enclose(box, {position, position});
    }
  } else {
    if (count > kGroupPoints && entries_[begin].key == entries_[end - 1].key) {
      sort_along_curve(layout, begin, end);
    }
    const std::int32_t middle = split(begin, end);
    for (const auto& [from, to] : {std::pair{begin, middle}, std::pair{middle, end}}) {
      const std::int32_t child = second_child = static_cast<std::int32_t>(cells_.size());
      enclose(box, add_cell(layout, from, to, is_grouped || starts_group));
      absorb(cells_[child].centre);
    }
  }
  cells_[index] = {centre, width(box) * width(box), begin, end, second_child};
  if (starts_group) groups_.push_back({box, begin, end});
  return box;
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
