// The base of the codes that give each row a fixed number of 32-bit words.
//
// A row holds `depth` words that the tile folds over, and then a few scalars, such as its norm. A
// block is the rows transposed into panels, scalars included. Words are typed as float whatever
// they hold.
#pragma once

#include "base/parallel.hpp"
#include "neighbors/approximate/codes.hpp"

namespace mf {

class DenseCodes : public Codes {
 public:
  Index size() const final { return size_; }
  void prefetch(Index i) const final { mf::prefetch(row(i), stride_); }
  std::unique_ptr<Block> make_block() const final;
  std::unique_ptr<Codes> take(Ids ids) const final;
  std::unique_ptr<Codes> permuted(Ids order) && final;
  std::unique_ptr<Codes> centroids(const Grouping& groups, float variance_share) const final;

 protected:
  // One call of Block::compare.
  struct Comparison {
    const Panels<float>& panels;
    const DenseCodes& queries;
    Ids ids;
    Index count;
    Matrix<float> estimates;

    // Stores finish(sums, scalars of the query, scalars of the rows, place of the estimates), where
    // the rows' scalar s is the vector at s * kPanelWidth<float>.
    template <class Step, class Finish>
    void fold(Step step, Finish finish) const {
      const Index depth = queries.depth_;
      const auto query_of = [this](Index i) { return queries.row(ids[i]); };
      sweep_columns(panels, depth, 0, count, query_of, std::ssize(ids), step,
                    [&, finish](Index i, Index first, Floats sums) {
                      float* place = &estimates(i, first);
                      store(place,
                            finish(sums, query_of(i) + depth, panels.at(first, depth), place));
                    });
    }
  };

  DenseCodes(Index size, Index depth, Index n_scalars);

  Index depth() const { return depth_; }
  const float* row(Index i) const { return words_.data() + i * stride_; }
  float* row(Index i) { return words_.data() + i * stride_; }

  // Calls encode(i, reduced vector) for each row.
  template <class Encode>
  static void for_each_reduced(const MeasuredRows& rows, const Reducer& reducer, Encode encode) {
    constexpr Index kRows = 64;
    const auto make_scratch = [&] { return Buffer<float>(kRows * (reducer.width() + 1)); };
    parallel_for(rows.table.rows, kRows, make_scratch,
                 [&](Index begin, Index end, Buffer<float>& scratch) {
                   const Matrix<float> vectors(scratch.data(), end - begin, reducer.width());
                   reducer.reduce(rows, begin, vectors, vectors.row(vectors.rows));
                   for (Index i = begin; i < end; ++i) encode(i, vectors.row(i - begin));
                 });
  }

  // What a row adds to each of its estimates. A row of zeros lies 1 from every direction, and
  // counts as lying at right angles to it.
  static float offset_of(const MeasuredRows& rows, const Metric& metric, Index i) {
    return metric.is_angular() && rows.norms[i] == 0 ? 1.0f : 0.0f;
  }

 private:
  friend class DenseBlock;

  // Codes of the same kind, whose rows are not set.
  virtual std::unique_ptr<DenseCodes> blank(Index size) const = 0;
  virtual void write_centroid(Ids members, float variance_share, float* target) const = 0;
  // Readies one vector of freshly transposed rows for `compare`, from its first column.
  virtual void prepare(float* /*column*/) const {}
  virtual void compare(const Comparison& comparison) const = 0;

  Index size_, depth_, stride_;
  Buffer<float> words_;
};

}  // namespace mf
