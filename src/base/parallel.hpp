// Parallel loops on one persistent thread pool.
//
// A range is cut into chunks of a size that the kernel picks, never from the thread count, so a
// kernel that writes only to its chunk's outputs gives the same bits on any number of threads.
// Ctrl-C is polled between chunks, nested ones too. A loop that finds the pool busy, being nested
// or called from a second Python thread, runs on its own thread.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "base/array.hpp"

namespace mf {

// Sets how many threads the calling thread's loops use, and returns the count that it replaces.
int exchange_thread_count(int count);
int thread_count();

// The check returns non-zero to stop the running kernel.
void set_interrupt_check(int (*check)());

// Throws if the user has asked to stop, or another chunk of the enclosing loop has failed. Cheap
// enough for every pass of a long serial loop.
void poll_interrupt();

// For benchmarks. The observer hears of each of the calling thread's outermost loops, which then
// run on that thread alone. Null ends it.
using LoopObserver = void (*)(Index n_chunks, double seconds, double longest_chunk);
void set_loop_observer(LoopObserver observer);

struct ChunkTask {
  void* context;
  void (*run)(void* context, Index chunk, int worker);
};

// Runs every chunk, on workers numbered below thread_count(), and rethrows the first exception.
void run_chunks(Index n_chunks, ChunkTask task);

template <class Body>
void for_each_chunk(Index count, Index chunk_size, Body body) {
  auto run = [&](Index chunk, int worker) {
    body(chunk * chunk_size, std::min(count, (chunk + 1) * chunk_size), worker);
  };
  run_chunks(divide_up(count, chunk_size), {&run, [](void* context, Index chunk, int worker) {
                                              (*static_cast<decltype(run)*>(context))(chunk,
                                                                                      worker);
                                            }});
}

// Calls body(begin, end) on chunks that cover [0, count).
template <class Body>
void parallel_for(Index count, Index chunk_size, Body body) {
  for_each_chunk(count, chunk_size, [&](Index begin, Index end, int) { body(begin, end); });
}

// Calls body(begin, end, scratch), where each thread has one scratch from make_scratch().
template <class MakeScratch, class Body>
void parallel_for(Index count, Index chunk_size, MakeScratch make_scratch, Body body) {
  struct alignas(128) Slot {  // on cache lines of its own
    std::optional<decltype(make_scratch())> scratch;
  };
  std::vector<Slot> slots(thread_count());
  for_each_chunk(count, chunk_size, [&](Index begin, Index end, int worker) {
    auto& scratch = slots[worker].scratch;
    if (!scratch) scratch.emplace(make_scratch());
    body(begin, end, *scratch);
  });
}

// Adds up body(begin, end) over the chunks, in their order.
template <class Body>
auto parallel_sum(Index count, Index chunk_size, Body body) {
  using Sum = decltype(body(Index{}, Index{}));
  std::vector<Sum> parts(divide_up(count, chunk_size));
  parallel_for(count, chunk_size,
               [&](Index begin, Index end) { parts[begin / chunk_size] = body(begin, end); });
  return std::accumulate(parts.begin(), parts.end(), Sum{});
}

// The chunk size that gives a chunk some tens of microseconds of work.
constexpr Index chunk_size_for(Index operations_per_item) {
  constexpr Index kOperationsPerChunk = 1 << 16;
  return divide_up(kOperationsPerChunk, std::max<Index>(operations_per_item, 1));
}

}  // namespace mf
