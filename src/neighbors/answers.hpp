// The two ends of one query's search: an empty shortlist, and the shortlist written out.
#pragma once

#include "base/top_k.hpp"
#include "neighbors/search.hpp"

namespace mf {

void begin_answer(const Request& request, const Metric& metric, Shortlist& shortlist);

// `self` is the row that the query is, which matters only if the request skips it.
void finish_answer(const Request& request, const Metric& metric, Index query, Index self,
                   Shortlist& shortlist);

}  // namespace mf
