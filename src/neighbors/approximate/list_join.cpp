// A symmetric join over the small lists of an inverted file.
//
// Each row probes its nearest lists, nearest first. A list is loaded once for all its visitors, and
// every pair serves both of its ends, so a neighbour is found if either row probes the other's
// list.
#include "base/parallel.hpp"
#include "neighbors/approximate/candidates.hpp"
#include "neighbors/approximate/join.hpp"
#include "neighbors/approximate/quantizer.hpp"

namespace mf {
namespace {

// Smaller lists find more neighbours among as many pairs, but cost more to assign and to load.
constexpr Index kListRowsCheap = 64, kListRowsCostly = 40;
// Only duplicates make a list this long. It is joined in parts, each with some of the visitors.
constexpr Index kMaxListRows = 2048;
// How many centroids a row meets at least, if estimates are cheap and if they are costly.
constexpr Index kScannedCheap = 320, kScannedCostly = 192;
constexpr Index kNearbyLists = 4;

class ListJoin final : public Candidates {
 public:
  ListJoin(std::unique_ptr<Codes> codes, Index n_neighbors, Index n_kept)
      : quantizer_(Quantizer::train(
            *codes,
            divide_up(codes->size(),
                      std::max<Index>(codes->is_costly() ? kListRowsCostly : kListRowsCheap,
                                      n_neighbors * 3 / 2)),
            codes->is_costly() ? kScannedCostly : kScannedCheap)),
        n_kept_(std::min(n_kept, quantizer_.size())),
        probes_(codes->size() * n_kept_) {
    const Index n = codes->size();
    Buffer<std::int32_t> unsorted(probes_.size());
    quantizer_.search(*codes, {unsorted.data(), n, n_kept_});
    lists_ = group_by_probe(unsorted, 0, 1);
    order_ = lists_.renumber();
    parallel_for(n, chunk_size_for(4 * n_kept_), [&](Index begin, Index end) {
      for (Index place = begin; place < end; ++place) {
        std::copy_n(&unsorted[order_[place] * n_kept_], n_kept_, &probes_[place * n_kept_]);
      }
    });
    unsorted = Buffer<std::int32_t>();
    codes_ = std::move(*codes).permuted(order_);
  }

  const Codes& codes() const override { return *codes_; }
  Ids order() const override { return order_; }

  void finish() override {
    const Index n = std::ssize(order_), width = std::min(n_kept_, kNearbyLists);
    codes_.reset();
    Buffer<std::int32_t> nearest(n * width);
    parallel_for(n, chunk_size_for(4 * width), [&](Index begin, Index end) {
      for (Index place = begin; place < end; ++place) {
        std::copy_n(&probes_[place * n_kept_], width, &nearest[place * width]);
      }
    });
    probes_ = std::move(nearest);
    n_kept_ = width;
  }

  // Rounding may deal near duplicates among a few lists that have nearly the same centroid.
  std::vector<std::int32_t> nearby(Index place) const override {
    std::vector<std::int32_t> places;
    for (const std::int32_t list : Ids(probes_).subspan(place * n_kept_, n_kept_)) {
      if (list >= 0) places.insert(places.end(), lists_[list].begin(), lists_[list].end());
    }
    return places;
  }

  double effort() const override { return static_cast<double>(n_probed_); }

  double planned_effort() const override { return static_cast<double>(n_kept_); }

  bool extend(Pools& pools, double wanted) override {
    const Index n_lists = quantizer_.size();
    if (n_probed_ == n_lists) return false;
    // A pair that both ends probe is met twice, so from some share all pairs are cheaper. A
    // forecast of that is trusted only once a fair share has been probed.
    const bool is_most =
        n_probed_ >= n_lists / 4 ||
        (n_probed_ >= std::max<Index>(16, n_lists / 16) && wanted > double(n_lists));
    if (is_most) {
      join_all_pairs(pools);
      n_probed_ = n_lists;
    } else if (n_probed_ == 0) {
      join_within_lists(pools);
      n_probed_ = 1;
    } else {
      const auto most = static_cast<double>(std::max<Index>(2 * n_probed_, 4));
      Index end = static_cast<Index>(std::ceil(std::clamp(wanted, effort() + 2, most)));
      if (n_probed_ == n_kept_) find_more_probes();
      end = std::min(end, n_kept_);
      join_probes(pools, end);
      n_probed_ = end;
    }
    return true;
  }

 private:
  // The rows that have each list at one of the ranks from `begin` to `end` of their probes.
  Grouping group_by_probe(Ids probes, Index begin, Index end) const {
    const auto list_probes = [&](Index i, auto add) {
      for (const std::int32_t list : probes.subspan(i * n_kept_ + begin, end - begin)) {
        if (list >= 0) add(list, i);
      }
    };
    const Index n = std::ssize(probes) / n_kept_;
    return Grouping(quantizer_.size(), n * (end - begin), n, list_probes);
  }

  // Calls body(join, list, part_of) for each part of each list. part_of(ids) is its share of ids.
  template <class Body>
  void for_each_list(Pools& pools, Body body) const {
    const auto make_join = [&] { return Join(*codes_, pools); };
    parallel_for(lists_.n_groups(), 2, make_join, [&](Index begin, Index end, Join& join) {
      for (Index list = begin; list < end; ++list) {
        const Index n_parts = divide_up(lists_.size(list), kMaxListRows);
        for (Index part = 0; part < n_parts; ++part) {
          body(join, list, [&](Ids ids) {
            const Index first = std::ssize(ids) * part / n_parts;
            return ids.subspan(first, std::ssize(ids) * (part + 1) / n_parts - first);
          });
        }
      }
    });
  }

  void join_within_lists(Pools& pools) const {
    for_each_list(
        pools, [&](Join& join, Index list, auto part_of) { join.within(part_of(lists_[list])); });
  }

  // Joins the probes from rank `n_probed_` up to `end`.
  void join_probes(Pools& pools, Index end) const {
    const Grouping visitors = group_by_probe(probes_, n_probed_, end);
    for_each_list(pools, [&](Join& join, Index list, auto part_of) {
      if (visitors.size(list) > 0) join.between(part_of(lists_[list]), part_of(visitors[list]));
    });
  }

  // Doubles the probes of each row. The wider search may find lists that belong before some of the
  // old ones, so the new ones are told from the old by number and not by rank.
  void find_more_probes() {
    const Index n = codes_->size(), width = 2 * n_kept_;
    Buffer<std::int32_t> probes(n * width);
    quantizer_.search(*codes_, {probes.data(), n, width});
    struct Scratch {
      std::vector<Index> last_visitor;  // of each list, from -1 on
      std::vector<std::int32_t> lists;
    };
    const auto make_scratch = [&] {
      return Scratch{std::vector<Index>(quantizer_.size() + 1, -1)};
    };
    parallel_for(n, 256, make_scratch, [&](Index begin, Index end, Scratch& scratch) {
      auto& [last_visitor, lists] = scratch;
      for (Index place = begin; place < end; ++place) {
        const auto old = probes_.begin() + place * n_kept_;
        lists.assign(old, old + n_kept_);
        for (const std::int32_t list : lists) last_visitor[list + 1] = place;
        for (const std::int32_t list : std::span(probes).subspan(place * width, width)) {
          if (last_visitor[list + 1] != place) lists.push_back(list);
        }
        lists.resize(width, -1);
        std::ranges::copy(lists, &probes[place * width]);
      }
    });
    probes_ = std::move(probes);
    n_kept_ = width;
  }

  void join_all_pairs(Pools& pools) const {
    const Ids all = lists_.items;
    const Index n = std::ssize(all);
    const auto make_join = [&] { return Join(*codes_, pools); };
    parallel_for(n, codes_->max_block_rows(), make_join, [&](Index begin, Index end, Join& join) {
      const Ids members = all.subspan(begin, end - begin);
      join.within(members);
      join.between(members, all.subspan(end));
    });
  }

  const Quantizer quantizer_;
  Index n_kept_;
  Buffer<std::int32_t> probes_;
  Grouping lists_;  // of places
  Buffer<std::int32_t> order_;
  std::unique_ptr<Codes> codes_;
  Index n_probed_ = 0;
};

}  // namespace

std::unique_ptr<Candidates> make_list_join(std::unique_ptr<Codes> codes, Index n_neighbors,
                                           Index n_kept) {
  return std::make_unique<ListJoin>(std::move(codes), n_neighbors, n_kept);
}

}  // namespace mf
