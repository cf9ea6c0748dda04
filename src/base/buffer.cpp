#include "base/buffer.hpp"

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace mf {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Large buffers sit on huge pages, which saves most page faults and TLB misses.
bool is_huge(std::size_t bytes) { return bytes >= kHugePage; }

std::align_val_t alignment_for(std::size_t bytes) {
  return std::align_val_t{is_huge(bytes) ? kHugePage : kCacheLine};
}

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  void* memory = ::operator new(bytes, alignment_for(bytes));
#ifdef __linux__
  if (is_huge(bytes)) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
  return memory;
}

void free_aligned(void* memory, std::size_t bytes) {
  ::operator delete(memory, alignment_for(bytes));
}

}  // namespace mf
