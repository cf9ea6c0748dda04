#include "base/parallel.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <utility>

#include "base/loop_meter.hpp"

#ifndef _WIN32
#include <pthread.h>
#endif
#if defined(__x86_64__) || defined(_M_X64)
#include <emmintrin.h>
#endif

namespace mf {
namespace {

using Clock = std::chrono::steady_clock;

// Optimisers start thousands of short loops. Workers spin over the gaps between them, because
// waking a thread costs as much as such a loop.
constexpr auto kSpinTime = std::chrono::microseconds(200);
// After this long a spinning thread yields: the one that it waits for may need the same core.
constexpr auto kYieldTime = std::chrono::microseconds(3);
// Polling takes Python's lock, so it is kept rare.
constexpr auto kPollInterval = std::chrono::milliseconds(50);

thread_local int requested_threads = 1;
// On a thread of the pool, whether the loop that it is helping with has failed.
thread_local const std::atomic<bool>* served_loop_failed = nullptr;
thread_local Clock::time_point next_poll;
int (*interrupt_check)() = nullptr;
thread_local LoopObserver loop_observer = nullptr;
thread_local LoopMeter* loop_meter = nullptr;

// Returns whether the condition came true within the spin time.
template <class Condition>
bool spin_until(Condition condition) {
  for (const auto start = Clock::now(); !condition();) {
    const auto waited = Clock::now() - start;
    if (waited > kSpinTime) return false;
    if (waited > kYieldTime) std::this_thread::yield();
#if defined(__x86_64__) || defined(_M_X64)
    _mm_pause();
#endif
  }
  return true;
}

class Loop {
 public:
  // It takes the thread's meter away from the loops that are nested in it.
  Loop(Index n_chunks, ChunkTask task)
      : n_chunks_(n_chunks), task_(task), meter_(exchange_loop_meter(nullptr)) {
    if (!meter_) return;
    meter_->n_chunks_done = 0;
    meter_->n_chunks = n_chunks;
    ++meter_->n_loops;
  }

  ~Loop() { exchange_loop_meter(meter_); }

  void work(int worker) noexcept {
    record_failure([&] {
      for (Index chunk = next_chunk_++; chunk < n_chunks_; chunk = next_chunk_++) {
        task_.run(task_.context, chunk, worker);
        if (meter_) ++meter_->n_chunks_done;
        poll_interrupt();
      }
    });
  }

  void help(int worker) noexcept {
    served_loop_failed = &failed_;
    work(worker);
  }

  void poll() noexcept {
    if (!failed_) record_failure(poll_interrupt);
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  template <class Action>
  void record_failure(Action action) noexcept {
    try {
      action();
    } catch (...) {
      next_chunk_ = n_chunks_;
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  const Index n_chunks_;
  const ChunkTask task_;
  LoopMeter* const meter_;
  std::atomic<Index> next_chunk_{0};
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;
};

// The caller works too, and then waits only for helpers that have joined. One that the system has
// not scheduled yet delays nobody.
class Pool {
 public:
  // Returns false, having done nothing, when another loop holds the pool.
  bool try_run(Loop& loop, int n_helpers) {
    if (taken_.exchange(true)) return false;
    const struct Release {
      std::atomic<bool>& taken;
      ~Release() { taken = false; }
    } release{taken_};

    while (n_started_ < n_helpers && try_start(n_started_ + 1)) ++n_started_;
    n_wanted_ = n_helpers;
    loop_ = &loop;
    ++generation_;
    wake(loop_posted_);
    loop.work(0);
    loop_ = nullptr;
    // Only this thread can poll for Ctrl-C, and a helper may be deep in a long chunk.
    while (!wait(helpers_left_, kPollInterval, [&] { return n_inside_ == 0; })) loop.poll();
    return true;
  }

 private:
  // The system may refuse a thread. Those that it has given then share the chunks.
  bool try_start(int worker) {
    try {
      std::thread(&Pool::serve, this, worker).detach();
      return true;
    } catch (const std::system_error&) {
      return false;
    }
  }

  void serve(int worker) {
    for (std::uint64_t seen = 0;;) {
      const auto is_wanted = [&] { return generation_ != seen && worker <= n_wanted_; };
      if (!wait(loop_posted_, std::chrono::hours(1), is_wanted)) continue;
      seen = generation_;
      ++n_inside_;  // before loop_ is read, which keeps that loop alive
      if (Loop* loop = loop_; loop && worker <= n_wanted_) loop->help(worker);
      if (--n_inside_ == 0) wake(helpers_left_);
    }
  }

  // Returns whether the condition came true in time.
  template <class Condition>
  bool wait(std::condition_variable& signal, Clock::duration time, Condition condition) {
    if (spin_until(condition)) return true;
    std::unique_lock lock(mutex_);
    ++n_asleep_;
    const bool is_met = signal.wait_for(lock, time, condition);
    --n_asleep_;
    return is_met;
  }

  void wake(std::condition_variable& signal) {
    if (n_asleep_ == 0) return;
    std::lock_guard lock(mutex_);
    signal.notify_all();
  }

  std::atomic<bool> taken_{false};
  std::atomic<Loop*> loop_{nullptr};
  std::atomic<std::uint64_t> generation_{0};
  std::atomic<int> n_wanted_{0}, n_inside_{0}, n_asleep_{0};
  int n_started_ = 0;
  std::mutex mutex_;
  std::condition_variable loop_posted_, helpers_left_;
};

// Never destroyed: its threads outlive the interpreter. A forked child has none of those threads
// and perhaps a held mutex, so it abandons the pool for a new one.
Pool* pool = new Pool;
#ifndef _WIN32
const int fork_handler = pthread_atfork(nullptr, nullptr, [] { pool = new Pool; });
#endif

void run_observed(Index n_chunks, ChunkTask task) {
  const LoopObserver observer = std::exchange(loop_observer, nullptr);
  std::chrono::duration<double> total{}, longest{};
  for (Index chunk = 0; chunk < n_chunks; ++chunk) {
    const auto start = Clock::now();
    task.run(task.context, chunk, 0);
    const decltype(total) time = Clock::now() - start;
    total += time;
    longest = std::max(longest, time);
  }
  (loop_observer = observer)(n_chunks, total.count(), longest.count());
}

}  // namespace

int exchange_thread_count(int count) {
  const int previous = requested_threads;
  requested_threads = std::max(count, 1);
  return previous;
}

int thread_count() { return requested_threads; }

void set_interrupt_check(int (*check)()) { interrupt_check = check; }

void set_loop_observer(LoopObserver observer) { loop_observer = observer; }

LoopMeter* exchange_loop_meter(LoopMeter* meter) { return std::exchange(loop_meter, meter); }

void poll_interrupt() {
  if (served_loop_failed && *served_loop_failed) throw std::runtime_error("abandoned");
  if (served_loop_failed || !interrupt_check) return;
  const auto now = Clock::now();
  if (now < next_poll) return;
  next_poll = now + kPollInterval;
  if (interrupt_check() != 0) throw std::runtime_error("interrupted");
}

void run_chunks(Index n_chunks, ChunkTask task) {
  if (loop_observer) return run_observed(n_chunks, task);
  Loop loop(n_chunks, task);
  const int n_helpers = static_cast<int>(std::min<Index>(thread_count(), n_chunks)) - 1;
  if (n_helpers < 1 || !pool->try_run(loop, n_helpers)) loop.work(0);
  loop.rethrow_failure();
}

}  // namespace mf
