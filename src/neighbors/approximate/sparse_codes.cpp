#include "neighbors/approximate/sparse_codes.hpp"

#include <array>

#include "base/parallel.hpp"

namespace mf {
namespace {

constexpr Index kWidth = SparseCodes::kBlockRows;
constexpr int kVectors = kWidth / kLanes<float>;

// Each column in use has a slot, with one value for each row. The others share slot 0, of zeros.
class SparseBlock final : public Block {
 public:
  explicit SparseBlock(Index n_columns) : slots_(n_columns) {}

  void load(const Codes& codes, Ids ids) override {
    const auto& rows = static_cast<const SparseCodes&>(codes);
    for (const std::int32_t column : used_) slots_[column] = 0;
    used_.clear();
    values_.assign(kWidth, 0.0f);
    for (Index i = 0; i < std::ssize(ids); ++i) {
      for (const auto [column, value] : rows.row(ids[i])) {
        if (slots_[column] == 0) {
          used_.push_back(column);
          slots_[column] = static_cast<std::int32_t>(used_.size());
          values_.resize(values_.size() + kWidth);
          std::fill_n(values_.end() - kWidth, kWidth, 0.0f);
        }
        values_[slots_[column] * kWidth + i] = value;
      }
      norms_[i] = rows.summaries[ids[i]].norm;
      means_[i] = rows.summaries[ids[i]].mean;
    }
  }

  void compare(const Codes& codes, Ids ids, Index count, Matrix<float> estimates) const override {
    const auto& queries = static_cast<const SparseCodes&>(codes);
    with_shared_step(queries.metric, [&](auto step) {
      for (Index i = 0; i < std::ssize(ids); ++i) {
        count <= kLanes<float>
            ? compare_row<1>(queries, ids[i], count, step, estimates.row(i))
            : compare_row<kVectors>(queries, ids[i], count, step, estimates.row(i));
      }
    });
  }

 private:
  template <int kCount, class Step>
  void compare_row(const SparseCodes& queries, Index query, Index count, Step step,
                   float* estimates) const {
    std::array<Floats, kCount> sums;
    sums.fill(Floats(0));
    for (const auto [column, value] : queries.row(query)) {
      const float* values = &values_[slots_[column] * kWidth];
#pragma GCC unroll 8
      for (int v = 0; v < kCount; ++v) {
        sums[v] = step(sums[v], Floats(value), mf::load(values + v * kLanes<float>));
      }
    }
    const auto [norm, mean] = queries.summaries[query];
    for (Index v = 0, j = 0; v < kCount && j < count; ++v, j += kLanes<float>) {
      store(estimates + j,
            queries.estimate({norm, mean}, {mf::load(&norms_[j]), mf::load(&means_[j])}, sums[v]));
    }
  }

  std::vector<std::int32_t> slots_, used_;
  Buffer<float> values_;
  std::array<float, kWidth> norms_{}, means_{};
};

}  // namespace

SparseCodes::SparseCodes(const MeasuredRows& rows, const Metric& metric, Ids ids)
    : source(rows),
      metric(metric),
      source_ids(ids.begin(), ids.end()),
      offsets(ids.size() + 1),
      summaries(ids.size()) {
  const Table& table = rows.table;
  for (Index i = 0; i < size(); ++i) offsets[i + 1] = offsets[i] + table.length(ids[i]);
  entries.resize(offsets.back());
  parallel_for(size(), chunk_size_for(4 * table.mean_length()), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      // Under an angular metric a row gets unit length, so that values compare across rows.
      const Index id = ids[i];
      const double unit = metric.is_angular() && rows.norms[id] > 0 ? rows.norms[id] : 1;
      for (Index j = 0; j < table.length(id); ++j) {
        const Index entry = table.begin(id) + j;
        entries[offsets[i] + j] = {table.entry_columns[entry],
                                   float(table.value(entry) * rows.factors[id] / unit)};
      }
      summaries[i] = {float(rows.norms[id] / unit), float(rows.means[id] / unit)};
    }
  });
}

void SparseCodes::prefetch(Index i) const {
  mf::prefetch(row(i).data(), std::min<Index>(std::ssize(row(i)), 32));
  mf::prefetch(&summaries[i]);
}

std::unique_ptr<Block> SparseCodes::make_block() const {
  return std::make_unique<SparseBlock>(source.table.columns);
}

std::unique_ptr<Codes> SparseCodes::take(Ids places) const {
  std::vector<std::int32_t> ids;
  for (const std::int32_t place : places) ids.push_back(source_ids[place]);
  return std::make_unique<SparseCodes>(source, metric, ids);
}

std::unique_ptr<Codes> make_sparse_codes(const MeasuredRows& rows, const Metric& metric) {
  return std::make_unique<SparseCodes>(rows, metric, id_range(0, rows.table.rows));
}

}  // namespace mf
