// Sparse rows in single precision. A block is a few rows made dense on the columns that they use.
#pragma once

#include "neighbors/approximate/codes.hpp"
#include "neighbors/shared_columns.hpp"

namespace mf {

struct SparseCodes final : Codes {
  static constexpr Index kBlockRows = 32;

  // Takes the rows that have these numbers.
  SparseCodes(const MeasuredRows& rows, const Metric& metric, Ids ids);

  Index size() const override { return std::ssize(summaries); }
  void prefetch(Index i) const override;
  std::unique_ptr<Block> make_block() const override;
  Index max_block_rows() const override { return kBlockRows; }
  std::unique_ptr<Codes> take(Ids places) const override;

  // Under Bray-Curtis, this takes the values to have one sign.
  Floats estimate(RowSummary<Floats> a, RowSummary<Floats> b, Floats shared) const {
    const Floats rdist = rdist_from_shared(metric, a, b, shared);
    return metric.is_ratio() ? ratio_rdist(metric, rdist, a.norm + b.norm) : rdist;
  }

  struct Entry {
    std::int32_t column;
    float value;
  };

  ConstSpan<Entry> row(Index i) const {
    return {entries.data() + offsets[i], entries.data() + offsets[i + 1]};
  }

  const MeasuredRows& source;
  const Metric metric;
  std::vector<std::int32_t> source_ids;
  std::vector<Index> offsets;
  Buffer<Entry> entries;
  Buffer<RowSummary<float>> summaries;
};

}  // namespace mf
