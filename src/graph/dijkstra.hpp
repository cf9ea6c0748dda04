// Shortest paths from one source, by Dijkstra's method on a bucket queue (as in delta-stepping).
//
// A bucket is as wide as a short edge and is emptied in arrival order. A vertex that improves after
// its scan is scanned again, so the width decides the speed and never the result. A ring of 64
// buckets covers ordinary edges, and a heap holds whatever lies beyond it.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <queue>

#include "base/buffer.hpp"
#include "base/parallel.hpp"
#include "base/simd.hpp"

namespace mf {

template <class T>
class Dijkstra {
 public:
  explicit Dijkstra(SparseRows<T> graph) : graph_(graph), buckets_per_unit_(1 / short_edge(graph)) {
    Index most_edges = 0;
    for (Index v = 0; v < graph.rows(); ++v) {
      most_edges = std::max(most_edges, graph.end(v) - graph.begin(v));
    }
    improved_.resize(most_edges + 1);
  }

  void run(std::int32_t source, T* distances) {
    run(source, distances, [](std::int32_t, std::int32_t) {});
  }

  // Calls on_improve(vertex, parent) whenever a shorter path to a vertex is found.
  template <class OnImprove>
  void run(std::int32_t source, T* distances, OnImprove on_improve) {
    std::fill_n(distances, graph_.rows(), std::numeric_limits<T>::infinity());
    distances[source] = 0;
    distant_.push({0, source});
    for (Index round = 1; advance(); ++round) {
      std::vector<Entry>& bucket = ring_[current_ % kRing];
      for (std::size_t next = 0; next < bucket.size(); ++next) {  // It may grow meanwhile.
        prefetch_ahead(bucket, next);
        const Entry entry = bucket[next];
        if (entry.distance == distances[entry.vertex]) scan(entry, distances, on_improve);
      }
      bucket.clear();
      occupied_ &= ~slot_bit(current_);
      if (round % kRing == 0) poll_interrupt();
    }
  }

 private:
  static constexpr std::uint64_t kRing = 64;

  struct Entry {
    T distance;
    std::int32_t vertex;
    bool operator>(const Entry& other) const { return distance > other.distance; }
  };

  // The length that a tenth of the edges fall below.
  static double short_edge(SparseRows<T> graph) {
    constexpr std::size_t kSampleSize = 256;
    std::vector<T> sample;
    for (std::size_t e = 0; e < graph.values.size(); e += graph.values.size() / kSampleSize + 1) {
      if (graph.values[e] > std::numeric_limits<T>::min()) sample.push_back(graph.values[e]);
    }
    if (sample.empty()) return 1;
    std::ranges::nth_element(sample, sample.begin() + sample.size() / 10);
    return sample[sample.size() / 10];
  }

  static std::uint64_t slot_bit(std::uint64_t bucket) { return std::uint64_t{1} << bucket % kRing; }

  // The front of a search is scattered over the graph's arrays.
  void prefetch_ahead(const std::vector<Entry>& bucket, std::size_t next) const {
    constexpr std::size_t kAhead = 6;
    const auto vertex = [&](std::size_t at) {
      return bucket[std::min(at, bucket.size() - 1)].vertex;
    };
    prefetch(&graph_.offsets[vertex(next + 2 * kAhead)]);
    const std::int32_t soon = vertex(next + kAhead);
    for (const Index e : {graph_.begin(soon), graph_.end(soon)}) {
      prefetch(graph_.columns.data() + e);
      prefetch(graph_.values.data() + e);
    }
  }

  // Gathering the improved neighbours first spares a mispredicted branch for each.
  template <class OnImprove>
  void scan(Entry from, T* distances, OnImprove on_improve) {
    Entry* last = improved_.data();
    for (Index e = graph_.begin(from.vertex), end = graph_.end(from.vertex); e < end; ++e) {
      const Entry reached{from.distance + graph_.values[e], graph_.columns[e]};
      *last = reached;
      last += reached.distance < distances[reached.vertex];
    }
    for (const Entry* entry = improved_.data(); entry < last; ++entry) {
      distances[entry->vertex] = entry->distance;
      on_improve(entry->vertex, from.vertex);
      if (!enter_ring(*entry)) distant_.push(*entry);
    }
  }

  bool enter_ring(Entry entry) {
    const double position = (entry.distance - origin_) * buckets_per_unit_;
    if (!(position < horizon_)) return false;
    const auto bucket = static_cast<std::uint64_t>(static_cast<Index>(position));
    ring_[bucket % kRing].push_back(entry);
    occupied_ |= slot_bit(bucket);
    return true;
  }

  // Moves to the next bucket that holds anything. Returns false when there is none.
  bool advance() {
    if (occupied_ != 0) {
      current_ += std::countr_zero(std::rotr(occupied_, static_cast<int>(current_ % kRing)));
    } else if (!distant_.empty()) {
      current_ = 0;
      origin_ = distant_.top().distance;
    } else {
      return false;
    }
    horizon_ = static_cast<double>(current_ + kRing);
    while (!distant_.empty() && enter_ring(distant_.top())) distant_.pop();
    return true;
  }

  SparseRows<T> graph_;
  double buckets_per_unit_, origin_ = 0, horizon_ = 0;
  std::uint64_t current_ = 0, occupied_ = 0;
  std::array<std::vector<Entry>, kRing> ring_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> distant_;
  std::vector<Entry> improved_;
};

}  // namespace mf
