#include "layout/mds/listed_pairs.hpp"

#include <cmath>

#include "base/buffer.hpp"
#include "base/parallel.hpp"

namespace mf {

void listed_distances(ConstMatrix<std::int32_t> pairs, ConstMatrix<double> layout,
                      Span<double> distances) {
  parallel_for(pairs.rows, chunk_size_for(4 * layout.columns), [&](Index begin, Index end) {
    for (Index p = begin; p < end; ++p) {
      const double *first = layout.row(pairs(p, 0)), *second = layout.row(pairs(p, 1));
      double squared = 0;
      for (Index c = 0; c < layout.columns; ++c) {
        squared += (first[c] - second[c]) * (first[c] - second[c]);
      }
      distances[p] = squared;
    }
    for (Index p = begin; p < end; ++p) distances[p] = std::sqrt(distances[p]);
  });
}

void listed_forces(ConstMatrix<std::int32_t> pairs, ConstSpan<double> strengths,
                   ConstMatrix<double> layout, Matrix<double> forces) {
  // Any pair may touch any point, so each share of the list has a table to itself.
  constexpr Index kMostShares = 32, kLeastShare = 1 << 14;
  const Index share = std::max(divide_up(pairs.rows, kMostShares), kLeastShare);
  std::vector<Buffer<double>> tables(divide_up(pairs.rows, share));
  parallel_for(pairs.rows, share, [&](Index begin, Index end) {
    tables[begin / share].assign(forces.size(), 0.0);
    const Matrix<double> table(tables[begin / share].data(), forces.rows, forces.columns);
    for (Index c = 0; c < layout.columns; ++c) {
      for (Index p = begin; p < end; ++p) {
        const double term = strengths[p] * (layout(pairs(p, 0), c) - layout(pairs(p, 1), c));
        table(c, pairs(p, 0)) += term;
        table(c, pairs(p, 1)) -= term;
      }
    }
  });
  std::fill_n(forces.data, forces.size(), 0.0);
  for (const Buffer<double>& table : tables) {
    for (Index k = 0; k < forces.size(); ++k) forces.data[k] += table[k];
  }
}

}  // namespace mf
