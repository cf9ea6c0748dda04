// The approximate graph of all rows.
//
// Candidates come from a join over lists or postings, and local joins refine them. After each step
// the recall is measured on the reference's sample, and decides the next one. At the end the best
// estimates are re-ranked exactly.
#pragma once

#include "neighbors/approximate/reference.hpp"

namespace mf {

// Writes the answers to the request, and returns their recall. Returns 0 if it cannot be reached.
double build_graph(const Metric& metric, const MeasuredRows& rows, std::unique_ptr<Codes> codes,
                   const Reference& reference, const Request& request);

}  // namespace mf
