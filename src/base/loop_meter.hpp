// How far a thread's parallel loops have come, for a progress bar that another thread draws.
#pragma once

#include <atomic>

#include "base/array.hpp"

namespace mf {

// It follows the outermost loops, and not those within their chunks.
struct LoopMeter {
  std::atomic<Index> n_loops{0};
  std::atomic<Index> n_chunks{0}, n_chunks_done{0};  // of the latest loop
};

// Sets the meter of the calling thread's loops, or none, and returns the one that it replaces.
LoopMeter* exchange_loop_meter(LoopMeter* meter);

}  // namespace mf
