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

void sample_edges(ConstMatrix<std::int32_t> neighbors, ConstMatrix<float> weights,
                  std::uint64_t seed, Matrix<std::int32_t> kept, Matrix<float> kept_weights) {
  const Index count = kept.columns;
  parallel_for(
      neighbors.rows, chunk_size_for(4 * neighbors.columns),
      [&] { return Buffer<std::int32_t>(count + 1, 0); },
      [&](Index begin, Index end, Buffer<std::int32_t>& ranks) {
        for (Index i = begin; i < end; ++i) {
          const ConstSpan<float> row(weights.row(i), weights.columns);
          double rest = std::accumulate(row.begin(), row.end(), 0.0);
          Index n_heavy = 0;
          for (; n_heavy + 1 < count && row[n_heavy] * double(count - n_heavy) >= rest; ++n_heavy) {
            kept(i, n_heavy) = neighbors(i, n_heavy);
            rest -= kept_weights(i, n_heavy) = row[n_heavy];
          }
          const Span<std::int32_t> drawn(ranks.data(), count - n_heavy + 1);
          systematic_sample(row.subspan(n_heavy), Random(seed, i).uniform(), drawn);
          const auto share = static_cast<float>(std::max(rest, 0.0) / double(count - n_heavy));
          for (Index e = n_heavy; e < count; ++e) {
            kept(i, e) = neighbors(i, n_heavy + drawn[e - n_heavy]);
            kept_weights(i, e) = share;
          }
        }
      });
}

}  // namespace mf
