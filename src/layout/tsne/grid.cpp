// Each map works a row at a time: down the columns into a padded line, then along that line.
// Coarse node J lies on fine node 2J - 2.
#include "layout/tsne/grid.hpp"

#include <algorithm>

#include "base/simd.hpp"

namespace mf::tsne {
namespace {

constexpr Index kWidth = kLanes<float>;
constexpr Index kLineMargin = round_up(kRadius, kWidth);

float merge(float a, float b, float c, float d, float e) {
  return 0.125f * (a + e) + 0.5f * (b + d) + 0.75f * c;
}

float on_node(float before, float at, float after) {
  return 0.125f * (before + after) + 0.75f * at;
}

float between_nodes(float before, float after) { return 0.5f * (before + after); }

}  // namespace

void Grid::reset(Index width, Index height) {
  width_ = width;
  height_ = height;
  stride_ = round_up(width, kWidth);
  values_.assign(stride_ * (height + 2 * kRadius), 0);
}

void restrict_to(const Grid& fine, Grid& coarse) {
  coarse.reset(coarser_count(fine.width()), coarser_count(fine.height()));
  Buffer<float> storage(fine.stride() + 2 * kLineMargin, 0);
  float* __restrict line = storage.data() + kLineMargin;
  const Index step = fine.stride();
  for (Index y = 0; y < coarse.height(); ++y) {
    const float* in = fine.row(2 * y - 2);
    for (Index x = 0; x < step; ++x) {
      line[x] = merge(in[x - 2 * step], in[x - step], in[x], in[x + step], in[x + 2 * step]);
    }
    float* __restrict out = coarse.row(y);
    for (Index x = 0; x < coarse.width(); ++x) {
      const float* at = line + 2 * x - 2;
      out[x] = merge(at[-2], at[-1], at[0], at[1], at[2]);
    }
  }
}

void add_prolonged(const Grid& coarse, Grid& fine) {
  Buffer<float> storage(std::max(coarse.stride(), fine.stride() / 2 + 2), 0);
  float* __restrict line = storage.data();
  const Index step = coarse.stride();
  for (Index y = 0; y < fine.height(); ++y) {
    const float* in = coarse.row(y / 2 + 1);
    if (y % 2 == 0) {
      for (Index x = 0; x < step; ++x) line[x] = on_node(in[x - step], in[x], in[x + step]);
    } else {
      for (Index x = 0; x < step; ++x) line[x] = between_nodes(in[x], in[x + step]);
    }
    float* __restrict out = fine.row(y);
    for (Index x = 0; x < fine.stride() / 2; ++x) {
      out[2 * x] += on_node(line[x], line[x + 1], line[x + 2]);
      out[2 * x + 1] += between_nodes(line[x + 1], line[x + 2]);
    }
  }
}

// The stencil's symmetry leaves a quarter of the products: rows at equal distances are added
// first, and each column of the stencil then fills one line, which is read to both sides.
void convolve(const Grid& masses, const Stencil& stencil, Grid& potential) {
  potential.reset(masses.width(), masses.height());
  const Index step = masses.stride(), line_step = step + 2 * kLineMargin;
  Buffer<float> storage((kRadius + 1) * line_step, 0);
  float* lines = storage.data() + kLineMargin;
  for (Index y = 0; y < masses.height(); ++y) {
    const float* in = masses.row(y);
    for (Index x = 0; x < step; x += kWidth) {
      std::array<Floats, kRadius + 1> folded;
      folded[0] = load(in + x);
      for (int dy = 1; dy <= kRadius; ++dy) {
        folded[dy] = load(in + x - dy * step) + load(in + x + dy * step);
      }
      for (int dx = 0; dx <= kRadius; ++dx) {
        Floats sum = folded[0] * stencil[dx][0];
        for (int dy = 1; dy <= kRadius; ++dy) {
          sum = xsimd::fma(folded[dy], Floats(stencil[dx][dy]), sum);
        }
        store(lines + dx * line_step + x, sum);
      }
    }
    float* out = potential.row(y);
    for (Index x = 0; x < step; x += kWidth) {
      Floats sum = load(lines + x);
      for (int dx = 1; dx <= kRadius; ++dx) {
        sum += load(lines + dx * line_step + x - dx) + load(lines + dx * line_step + x + dx);
      }
      store(out + x, sum);
    }
  }
}

}  // namespace mf::tsne
