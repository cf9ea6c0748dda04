#include "layout/negative_sampling/systematic_sample.hpp"

#include <algorithm>
#include <numeric>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"

namespace mf {

bool systematic_sample(ConstSpan<float> weights, float phase, Span<std::int32_t> items) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::ranges::fill(items, 0);
  if (!(total > 0)) return false;
  const Index n_draws = std::ssize(items) - 1;
  const double marks_per_weight = static_cast<double>(n_draws) / total;

  // Each item notes itself at its first mark, and a running maximum fills the marks between.
  double before = 0;
  for (std::int32_t item = 0; item < std::ssize(weights); ++item) {
    items[std::min(static_cast<Index>(before * marks_per_weight + phase), n_draws)] = item;
    before += weights[item];
  }
  std::int32_t latest = 0;
  for (std::int32_t& item : items) item = latest = std::max(latest, item);
  return true;
}

void draw_neighbors(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                    std::uint64_t seed, Matrix<std::int32_t> drawn) {
  parallel_for(
      neighbors.rows, chunk_size_for(4 * neighbors.columns),
      [&] { return Buffer<std::int32_t>(drawn.columns + 1, 0); },
      [&](Index begin, Index end, Buffer<std::int32_t>& ranks) {
        for (Index i = begin; i < end; ++i) {
          systematic_sample(ConstSpan<float>(weights.row(i), weights.columns),
                            Random(seed, i).uniform(), ranks);
          for (Index e = 0; e < drawn.columns; ++e) drawn(i, e) = neighbors(i, ranks[e]);
        }
      });
}

}  // namespace mf
