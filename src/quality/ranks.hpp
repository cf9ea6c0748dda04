// Ranks within rows of distances. A block holds the distances from each of `points` to all
// points. A point's nearest other has rank 1.
#pragma once

#include "base/array.hpp"

namespace mf {

// For each of a row's `targets`, how many other points are nearer, and how many tie with it.
void rank_targets(ConstMatrix<double> block, ConstSpan<std::int32_t> points,
                  ConstMatrix<std::int32_t> targets, Matrix<std::int32_t> n_nearer,
                  Matrix<std::int32_t> n_tied);

// Compares the ranks in two spaces by the worse of each pair's two. Adds how often each such rank
// occurs to `counts`, and gives each row the sum of `weights` at them. Ties are broken at random,
// by a hash of the two points' keys; `tie_keys` has a row of keys for each space.
void count_worse_ranks(ConstMatrix<double> before, ConstMatrix<double> after,
                       ConstSpan<std::int32_t> points, ConstMatrix<std::int32_t> tie_keys,
                       ConstSpan<double> weights, Span<std::int64_t> counts, Span<double> sums);

// Spearman's correlation of each row in the two spaces. Here ties share their mean rank.
void correlate_ranks(ConstMatrix<double> before, ConstMatrix<double> after,
                     ConstSpan<std::int32_t> points, Span<double> correlations);

}  // namespace mf
