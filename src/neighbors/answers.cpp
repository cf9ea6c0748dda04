#include "neighbors/answers.hpp"

#include <cmath>
#include <stdexcept>

namespace mf {
namespace {

// Covers the rounding between a distance and its reduced distance. The distance has the last word.
constexpr double kRadiusMargin = 1 + 1e-12;

template <class T>
void write_neighbors(const Request& request, const Metric metric, const Shortlist& shortlist,
                     Index skipped, Index query) {
  T* distances = static_cast<T*>(request.distances);
  Index place = query * request.n_neighbors;
  const Index end = place + request.n_neighbors;
  for (Index i = 0; i < shortlist.size() && place < end; ++i) {
    request.indices[place] = shortlist.id(i);
    const double distance = metric.distance_of(shortlist.key(i));
    distances[place] = static_cast<T>(distance);
    place += shortlist.id(i) != skipped && !std::isnan(distance);
  }
  if (place < end) {
    throw std::invalid_argument(
        "Some distances are not numbers. Check the metric, rescale values that overflow, and "
        "drop rows that have every value missing.");
  }
}

Matches::Row within_radius(double radius, const Metric metric, const Shortlist& shortlist,
                           Index skipped) {
  Matches::Row row{std::vector<std::int32_t>(shortlist.size()),
                   std::vector<double>(shortlist.size())};
  Index count = 0;
  for (Index i = 0; i < shortlist.size(); ++i) {
    row.indices[count] = shortlist.id(i);
    row.distances[count] = metric.distance_of(shortlist.key(i));
    count += shortlist.id(i) != skipped && row.distances[count] <= radius;
  }
  row.indices.resize(count);
  row.distances.resize(count);
  return row;
}

}  // namespace

void begin_answer(const Request& request, const Metric& metric, Shortlist& shortlist) {
  if (request.n_neighbors > 0) {
    shortlist.reset(request.n_neighbors + request.skip_self);
  } else {
    shortlist.reset(Shortlist::kAll, metric.rdist_of(request.radius * kRadiusMargin));
  }
}

void finish_answer(const Request& request, const Metric& metric, Index query, Index self,
                   Shortlist& shortlist) {
  const Index skipped = request.skip_self ? self : -1;
  if (request.is_ordered) shortlist.sort();
  if (request.matches) {
    return request.matches->add(query, within_radius(request.radius, metric, shortlist, skipped));
  }
  const auto write = request.is_single ? write_neighbors<float> : write_neighbors<double>;
  write(request, metric, shortlist, skipped, query);
}

}  // namespace mf
