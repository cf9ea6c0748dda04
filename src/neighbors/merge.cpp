#include "neighbors/merge.hpp"

#include <utility>

#include "base/parallel.hpp"

namespace mf {

template <class T>
void merge_neighbors(ConstSpan<std::int32_t> owners, ConstSpan<std::int32_t> names,
                     ConstMatrix<std::int32_t> indices, ConstMatrix<T> distances,
                     Matrix<std::int32_t> best_indices, Matrix<T> best_distances) {
  using List = std::vector<std::pair<T, std::int32_t>>;
  struct Scratch {
    List held, offered, both;
  };
  const Index width = best_indices.columns;
  const auto merge = [&](Index begin, Index end, Scratch& scratch) {
    auto& [held, offered, both] = scratch;
    for (Index i = begin; i < end; ++i) {
      std::int32_t* const ids = best_indices.row(owners[i]);
      T* const lengths = best_distances.row(owners[i]);
      held.clear(), offered.clear();
      for (Index j = 0; j < width && ids[j] >= 0; ++j) held.emplace_back(lengths[j], ids[j]);
      for (Index j = 0; j < indices.columns; ++j) {
        offered.emplace_back(distances(i, j), names[indices(i, j)]);
      }
      if (!std::ranges::is_sorted(offered)) std::ranges::stable_sort(offered);
      both.resize(held.size() + offered.size());
      std::ranges::merge(held, offered, both.begin());
      both.erase(std::unique(both.begin(), both.end()), both.end());
      Index count = 0;
      for (const auto& [length, id] : both) {
        if (count == width) break;
        // Two searches may have rounded one distance differently.
        if (!held.empty() && std::count(ids, ids + count, id) > 0) continue;
        ids[count] = id, lengths[count++] = length;
      }
    }
  };
  parallel_for(indices.rows, chunk_size_for(64 * width), [] { return Scratch(); }, merge);
}

template void merge_neighbors(ConstSpan<std::int32_t>, ConstSpan<std::int32_t>,
                              ConstMatrix<std::int32_t>, ConstMatrix<float>, Matrix<std::int32_t>,
                              Matrix<float>);
template void merge_neighbors(ConstSpan<std::int32_t>, ConstSpan<std::int32_t>,
                              ConstMatrix<std::int32_t>, ConstMatrix<double>, Matrix<std::int32_t>,
                              Matrix<double>);

}  // namespace mf
