// Owned working memory for kernels.
#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace mf {

void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory, std::size_t bytes);

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class Other>
  BufferAllocator(const BufferAllocator<Other>&) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) { free_aligned(memory, count * sizeof(T)); }

  // Not zeroing leaves the first touch of each page to the thread that fills it.
  template <class Element>
  void construct(Element* place) {
    ::new (static_cast<void*>(place)) Element;
  }

  friend bool operator==(const BufferAllocator&, const BufferAllocator&) { return true; }
};

// A vector aligned for any SIMD load. Buffer<float>(n) is uninitialised; Buffer<float>(n, 0) is
// not.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace mf
