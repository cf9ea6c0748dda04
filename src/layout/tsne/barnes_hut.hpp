// A Barnes-Hut tree over a layout in one, two or three dimensions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "base/array.hpp"
#include "base/buffer.hpp"

namespace mf::tsne {

// Axes that the layout lacks are zero.
using Position = std::array<float, 3>;

// Empty at first.
struct Box {
  Position low{HUGE_VALF, HUGE_VALF, HUGE_VALF}, high{-HUGE_VALF, -HUGE_VALF, -HUGE_VALF};

  // The box around both.
  friend Box operator+(Box box, const Box& other) {
    for (int axis = 0; axis < 3; ++axis) {
      box.low[axis] = std::min(box.low[axis], other.low[axis]);
      box.high[axis] = std::max(box.high[axis], other.high[axis]);
    }
    return box;
  }
};

// A point, or a distant cell's centre of mass.
struct Source {
  Position position;
  float mass;
};

class Tree {
 public:
  static constexpr Index kMostDimensions = 3;

  // A run of points, in the tree's order, that lie close together and share one walk.
  struct Group {
    Box box;
    std::int32_t begin, end;
  };

  // Workspace for one thread's walks.
  struct Walk {
    Buffer<Source> sources;
    Buffer<std::int32_t> level, next_level, leaves;
  };

  // The power of Student's kernel says within what distance it is flat.
  explicit Tree(float power);

  void build(ConstMatrix<float> layout);

  // Lists what acts on a group: its own points, then the others, alone or merged into cells that
  // look narrower than `angle` from anywhere in the group's box.
  ConstSpan<Source> list_sources(const Group& group, float angle, Walk& walk) const;

  const std::vector<Group>& groups() const { return groups_; }
  std::int32_t point_at(Index place) const { return entries_[place].point; }

 private:
  struct Entry {
    std::uint32_t key;
    std::int32_t point;
  };

  // A cell's first child comes right after it. A leaf has 0 for its second.
  struct Cell {
    Source centre;
    float squared_width;
    std::int32_t begin, end, second_child;
  };

  struct Subtree {
    std::int32_t root, begin, end, n_cells = 0;
    Index children = 0;  // the first of two subtrees, or 0 in one that is a task
    Box box{};
    std::vector<Group> groups{};
  };

  void sort_along_curve(ConstMatrix<float> layout, Index begin, Index end);
  std::int32_t split(ConstMatrix<float> layout, std::int32_t begin, std::int32_t end);
  Box add_cell(ConstMatrix<float> layout, Subtree& subtree, std::int32_t begin, std::int32_t end,
               bool is_grouped);
  void join_children(std::int32_t index, std::int32_t second_child, const Box& box);
  void append_points(ConstSpan<std::int32_t> leaves, Buffer<Source>& list) const;

  float least_squared_distance_;
  Buffer<Entry> entries_, spare_;
  Buffer<Source> points_;
  Buffer<Cell> cells_;
  std::vector<Group> groups_;
};

}  // namespace mf::tsne
