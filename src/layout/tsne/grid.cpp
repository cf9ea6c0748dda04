// Each map works a row at a time: down the columns into a padded line, then along that line.
// Coarse node J lies on fine node 2J - 2.
#include "layout/tsne/grid.hpp"

#include <algorithm>

#include "base/parallel.hpp"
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

// Calls body(y, line) for each row of a grid, with a zeroed line for each chunk of rows.
template <class Body>
void for_each_row(const Grid& grid, Index line_length, Body body) {
  parallel_for(grid.height(), chunk_size_for(4 * grid.stride()), [&](Index begin, Index end) {
    Buffer<float> line(line_length, 0);
    for (Index y = begin; y < end; ++y) body(y, line.data());
  });
}

}  // namespace

void Grid::reset(Index width, Index height) {
  width_ = width;
  height_ = height;
  stride_ = round_up(width, kWidth);
  values_.resize(stride_ * (height + 2 * kRadius));
  parallel_for(std::ssize(values_), chunk_size_for(1), [&](Index begin, Index end) {
    std::fill(values_.begin() + begin, values_.begin() + end, 0.0f);
  });
}

void restrict_to(const Grid& fine, Grid& coarse) {
  coarse.reset(coarser_count(fine.width()), coarser_count(fine.height()));
  const Index step = fine.stride();
  for_each_row(coarse, step + 2 * kLineMargin, [&, step](Index y, float* storage) {
    float* __restrict line = storage + kLineMargin;
    const float* in = fine.row(2 * y - 2);
    for (Index x = 0; x < step; ++x) {
      line[x] = merge(in[x - 2 * step], in[x - step], in[x], in[x + step], in[x + 2 * step]);
    }
    float* __restrict out = coarse.row(y);
    for (Index x = 0; x < coarse.width(); ++x) {
      const float* at = line + 2 * x - 2;
      out[x] = merge(at[-2], at[-1], at[0], at[1], at[2]);
    }
  });
}

void add_prolonged(const Grid& coarse, Grid& fine) {
  const Index step = coarse.stride();
  for_each_row(fine, std::max(step, fine.stride() / 2 + 2),
               [&, step](Index y, float* __restrict line) {
                 const float* in = coarse.row(y / 2 + 1);
                 if (y % 2 == 0) {
                   for (Index x = 0; x < step; ++x)
                     line[x] = on_node(in[x - step], in[x], in[x + step]);
                 } else {
                   for (Index x = 0; x < step; ++x) line[x] = between_nodes(in[x], in[x + step]);
                 }
                 float* __restrict out = fine.row(y);
                 for (Index x = 0; x < fine.stride() / 2; ++x) {
                   out[2 * x] += on_node(line[x], line[x + 1], line[x + 2]);
                   out[2 * x + 1] += between_nodes(line[x + 1], line[x + 2]);
                 }
               });
}

// The stencil's symmetry leaves a quarter of the products: rows at equal distances are added
// first, and each column of the stencil then fills one line, which is read to both sides.
void convolve(const Grid& masses, const Stencil& stencil, Grid& potential) {
  potential.reset(masses.width(), masses.height());
  const Index step = masses.stride(), line_step = step + 2 * kLineMargin;
  for_each_row(masses, (kRadius + 1) * line_step, [&, step, line_step](Index y, float* storage) {
    float* lines = storage + kLineMargin;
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
  });
}

}  // namespace mf::tsne
