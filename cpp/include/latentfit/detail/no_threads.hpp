// What stands in for threads.hpp on a system without threads.
#pragma once

#include "../types.hpp"

namespace latentfit::detail {

template <class T>
using Shared = T;

class Threads {
 public:
  explicit Threads(int /*limit*/) {}

  Index limit() const { return 1; }
  bool is_caller() const { return true; }
  bool idle() const { return false; }

  template <class Task, class Wait>
  void share(Index count, Index /*threads*/, const Task& task, const Wait& /*waiting*/) {
    for (Index index = 0; index < count; ++index) task(index);
  }
};

}  // namespace latentfit::detail
