// A k-d tree with a tight box around each node. A leaf holds its rows transposed, in double
// precision, so that one pass over the columns gives a query's reduced distances to all of them.
#pragma once

#include "base/buffer.hpp"
#include "neighbors/search.hpp"

namespace mf {

class KdTree {
 public:
  static constexpr Index kLeafSize = 32;

  struct Node {
    std::int32_t begin, end;  // positions in order()
    std::int32_t children;    // the first of two, or 0 in a leaf
    std::int32_t leaf;        // its number, from left to right
    std::int32_t least_id;
    std::int32_t column;
    double split;
  };

  // Holds the rows times `scale`.
  KdTree(const Table& rows, double scale);

  Index columns() const { return columns_; }
  const Node& node(Index i) const { return nodes_[i]; }
  const std::vector<std::int32_t>& leaves() const { return leaves_; }
  const std::int32_t* ids(const Node& node) const { return &order_[node.begin]; }
  const double* values(const Node& leaf) const { return &values_[leaf.leaf * leaf_length()]; }
  const double* lows(Index node) const { return &boxes_[2 * node * columns_]; }
  const double* highs(Index node) const { return lows(node) + columns_; }

  // The leaf on whose side of every split a scaled point lies.
  std::int32_t leaf_of(const double* point) const;

 private:
  template <class T>
  void split_all(ConstMatrix<T> rows, double scale);
  void list_leaves(std::int32_t node);
  void fill_leaf(const Table& rows, double scale, Index node);
  void join_boxes(Index node);
  Index leaf_length() const { return columns_ * kLeafSize; }

  Index columns_;
  Buffer<Node> nodes_;
  Buffer<std::int32_t> order_;
  std::vector<std::int32_t> leaves_;
  Buffer<double> values_, boxes_;
};

// Writes row i of a dense table times `scale`, with its values `stride` apart.
inline void read_row(const Table& table, Index i, double scale, double* target, Index stride = 1) {
  table.with_row(i, [&](const auto* row) {
    for (Index j = 0; j < table.columns; ++j) target[j * stride] = row[j] * scale;
  });
}

}  // namespace mf
