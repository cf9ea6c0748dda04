// Codes: rows in a compact form from which reduced distances are estimated, a tile at a time.
//
// The approximate index sees rows only through this interface, so it is written once for every kind
// of row and metric. An estimate has the same bits in any tile, and for its two rows in either
// order.
#pragma once

#include <functional>
#include <numeric>

#include "neighbors/grouping.hpp"
#include "neighbors/reducer.hpp"

namespace mf {

using Ids = ConstSpan<std::int32_t>;

inline std::vector<std::int32_t> id_range(Index begin, Index end) {
  std::vector<std::int32_t> ids(end - begin);
  std::iota(ids.begin(), ids.end(), static_cast<std::int32_t>(begin));
  return ids;
}

class Codes;

// Some rows, laid out so that queries are compared with all of them at once.
class Block {
 public:
  virtual ~Block() = default;
  virtual void load(const Codes& codes, Ids ids) = 0;
  // Estimates the reduced distance from each query to the first `count` rows. The queries are codes
  // of the same kind. `estimates` needs room for whole vectors, and the rest of those is garbage.
  virtual void compare(const Codes& queries, Ids ids, Index count,
                       Matrix<float> estimates) const = 0;
};

class Codes {
 public:
  virtual ~Codes() = default;

  virtual Index size() const = 0;
  // Whether an estimate takes some tens of processor cycles, and so far more than offering it.
  virtual bool is_costly() const { return false; }
  // Estimates from row i that are below this are mostly rounding.
  virtual float resolution(Index /*i*/) const { return 0; }
  virtual void prefetch(Index /*i*/) const {}

  virtual std::unique_ptr<Block> make_block() const = 0;
  virtual Index max_block_rows() const { return 256; }

  virtual std::unique_ptr<Codes> take(Ids ids) const = 0;
  // The same for a permutation of all the rows. It may take the memory of these codes.
  virtual std::unique_ptr<Codes> permuted(Ids order) && { return take(order); }
  // A centroid for each group, none of which is empty. Any member is a valid one. Codes that
  // can do so add a share of the group's variance to all estimates from its centroid.
  virtual std::unique_ptr<Codes> centroids(const Grouping& groups, float /*variance_share*/) const {
    std::vector<std::int32_t> leaders(groups.n_groups());
    for (Index group = 0; group < groups.n_groups(); ++group) leaders[group] = groups[group][0];
    return take(leaders);
  }
};

// Gives the codes of some rows.
using CodesOf = std::function<std::unique_ptr<Codes>(Ids)>;

inline CodesOf taking_from(const Codes& codes) {
  return [&codes](Ids ids) { return codes.take(ids); };
}

// Scalar quantisation to 8 bits, for the quadratic metrics.
std::unique_ptr<Codes> make_int8_codes(const MeasuredRows& rows, const Metric& metric,
                                       const Reducer& reducer);
// Single precision, for dense rows under any metric. The reducer must not project.
std::unique_ptr<Codes> make_float_codes(const MeasuredRows& rows, const Metric& metric,
                                        const Reducer& reducer);
// Packed bits, for the boolean metrics.
std::unique_ptr<Codes> make_bit_codes(const MeasuredRows& rows, const Metric& metric);
// Single precision, for sparse rows under any metric but Chebyshev's.
std::unique_ptr<Codes> make_sparse_codes(const MeasuredRows& rows, const Metric& metric);
// The rows themselves, which must outlive the codes, measured exactly and one pair at a time.
std::unique_ptr<Codes> make_exact_codes(const MeasuredRows& rows, const Metric& metric, Ids ids);

}  // namespace mf
