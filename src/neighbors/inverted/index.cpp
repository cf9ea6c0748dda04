#include "neighbors/inverted/index.hpp"

#include "base/parallel.hpp"

namespace mf {
namespace {

// A full column costs about as much as one that lists a quarter of the rows, since both come from
// memory.
constexpr Index kRowsPerListed = 4;

}  // namespace

InvertedIndex::InvertedIndex(const Table& table, ConstSpan<double> factors, bool may_fill) {
  const ConstSpan<std::int32_t> entries(table.entry_columns, table.begin(table.rows));
  columns_.resize(table.columns);
  for (const std::int32_t column : entries) ++columns_[column].size;

  const auto is_full = [&](const Column& column) {
    return may_fill && column.size * kRowsPerListed >= table.rows;
  };
  Index n_values = 0, n_listed = 0;
  for (const Column& column : columns_) {
    n_values += is_full(column) ? table.rows : column.size;
    n_listed += is_full(column) ? 0 : column.size;
  }
  values_.assign(n_values, 0.0);
  rows_.resize(n_listed + 1);  // so that an empty column has an address too

  // Listed columns come first, where a value and its row have the same position.
  std::vector<Index> next(columns_.size());
  Index listed_end = 0, full_end = n_listed;
  for (Index place = 0; place < std::ssize(columns_); ++place) {
    Column& column = columns_[place];
    if (is_full(column)) {
      next[place] = std::exchange(full_end, full_end + table.rows);
      column = {nullptr, next[place], table.rows};
    } else {
      next[place] = std::exchange(listed_end, listed_end + column.size);
      column = {rows_.data() + next[place], next[place], column.size};
    }
  }
  for (std::int32_t i = 0; i < table.rows; ++i) {
    for (Index entry = table.begin(i); entry < table.begin(i + 1); ++entry) {
      Index& position = next[entries[entry]];
      const double value = table.value(entry) * factors[i];
      if (position >= n_listed) {
        values_[position + i] = value;
      } else {
        rows_[position] = i;
        values_[position++] = value;
      }
    }
    if (i % 1024 == 0) poll_interrupt();
  }
  if (std::ranges::all_of(values_,
                          [](double value) { return static_cast<float>(value) == value; })) {
    singles_.assign(values_.begin(), values_.end());
    values_ = Buffer<double>();
  }
}

}  // namespace mf
