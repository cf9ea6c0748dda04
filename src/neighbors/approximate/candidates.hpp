// Where the graph's first edges come from. Local joins can only improve on what these find.
#pragma once

#include "neighbors/approximate/pools.hpp"

namespace mf {

class Candidates {
 public:
  virtual ~Candidates() = default;

  // The codes, in an order that keeps neighbours close in memory. Pools follow that order.
  virtual const Codes& codes() const = 0;
  // The row at each place.
  virtual Ids order() const = 0;
  // Frees what only `codes` and `extend` need. Neither may be called afterwards.
  virtual void finish() {}
  // After that, the places that a row's near duplicates may have.
  virtual std::vector<std::int32_t> nearby(Index /*place*/) const { return {}; }

  // The work done so far, in probes of a list for each row, or the same cost in other work.
  virtual double effort() const = 0;
  // Going beyond this effort has a fixed cost of its own.
  virtual double planned_effort() const { return effort(); }
  // Raises the effort towards `wanted`, by a bounded factor, and offers what that finds. Returns
  // false if there is nothing more to try.
  virtual bool extend(Pools& pools, double wanted) = 0;
};

// Each row probes the nearest lists of an inverted file. Probes up to `n_kept` are found at once.
std::unique_ptr<Candidates> make_list_join(std::unique_ptr<Codes> codes, Index n_neighbors,
                                           Index n_kept);

// Each sparse row reads the heaviest postings of its columns. The codes must be SparseCodes.
std::unique_ptr<Candidates> make_postings_join(std::unique_ptr<Codes> codes);

}  // namespace mf
