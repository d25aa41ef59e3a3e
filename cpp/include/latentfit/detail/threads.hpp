// Worker threads that share numbered tasks with the calling thread.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "../types.hpp"

namespace latentfit::detail {

template <class T>
using Shared = std::atomic<T>;

class Threads {
 public:
  explicit Threads(int limit) : limit_(std::max(limit, 1)) {}

  ~Threads() {
    if (workers_.empty()) return;
    announce([&] { closing_ = true; });
    for (std::thread& worker : workers_) worker.join();
  }

  Index limit() const { return limit_; }
  bool is_caller() const { return std::this_thread::get_id() == caller_; }
  bool idle() const { return limit_ > 1 && !sharing_; }

  // Runs the tasks on `threads` threads or more, this one included. Once there is none left to
  // take, it calls `waiting` until the others have finished theirs.
  template <class Task, class Wait>
  void share(Index count, Index threads, const Task& task, const Wait& waiting) {
    sharing_ = true;
    task_ = std::cref(task);
    first_ticket_ = last_ticket_;
    announce([&] { last_ticket_ += count; });
    start(std::min(threads, limit_) - 1);
    take_tasks();
    while (!spin_until([&] { return finished_ == last_ticket_; })) {
      waiting();
      if (!spin_until([&] { return finished_ == last_ticket_; })) nap();
    }
    sharing_ = false;
#ifdef __cpp_exceptions
    if (failure_) std::rethrow_exception(failure_);
#endif
  }

 private:
  void start(Index workers) {
    while (static_cast<Index>(workers_.size()) < workers) {
#ifdef __cpp_exceptions
      try {
        workers_.emplace_back([this] { serve(); });
      } catch (const std::exception&) {
        return;  // the system allows no more threads, and fewer give the same result
      }
#else
      workers_.emplace_back([this] { serve(); });
#endif
    }
  }

  void serve() {
    const auto called = [&] { return closing_ || next_ticket_ < last_ticket_; };
    while (!closing_) {
      take_tasks();
      if (spin_until(called)) continue;
      std::unique_lock<std::mutex> lock(mutex_);
      wake_.wait(lock, called);
    }
  }

  // Tickets count up across all jobs. A job cannot end while a ticket of its own is out, so
  // whoever holds one may read `task_` and `first_ticket_`.
  void take_tasks() {
    Index ticket = next_ticket_;
    while (ticket < last_ticket_) {
      if (!next_ticket_.compare_exchange_weak(ticket, ticket + 1)) continue;
#ifdef __cpp_exceptions
      try {
        task_(ticket - first_ticket_);
      } catch (...) {  // std::bad_alloc belongs to the caller
        const std::lock_guard<std::mutex> lock(mutex_);
        failure_ = std::current_exception();
      }
#else
      task_(ticket - first_ticket_);
#endif
      ++finished_;
      ticket = next_ticket_;
    }
  }

  template <class Change>
  void announce(Change&& change) {
    {
      const std::lock_guard<std::mutex> lock(mutex_);
      change();
    }
    wake_.notify_all();
  }

  // Jobs follow each other within microseconds, and waking a sleeping thread takes fifty.
  template <class Condition>
  static bool spin_until(const Condition& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    while (!condition()) {
      if (std::chrono::steady_clock::now() > deadline) return false;
      std::this_thread::yield();
    }
    return true;
  }

  static void nap() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

  const Index limit_;
  const std::thread::id caller_ = std::this_thread::get_id();
  bool sharing_ = false;
  std::function<void(Index)> task_;
  Index first_ticket_ = 0;
  std::atomic<Index> next_ticket_{0};
  std::atomic<Index> last_ticket_{0};
  std::atomic<Index> finished_{0};
  std::atomic<bool> closing_{false};
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<std::thread> workers_;
};

}  // namespace latentfit::detail
