// Codes that are only the numbers of rows. They serve what no compact code can rank.
#include "neighbors/approximate/codes.hpp"

namespace mf {
namespace {

struct ExactCodes final : Codes {
  ExactCodes(const MeasuredRows& rows, const Metric& metric, std::vector<std::int32_t> ids)
      : rows(rows), metric(metric), ids(std::move(ids)) {}

  Index size() const override { return std::ssize(ids); }
  bool is_costly() const override { return true; }
  std::unique_ptr<Block> make_block() const override;

  std::unique_ptr<Codes> take(Ids places) const override {
    std::vector<std::int32_t> taken;
    for (const std::int32_t place : places) taken.push_back(ids[place]);
    return std::make_unique<ExactCodes>(rows, metric, std::move(taken));
  }

  const MeasuredRows& rows;
  const Metric metric;
  const std::vector<std::int32_t> ids;
};

class ExactBlock final : public Block {
 public:
  void load(const Codes& codes, Ids ids) override { members_ = codes.take(ids); }

  void compare(const Codes& codes, Ids ids, Index count, Matrix<float> estimates) const override {
    const auto& queries = static_cast<const ExactCodes&>(codes);
    const auto& members = static_cast<const ExactCodes&>(*members_);
    const bool is_self = &queries.rows == &members.rows;
    std::vector<Pair> pairs(count);
    std::vector<double> rdists(count);
    for (Index i = 0; i < std::ssize(ids); ++i) {
      for (Index j = 0; j < count; ++j) {
        // Rounding may depend on which row comes first.
        pairs[j] = {queries.ids[ids[i]], members.ids[j]};
        if (is_self && pairs[j].row < pairs[j].query) std::swap(pairs[j].row, pairs[j].query);
      }
      exact_rdists(members.metric, queries.rows, members.rows, pairs, rdists.data());
      std::ranges::copy(rdists, estimates.row(i));
    }
  }

 private:
  std::unique_ptr<Codes> members_;
};

std::unique_ptr<Block> ExactCodes::make_block() const { return std::make_unique<ExactBlock>(); }

}  // namespace

std::unique_ptr<Codes> make_exact_codes(const MeasuredRows& rows, const Metric& metric, Ids ids) {
  return std::make_unique<ExactCodes>(rows, metric, std::vector(ids.begin(), ids.end()));
}

}  // namespace mf
