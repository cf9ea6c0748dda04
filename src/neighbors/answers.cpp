#include "neighbors/answers.hpp"

#include <cmath>
#include <stdexcept>

namespace mf {
namespace {

// Covers the rounding between a distance and its key. The distance has the last word.
constexpr double kRadiusMargin = 1 + 1e-12;

template <class T>
void write_neighbors(const Request& request, const Metric metric, const Shortlist& list,
                     Index skipped, Index query) {
  T* distances = static_cast<T*>(request.distances);
  Index place = query * request.n_neighbors;
  const Index end = place + request.n_neighbors;
  for (Index i = 0; i < list.size() && place < end; ++i) {
    request.indices[place] = list.id(i);
    const double distance = metric.distance_of(list.key(i));
    distances[place] = static_cast<T>(distance);
    place += list.id(i) != skipped && !std::isnan(distance);
  }
  if (place < end) {
    throw std::invalid_argument(
        "Some distances are not numbers. Check the metric, and rescale values that overflow.");
  }
}

Matches::Row within_radius(double radius, const Metric metric, const Shortlist& list,
                           Index skipped) {
  Matches::Row row{std::vector<std::int32_t>(list.size()), std::vector<double>(list.size())};
  Index count = 0;
  for (Index i = 0; i < list.size(); ++i) {
    row.indices[count] = list.id(i);
    row.distances[count] = metric.distance_of(list.key(i));
    count += list.id(i) != skipped && row.distances[count] <= radius;
  }
  row.indices.resize(count);
  row.distances.resize(count);
  return row;
}

}  // namespace

double Metric::key_of(double distance) const {
  switch (norm) {
    case Norm::euclidean:
      return distance * scale * (distance * scale);
    case Norm::cosine:  // the squared distance between unit vectors
    case Norm::correlation:
      return 2 * distance;
    case Norm::minkowski:
      return std::pow(distance * scale, power);
    case Norm::hamming:
      return distance * static_cast<double>(columns);
    default:
      return distance * scale;
  }
}

double Metric::distance_of(double key) const {
  switch (norm) {
    case Norm::euclidean:
      return std::sqrt(key) * (1 / scale);
    case Norm::cosine:
    case Norm::correlation:
      return key / 2;
    case Norm::minkowski:
      return std::pow(key, 1 / power) * (1 / scale);
    case Norm::hamming:
      return key / static_cast<double>(columns);
    default:
      return key * (1 / scale);
  }
}

void begin_answer(const Request& request, const Metric& metric, Shortlist& list) {
  if (request.n_neighbors > 0) {
    list.reset(request.n_neighbors + request.skip_self);
  } else {
    list.reset(Shortlist::kAll, metric.key_of(request.radius * kRadiusMargin));
  }
}

void finish_answer(const Request& request, const Metric& metric, Index query, Index self,
                   Shortlist& list) {
  const Index skipped = request.skip_self ? self : -1;
  if (request.is_ordered) list.sort();
  if (request.matches) {
    return request.matches->add(query, within_radius(request.radius, metric, list, skipped));
  }
  const auto write = request.is_single ? write_neighbors<float> : write_neighbors<double>;
  write(request, metric, list, skipped, query);
}

}  // namespace mf
