// One thread's search of the cells for a batch of queries.
//
// Two lower bounds stand before each exact key: a plane rules out a whole cell, and a 16-bit code
// of a sketch rules out a row. A query first searches the cells around its home, which gives it a
// radius. It then enters each other cell whose plane lies within `reach` times that radius. A reach
// of 1 is exact. A smaller one misses only neighbours that lie almost straight behind a plane, and
// in many dimensions few do. Of coarse cells it also scans only the fringes.
//
// An approximate search may also rank rows by their bounds alone, and measure only the best. A
// query whose neighbours are too close for its codes to rank is then searched again, by exact keys.
//
// A cell is loaded once for all the queries that need it. What a query finds depends only on its
// own bounds and radius, never on its batch.
#pragma once

#include "base/top_k.hpp"
#include "neighbors/fringe.hpp"

namespace mf {

struct CellIndex {
  CellIndex(const Table& table, const Metric& metric, ConstSpan<double> centre,
            ConstMatrix<float> axes, bool is_coarse)
      : is_coarse(is_coarse),
        metric(metric),
        rows(table, metric),
        sketcher(metric, centre, axes),
        sketches(sketcher.sketch(rows)),
        cells(sketches, is_coarse),
        codes(sketches, cells) {}

  const bool is_coarse;
  const Metric metric;
  const MeasuredRows rows;
  const Sketcher sketcher;
  const Sketches sketches;
  const Cells cells;
  const Codes codes;
};

struct Queries {
  const MeasuredRows& rows;
  const Sketches& sketches;
  const std::vector<std::int32_t>& homes;
};

class Batch {
 public:
  Batch(const CellIndex& index, const Queries& queries);

  // The members are numbers of queries, sorted by home. Below, q is a place among them.
  void search(ConstSpan<std::int32_t> members, const Request& request);

  Shortlist& list(Index q) { return lists_[q]; }

  // After an exact search, the least reach at which a query finds each row of its list.
  void find_needed_reaches(Index q, float* reaches);

 private:
  // A query's wish to enter a cell, with its bound and its squared distance to the centre.
  struct Visit {
    std::int32_t q;
    float bound, square;
    std::int32_t end = 0;  // of the slots that it scans in a fringe
  };

  Index size() const { return std::ssize(members_); }
  Index home(Index q) const { return queries_.homes[members_[q]]; }
  const float* sketch(Index q) const { return sketches_.data() + q * queries_.sketches.width; }
  ConstSpan<std::int32_t> home_cells(Index q) const;

  void walk(const Request& request);
  void search_again(const std::vector<Index>& places, Request request);
  bool is_resolved(Index q) const;
  void measure_candidates(Index q, const Request& request);
  void search_around_home(Index begin, Index end);
  void plan_visits(float reach);
  void find_bounds(Index q, const float* squares);
  void enter(Index cell);
  void enter_fringes(Index cell, float reach);
  void enter_fringe(ConstSpan<Visit> visits, Index cell, float reach);
  Matrix<float> score(ConstSpan<Visit> tile, Index cell, const CodedRows& rows, Index begin,
                      Index end);
  void prefetch_query(Index q) const;
  void scan_fringe(ConstSpan<Visit> tile, Index cell, Index begin);
  void sift(const Visit& visit, Span<float> scores, const std::int32_t* ids);
  void choose(const Visit& visit, Span<float> scores, const std::int32_t* ids, float limit);
  void settle();
  void update_radius(Index q);

  const CellIndex& index_;
  const Queries& queries_;
  ConstSpan<std::int32_t> members_;
  Index n_neighbors_ = 0;
  bool is_estimating_ = false;
  std::vector<Shortlist> lists_;
  Buffer<float> sketches_, radii_, home_radii_, squares_, bounds_, scores_;
  Buffer<std::int32_t> codes_;

  std::vector<std::vector<Visit>> plans_;  // for each cell
  std::vector<Visit> visits_, deepest_first_;
  Buffer<std::int32_t> last_layers_;
  Fringe fringe_;

  // Rows that await their exact keys, which go faster in a long run. Each query has one stretch.
  struct Stretch {
    Index q, end;
  };
  std::vector<Stretch> stretches_;
  Buffer<Pair> pairs_;
  Buffer<double> keys_;
  Index n_pairs_ = 0;
};

}  // namespace mf
