// Centred rows in single precision, under any metric that is a fold over the columns.
#include "neighbors/approximate/dense_codes.hpp"
#include "neighbors/norms.hpp"

namespace mf {
namespace {

template <bool kIsDivisor>
struct GowerStep {
  auto at(Index j) const {
    return [weight = Floats(static_cast<float>(weights[j]))](Floats sum, Floats a, Floats b) {
      return add_gower_term<kIsDivisor>(sum, a, b, weight);
    };
  }

  const double* weights;
};

class FloatCodes final : public DenseCodes {
 public:
  FloatCodes(Index size, Index width, const Metric& metric)
      : DenseCodes(size, width, 1), metric_(metric) {}

  FloatCodes(const MeasuredRows& rows, const Metric& metric, const Reducer& reducer)
      : FloatCodes(rows.table.rows, rows.table.columns, metric) {
    for_each_reduced(rows, reducer, [&](Index i, const float* vector) {
      *std::copy_n(vector, depth(), row(i)) = offset_of(rows, metric, i);
    });
  }

  bool is_costly() const override {
    return depth() > (metric_.is_quadratic() || metric_.norm == Norm::manhattan ? 300 : 120);
  }

  // The estimate to a row that differs by a hundred roundings in each column.
  float resolution(Index i) const override {
    constexpr float kNearlyOne = 1 + 1e-5f;
    if (metric_.norm == Norm::hamming || metric_.is_ratio()) return 0;
    return with_step(metric_, [&](auto step) {
      float sum = 0;
      for (const float value : std::span(row(i), depth()))
        sum = step(sum, value, value * kNearlyOne);
      return sum;
    });
  }

  // Keeps a block within the second-level cache.
  Index max_block_rows() const override { return depth() > 128 ? 64 : 256; }

 private:
  std::unique_ptr<DenseCodes> blank(Index size) const override {
    return std::make_unique<FloatCodes>(size, depth(), metric_);
  }

  // The mean of each column, missing values left out. Under the metrics that count small
  // differences in full it is the mode, or where there is none, one member's value.
  void write_centroid(Ids members, float, float* target) const override {
    const Index width = depth();
    std::vector<float> counts(width);
    std::fill_n(target, width + 1, 0.0f);
    const bool takes_mode = metric_.norm == Norm::hamming || metric_.norm == Norm::canberra ||
                            metric_.norm == Norm::gower;
    for (const std::int32_t i : members) {
      const float* values = row(i);
      for (Index j = 0; takes_mode && j < width; ++j) {  // the Boyer-Moore majority vote
        target[j] = counts[j] == 0 ? values[j] : target[j];
        counts[j] += target[j] == values[j] ? 1.0f : -1.0f;
      }
      for (Index j = 0; !takes_mode && j < width; ++j) {
        target[j] += std::isnan(values[j]) ? 0.0f : values[j];
        counts[j] += std::isnan(values[j]) ? 0.0f : 1.0f;
      }
    }
    for (Index j = 0; !takes_mode && j < width; ++j) target[j] /= counts[j];
  }

  void compare(const Comparison& comparison) const override {
    const auto fold = [&](auto step) {
      comparison.fold(step, [](Floats sums, const float* query, const float* rows, const float*) {
        return sums + (load(rows) + *query);
      });
    };
    const auto divide_by_fold = [&](auto step) {
      comparison.fold(step,
                      [this](Floats sums, const float*, const float*, const float* dividends) {
                        return ratio_rdist(metric_, load(dividends), sums);
                      });
    };
    if (metric_.norm == Norm::gower) {
      fold(GowerStep<false>{metric_.weights});
      return divide_by_fold(GowerStep<true>{metric_.weights});
    }
    with_step(metric_, fold);
    if (metric_.is_ratio()) with_divisor_step(metric_, divide_by_fold);
  }

  Metric metric_;
};

}  // namespace

std::unique_ptr<Codes> make_float_codes(const MeasuredRows& rows, const Metric& metric,
                                        const Reducer& reducer) {
  return std::make_unique<FloatCodes>(rows, metric, reducer);
}

}  // namespace mf
