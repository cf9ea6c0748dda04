#include "neighbors/answers.hpp"

#include <cmath>
#include <stdexcept>

namespace mf {
namespace {

// Covers the rounding between a distance and its key. The distance has the last word.
constexpr double kRadiusMargin = 1 + 1e-12;

template <class T>
void write_neighbors(const Request& request, const Metric metric, const Shortlist& list,
                     Index skipped, Index begin, Index end) {
  T* distances = static_cast<T*>(request.distances);
  const double radius = request.offsets ? request.radius : std::numeric_limits<double>::infinity();
  Index place = begin;
  for (Index i = 0; i < list.size() && place < end; ++i) {
    request.indices[place] = list.id(i);
    const double distance = metric.distance_of(list.key(i));
    distances[place] = static_cast<T>(distance);
    place += list.id(i) != skipped && distance <= radius;
  }
  if (place < end) {
    throw std::invalid_argument(
        "Some distances are not numbers. Check the metric, and rescale values that overflow.");
  }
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
  if (request.counts) {
    Index count = 0;
    for (Index i = 0; i < list.size(); ++i) {
      count += list.id(i) != skipped && metric.distance_of(list.key(i)) <= request.radius;
    }
    request.counts[query] = count;
    return;
  }
  if (request.is_ordered) list.sort();
  const auto offset = [&](Index i) {
    return request.offsets ? request.offsets[i] : i * request.n_neighbors;
  };
  const auto write = request.is_single ? write_neighbors<float> : write_neighbors<double>;
  write(request, metric, list, skipped, offset(query), offset(query + 1));
}

}  // namespace mf
