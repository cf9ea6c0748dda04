#include "neighbors/approximate/reranker.hpp"

#include "base/parallel.hpp"
#include "neighbors/answers.hpp"

namespace mf {

void Reranker::finish(const Request& request) {
  if (!added_.empty()) {
    for (const Pair pair : pairs_) added_.push_back(pair.row);
    std::ranges::sort(added_);
    added_.erase(std::unique(added_.begin(), added_.end()), added_.end());
    measure(query_, std::ssize(added_), [&](Index i) { return added_[i]; });
    poll_interrupt();
  }
  begin_answer(request, metric_, shortlist_);
  shortlist_.append(
      std::ssize(pairs_), [&](Index i) { return rdists_[i]; },
      [&](Index i) { return pairs_[i].row; });
  finish_answer(request, metric_, query_, query_, shortlist_);
}

}  // namespace mf
