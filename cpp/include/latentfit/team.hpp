// The threads of one call, and its line to the caller for progress and interruption.
//
// Threads start only once there is enough work to pay for them, and end with the call, so a forked
// child inherits none. Define LATENTFIT_NO_THREADS to build without <thread>.
#pragma once

#include <chrono>
#include <functional>

#ifndef LATENTFIT_NO_THREADS
#include "detail/threads.hpp"
#else
#include "detail/no_threads.hpp"
#endif
#include "types.hpp"

namespace latentfit {

struct Execution {
  // The most threads to use. Results are bit-identical for every count.
  int n_threads = 1;
  // Called on the calling thread about ten times a second, with the fraction done. If it returns
  // false, the kernel ends with Status::interrupted.
  std::function<bool(double)> monitor;
};

namespace detail {

class Team {
 public:
  explicit Team(const Execution& execution)
      : monitor_(execution.monitor), threads_(execution.n_threads) {}

  Index size() const { return threads_.limit(); }

  // Calls task(0) ... task(count - 1), in any order and perhaps at once. `nanoseconds` is a rough
  // estimate of all of them on one core. From inside a task, it is a plain loop.
  template <class Task>
  void run(Index count, double nanoseconds, Task&& task) {
    const auto unless_stopped = [&](Index index) {
      if (!(nanoseconds > kWorthChecking ? stopped() : was_stopped())) task(index);
    };
    if (count > 1 && nanoseconds > kWorthSharing && threads_.idle()) {
      work_so_far_ += nanoseconds;
      if (work_so_far_ > kWorthStarting) {
        const Index useful = std::min(count, 1 + static_cast<Index>(work_so_far_ / kWorthStarting));
        return threads_.share(count, useful, unless_stopped, [&] { stopped(); });
      }
    }
    for (Index index = 0; index < count; ++index) unless_stopped(index);
  }

  // Whether the caller has asked to stop. Long loops call this, from any thread; it takes 30 ns.
  bool stopped() {
    if (monitor_ && threads_.is_caller() && !stopped_) {
      const Clock::time_point now = Clock::now();
      if (next_report_ == Clock::time_point()) next_report_ = now + kReportInterval;
      if (now >= next_report_) {
        stopped_ = !monitor_(progress_);
        next_report_ = Clock::now() + kReportInterval;
      }
    }
    return stopped_;
  }

  // The last answer of stopped(), at no cost.
  bool was_stopped() const { return stopped_; }

  void set_progress(double fraction) { progress_ = fraction; }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds kReportInterval{100};
  // In nanoseconds. Handing out tasks costs about 1 µs, and starting a thread about 40 µs.
  static constexpr double kWorthChecking = 3e3;
  static constexpr double kWorthSharing = 8e3;
  static constexpr double kWorthStarting = 150e3;

  const std::function<bool(double)>& monitor_;
  Clock::time_point next_report_;
  double work_so_far_ = 0;
  Shared<bool> stopped_{false};
  Shared<double> progress_{0.0};
  Threads threads_;
};

}  // namespace detail
}  // namespace latentfit
