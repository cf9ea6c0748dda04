// The true neighbours of a sample of the queries, by which recall is measured.
//
// Each sampled query meets every row through the codes, and several times as many candidates as it
// needs are measured exactly. If the best of those all rank early by their estimates, then the
// codes are fine enough, and no true neighbour is likely to rank beyond the last.
#pragma once

#include <functional>

#include "neighbors/approximate/codes.hpp"

namespace mf {

struct Recall {
  double mean, standard_error;

  // The share that may be missed, allowing for the error of the sample, over the share allowed.
  double excess_misses(double target) const {
    // Rare misses come in clumps, which a sample tends to lack, so a high target needs more room.
    const double n_errors = target > 0.98 ? 4 : 2;
    return (1 - mean + n_errors * standard_error) / (1 - target);
  }
};

class Reference {
 public:
  // The queries may be the rows themselves, each of which is then left out of its own neighbours.
  Reference(const Metric& metric, const MeasuredRows& queries, const Codes& query_codes,
            const MeasuredRows& rows, const Codes& codes, const Request& request);

  // How many of the best estimates must be re-ranked. It is 0 if the codes are too coarse.
  Index n_reranked() const { return n_reranked_; }
  // The recall of that many, if all rows are met.
  double recall_of_codes() const { return recall_of_codes_; }
  Ids sample() const { return sample_; }
  // The neighbours of the sample's query i.
  Ids neighbors(Index i) const { return Ids(neighbors_).subspan(i * n_neighbors_, n_neighbors_); }

  // The recall of the `count` candidates that candidate(query, rank) gives for each sampled query.
  // One that ties with the last true neighbour counts as found.
  Recall recall(Index count, const std::function<std::int32_t(Index, Index)>& candidate) const;

 private:
  const Metric& metric_;
  const MeasuredRows &queries_, &rows_;
  Index n_neighbors_, n_reranked_ = 0;
  double recall_of_codes_ = 1;
  std::vector<std::int32_t> sample_, neighbors_;
  std::vector<double> last_rdists_;
};

}  // namespace mf
