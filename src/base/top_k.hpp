// The smallest few of a stream of (key, id) pairs, with ties going to the smaller id.
//
// A heap would mispredict a branch at each level. Here pairs are appended to a buffer, which is
// cut back now and then at a value found by counting with vectors, and sorted once at the end.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "base/array.hpp"
#include "base/buffer.hpp"
#include "base/simd.hpp"

namespace mf {

// The values must be padded to whole vectors with NaN, or with anything above the limit.
template <class T>
Index count_at_most(const T* values, Index count, T limit) {
  Index found = 0;
  for (Index i = 0; i < count; i += kLanes<T>) {
    found += std::popcount((load(values + i) <= limit).mask());
  }
  return found;
}

// Sets a bit for each of the first 64 values, or fewer, that is within the limit. Padding as above.
template <class T>
std::uint64_t mark_at_most(const T* values, Index count, T limit) {
  std::uint64_t marks = 0;
  const auto mark = [&](Index end) {
    for (Index i = 0; i < end; i += kLanes<T>) {
      marks |= static_cast<std::uint64_t>((load(values + i) <= limit).mask()) << i;
    }
  };
  count >= 64 ? mark(64) : mark(count);  // a constant end unrolls
  return marks;
}

// Calls body(i) for each value that is within the limit. Padding as above.
template <class T, class Body>
void for_each_at_most(const T* values, Index count, T limit, Body body) {
  for (Index start = 0; start < count; start += 64) {
    std::uint64_t marks = mark_at_most(values + start, count - start, limit);
    for (; marks != 0; marks &= marks - 1) body(start + std::countr_zero(marks));
  }
}

// A value with at least `least` of the values at or below it, and few more unless they are tied or
// wildly spread. The values must be padded to whole vectors with NaN.
template <class T>
T cutoff(const T* values, Index count, Index least);

class Shortlist {
 public:
  static constexpr Index kAll = std::numeric_limits<std::int32_t>::max();

  // Empties the list, which is then to keep the `wanted` smallest keys that are within `limit`.
  void reset(Index wanted, double limit = std::numeric_limits<double>::infinity());

  // No greater key can be among the smallest.
  double limit() const { return limit_; }
  // No greater id can be among the smallest if its key equals the limit.
  std::int32_t last_id() const { return last_id_; }
  // Whether a pair with this key, or a greater one, can still be among the smallest.
  bool admits(double key, Index id) const {
    return (key < limit_) | ((key == limit_) & (id <= last_id_));
  }
  Index wanted() const { return wanted_; }
  Index size() const { return size_; }
  double key(Index i) const { return keys_[i]; }
  std::int32_t id(Index i) const { return ids_[i]; }

  // Starts to bring into the cache the place where the next offer will go.
  void prefetch_end() const {
    prefetch(keys_.data() + size_);
    prefetch(ids_.data() + size_);
  }

  // Offers key(i) and id(i) for each i below `count`.
  template <class Key, class Id>
  void offer(Index count, Key key, Id id) {
    append(count, key, id);
    if (size_ >= next_cut_) cut();
  }

  // The same without cutting back, for the last offer before a sort.
  template <class Key, class Id>
  void append(Index count, Key key, Id id) {
    make_room(count);
    double* keys = keys_.data();
    std::int32_t* ids = ids_.data();
    const double limit = limit_;
    Index size = size_;
    for (Index i = 0; i < count; ++i) {
      const double value = key(i);
      keys[size] = value;
      ids[size] = id(i);
      size += value <= limit;
    }
    size_ = size;
  }

  // Offers keys[i] and id(i) for each set bit i.
  template <class Id>
  void offer_marked(std::uint64_t marks, const double* keys, Id id) {
    make_room(64);
    Index size = size_;
    for (; marks != 0; marks &= marks - 1) {
      const int i = std::countr_zero(marks);
      keys_[size] = keys[i];
      ids_[size] = id(i);
      size += admits(keys[i], id(i));
    }
    size_ = size;
    if (size_ >= next_cut_) cut();
  }

  // Offers a long row of keys, of which few are expected to pass.
  template <class T, class Id>
  void offer_all(const T* keys, Index count, Id id) {
    double block[64];
    for (Index start = 0; start < count; start += 64) {
      const Index size = std::min<Index>(64, count - start);
      if (size == 64) {
        for (int i = 0; i < 64; ++i) block[i] = keys[start + i];
      } else {
        std::fill(std::copy_n(keys + start, size, block), block + 64, kPadding);
      }
      const std::uint64_t marks = mark_at_most(block, 64, limit_);
      if (marks != 0) offer_marked(marks, block, [&](int i) { return id(start + i); });
    }
  }

  // Lowers the limit to about the last wanted key, and drops what lies beyond it.
  void cut();
  // The same at exactly that key, ties included, for more time.
  void cut_exactly();

  // Orders the list by key and then by id, and drops all but the wanted. It ends the offers.
  void sort();

 private:
  static constexpr double kPadding = std::numeric_limits<double>::quiet_NaN();

  void make_room(Index count) {
    if (size_ + count + kLanes<float> > std::ssize(keys_)) grow(size_ + count + kLanes<float>);
  }
  void grow(Index capacity);
  void sort_by_counting();
  void sort_by_comparing(Index count);

  Buffer<double> keys_;
  Buffer<std::int32_t> ids_;
  Index size_ = 0, wanted_ = 0, next_cut_ = 0;
  double limit_ = 0;
  std::int32_t last_id_ = 0;
};

}  // namespace mf
