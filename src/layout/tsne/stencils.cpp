// Kernel splitting. The kernel is softened within a radius by putting its Taylor polynomial in the
// squared distance in its place. The kernel less its softened form is zero beyond that radius, so
// it makes a short stencil. The softened form is smooth enough for a grid of twice the spacing,
// where the same is done again (Hardy, Wolff, Xia, Schulten and Skeel's multilevel summation,
// 2016).
#include "layout/tsne/stencils.hpp"

#include <algorithm>
#include <cmath>

namespace mf::tsne {
namespace {

constexpr int kTaylorDegree = 3;
// The filter that turns samples into spline coefficients is below 1e-5 from here on.
constexpr int kFilterRadius = 12;

// The softened kernel less 1, which keeps its digits at tiny distances.
class SoftenedKernel {
 public:
  SoftenedKernel(double power, double radius) : power_(power), edge_(radius * radius) {
    terms_[0] = exact(edge_);
    double term = std::pow(1 + edge_, -power);
    for (int degree = 1; degree <= kTaylorDegree; ++degree) {
      terms_[degree] = term *= -(power + degree - 1) / (degree * (1 + edge_));
    }
  }

  double operator()(double squared) const {
    if (squared >= edge_) return exact(squared);
    double sum = 0;
    for (int degree = kTaylorDegree; degree >= 0; --degree) {
      sum = sum * (squared - edge_) + terms_[degree];
    }
    return sum;
  }

 private:
  double exact(double squared) const { return std::expm1(-power_ * std::log1p(squared)); }

  double power_, edge_;
  std::array<double, kTaylorDegree + 1> terms_;
};

// weights[a][i] takes the samples at i and -i to coefficient a. It undoes the blur of two cubic
// B-splines: the one that spreads a source, and the one that reads a target.
using Sharpening = std::array<std::array<double, kRadius + kFilterRadius + 1>, kRadius + 1>;

Sharpening make_sharpening() {
  const double pole = std::sqrt(3.0) - 2;
  const auto filter = [&](int lag) {
    return 3 * std::pow(pole, lag) * (lag + (1 + pole * pole) / (1 - pole * pole));
  };
  Sharpening weights;
  for (int a = 0; a <= kRadius; ++a) {
    for (int i = 0; i < std::ssize(weights[a]); ++i) {
      weights[a][i] = filter(std::abs(a - i)) + (i > 0 ? filter(a + i) : 0);
    }
  }
  return weights;
}

// The stencil that interpolates term(squared distance), which is zero beyond `reach` nodes.
template <class Term>
Stencil interpolate(Term term, double spacing, int reach) {
  static const Sharpening weights = make_sharpening();
  std::array<std::array<double, kRadius + 1>, kRadius + 1> sums{};
  for (int i = 0; i <= reach; ++i) {
    std::array<double, kRadius + 1> row{};
    for (int j = 0; j <= reach; ++j) {
      const double sample = term((i * i + j * j) * spacing * spacing);
      for (int b = 0; b <= kRadius; ++b) row[b] += weights[b][j] * sample;
    }
    for (int a = 0; a <= kRadius; ++a) {
      for (int b = 0; b <= kRadius; ++b) sums[a][b] += weights[a][i] * row[b];
    }
  }
  Stencil stencil;
  for (int a = 0; a <= kRadius; ++a) std::ranges::copy(sums[a], stencil[a].begin());
  return stencil;
}

}  // namespace

KernelSplit split_kernel(double power, double spacing, int n_levels) {
  KernelSplit split;
  SoftenedKernel rest(power, 0);
  for (int level = 0; level + 1 < n_levels; ++level, spacing *= 2) {
    const SoftenedKernel softer(power, (kRadius + 1) * spacing);
    const auto term = [&](double squared) { return rest(squared) - softer(squared); };
    split.stencils.push_back(interpolate(term, spacing, kRadius));
    if (level == 0) split.smooth_self = 1 + softer(0);
    rest = softer;
  }
  const double peak = rest(0);
  const auto term = [&](double squared) { return rest(squared) - peak; };
  split.stencils.push_back(interpolate(term, spacing, kRadius + kFilterRadius));
  split.offset = 1 + peak;
  return split;
}

}  // namespace mf::tsne
