// A point's edges are held one to a lane, as [axis][edge].
#include "layout/negative_sampling/density.hpp"

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "layout/negative_sampling/pair_forces.hpp"

namespace mf {
namespace {

constexpr Index kWidth = kLanes<float>;

// The edges of one point, padded to whole vectors.
class Edges {
 public:
  Edges(SparseRows<float> graph, ConstMatrix<float> layout) : graph_(graph), layout_(layout) {}

  void select(Index point) {
    first_ = graph_.begin(point);
    count_ = graph_.end(point) - first_;
    padded_ = round_up(count_, kWidth);
    gather(layout_, ends_);
    point_ = layout_.row(point);
  }

  // The rows of `table` at the far ends, as [column][edge].
  void gather(ConstMatrix<float> table, Buffer<float>& values) const {
    values.assign(table.columns * padded_, 0);
    for (Index column = 0; column < table.columns; ++column) {
      for (Index e = 0; e < count_; ++e) {
        values[column * padded_ + e] = table(graph_.columns[first_ + e], column);
      }
    }
  }

  // The weights, with zeros for the padding.
  void copy_weights(Buffer<float>& weights) const {
    weights.assign(padded_, 0);
    std::copy_n(graph_.values.begin() + first_, count_, weights.begin());
  }

  Index padded() const { return padded_; }

  Floats offset(Index e, Index axis) const {
    return point_[axis] - load(&ends_[axis * padded_ + e]);
  }

  Floats squares(Index e) const {
    Floats squares(kLeastSquare);
    for (Index axis = 0; axis < layout_.columns; ++axis) {
      squares = xsimd::fma(offset(e, axis), offset(e, axis), squares);
    }
    return squares;
  }

  Buffer<float> weights, factors, slopes;

 private:
  SparseRows<float> graph_;
  ConstMatrix<float> layout_;
  const float* point_ = nullptr;
  Index first_ = 0, count_ = 0, padded_ = 0;
  Buffer<float> ends_;
};

template <class Body>
void for_each_point(SparseRows<float> graph, ConstMatrix<float> layout, Body body) {
  const Index degree = divide_up(std::ssize(graph.columns), layout.rows);
  parallel_for(
      layout.rows, chunk_size_for(4 * degree * layout.columns),
      [&] { return Edges(graph, layout); },
      [&](Index begin, Index end, Edges& edges) {
        for (Index point = begin; point < end; ++point) {
          edges.select(point);
          edges.copy_weights(edges.weights);
          body(point, edges);
        }
      });
}

}  // namespace

void radius_sums(SparseRows<float> graph, ConstMatrix<float> layout, ForceLaw law,
                 Matrix<float> sums) {
  const LogSimilarityForce force(law);
  for_each_point(graph, layout, [&](Index point, Edges& edges) {
    Floats total(0), weighted(0);
    for (Index e = 0; e < edges.padded(); e += kWidth) {
      const Floats squares = edges.squares(e);
      const Floats q =
          xsimd::select(load(&edges.weights[e]) > 0, force.similarity(squares), Floats(0));
      total += q;
      weighted = xsimd::fma(q, squares, weighted);
    }
    sums(point, 0) = xsimd::reduce_add(total);
    sums(point, 1) = xsimd::reduce_add(weighted);
  });
}

void radius_gradient(SparseRows<float> graph, ConstMatrix<float> layout, ForceLaw law,
                     ConstMatrix<float> factors, Matrix<float> gradient) {
  const LogSimilarityForce force(law);
  for_each_point(graph, layout, [&](Index point, Edges& edges) {
    const Index padded = edges.padded();
    edges.gather(factors, edges.factors);
    edges.slopes.resize(padded);
    for (Index e = 0; e < padded; e += kWidth) {
      const Floats squares = edges.squares(e);
      const Floats of_total = factors(point, 0) + load(&edges.factors[e]);
      const Floats of_weighted = factors(point, 1) + load(&edges.factors[padded + e]);
      // Twice the derivative by s. That of q is -q times the attraction.
      const Floats slope =
          force.similarity(squares) *
          (2 * of_weighted - force(squares) * xsimd::fma(of_weighted, squares, of_total));
      const Floats limit = law.gradient_clip * load(&edges.weights[e]) * rough_rsqrt(squares);
      store(&edges.slopes[e], xsimd::clip(slope, -limit, limit));
    }
    for (Index axis = 0; axis < layout.columns; ++axis) {
      Floats sum(0);
      for (Index e = 0; e < padded; e += kWidth) {
        sum = xsimd::fma(load(&edges.slopes[e]), edges.offset(e, axis), sum);
      }
      gradient(point, axis) = xsimd::reduce_add(sum);
    }
  });
}

}  // namespace mf
