// Neighbour search. Every method here ranks rows by a key that it computes in double precision from
// the caller's own values; whatever is coarser only rules rows out.
#pragma once

#include <memory>

#include "base/array.hpp"
#include "neighbors/matches.hpp"

namespace mf {

// Rows in either precision, so that a search is compiled once and takes queries of both. Sparse
// rows have offsets, and their columns in ascending order.
struct Table {
  const void* values = nullptr;
  bool is_single = false;
  Index rows = 0;
  Index columns = 0;
  const std::int64_t* offsets = nullptr;
  const std::int32_t* entry_columns = nullptr;

  Index begin(Index i) const { return offsets ? offsets[i] : i * columns; }
  Index length(Index i) const { return begin(i + 1) - begin(i); }

  Index mean_length() const { return rows > 0 ? begin(rows) / rows : 0; }
  double value(Index entry) const {
    return is_single ? static_cast<const float*>(values)[entry]
                     : static_cast<const double*>(values)[entry];
  }

  // Calls body with a typed pointer to the values of row i.
  template <class Body>
  auto with_row(Index i, Body body) const {
    return is_single ? body(static_cast<const float*>(values) + begin(i))
                     : body(static_cast<const double*>(values) + begin(i));
  }

  // Calls body with a typed view of dense rows.
  template <class Body>
  void with_matrix(Body body) const {
    with_row(0, [&]<class T>(const T* first) { body(ConstMatrix<T>(first, rows, columns)); });
  }
};

// Correlation is for sparse rows: dense ones come centred, under the cosine.
enum class Norm {
  euclidean,
  cosine,
  manhattan,
  chebyshev,
  minkowski,
  hamming,
  jaccard,
  correlation,
  given
};

// A key grows with the distance and is cheaper: it lacks the root, for one.
struct Metric {
  Norm norm = Norm::given;
  double power = 1;  // of Minkowski's norm
  // A power of two that brings differences near 1, so that their powers stay in range.
  double scale = 1;
  Index columns = 0;

  double key_of(double distance) const;
  double distance_of(double key) const;
};

// The short cuts of an approximate search. The defaults take none.
struct Effort {
  // The share of its search radius within which a query looks.
  double reach = 1;
  // If not 0, estimates choose this many rows, and only those are measured.
  Index n_candidates = 0;
};

// What to find for each query, and where to put it, ordered by distance and then by index.
struct Request {
  bool skip_self = false;  // query i is row i
  Effort effort;

  // Either this many neighbours,
  Index n_neighbors = 0;
  std::int32_t* indices = nullptr;
  void* distances = nullptr;
  bool is_single = false;

  // or all within a radius.
  double radius = 0;
  Matches* matches = nullptr;
  bool is_ordered = true;  // if not, they come in any order
};

// An index of rows, which must outlive it. Any number of threads may search at once.
class Searcher {
 public:
  virtual ~Searcher() = default;
  virtual void search(const Table& queries, const Request& request) const = 0;
  // The effort at which a sample of the rows finds this share of its true neighbours.
  virtual Effort effort_for(Index /*n_neighbors*/, double /*recall*/) const { return {}; }
};

// For dense rows under Minkowski's norms and Hamming's.
std::unique_ptr<Searcher> make_tree_searcher(const Table& rows, const Metric& metric);

// For dense rows under the Euclidean and cosine metrics. `centre` is a point amid the rows (their
// directions, for the cosine). If there are `axes`, which are orthonormal rows, the filter sees
// only the coordinates along them. Coarse cells suit only an approximate search for all the rows.
std::unique_ptr<Searcher> make_cell_searcher(const Table& rows, const Metric& metric,
                                             ConstSpan<double> centre, ConstMatrix<float> axes,
                                             bool is_coarse);

// For the same metrics, and few queries.
std::unique_ptr<Searcher> make_scan_searcher(const Table& rows, const Metric& metric);

// For sparse rows.
std::unique_ptr<Searcher> make_sparse_searcher(const Table& rows, const Metric& metric);

// For queries that are themselves distances to the rows, dense or sparse. With `skip_self`, the
// first query is row `first_row`.
void select_given(const Table& distances, Index first_row, const Request& request);

// The distance from each of `left` to each of `right`, which are both dense or both sparse.
template <class T>
void pairwise_distances(const Table& left, const Table& right, const Metric& metric,
                        Matrix<T> distances);

}  // namespace mf
