// How a kernel ended. Kernels throw nothing of their own; every result starts with an Outcome.
#pragma once

#include "types.hpp"

namespace latentfit {

enum class Status {
  ok,
  bad_shape,
  bad_option,
  too_many_components,
  non_finite_x,  // at `row`, `column`
  non_finite_y,  // likewise
  out_of_range,
  flat_spectrum,  // at `row`
  unstable_step,
  interrupted,
};

constexpr const char* describe(Status status) {
  switch (status) {
    case Status::ok:
      return "ok";
    case Status::bad_shape:
      return "the sizes of the arguments disagree, or one is empty";
    case Status::bad_option:
      return "an option or a fold label is outside its range";
    case Status::too_many_components:
      return "there are more components than min(training rows - 1, columns)";
    case Status::non_finite_x:
      return "X holds NaN or infinity";
    case Status::non_finite_y:
      return "y holds NaN or infinity";
    case Status::out_of_range:
      return "X or y has magnitudes above 1e60, or none above 1e-60; change its units";
    case Status::flat_spectrum:
      return "a preprocessing step cannot scale a flat spectrum";
    case Status::unstable_step:
      return "gradient descent would diverge at this learning rate";
    case Status::interrupted:
      return "the monitor asked to stop";
  }
  return "unknown status";
}

struct Outcome {
  Status status = Status::ok;
  Index row = -1;
  Index column = -1;

  bool ok() const { return status == Status::ok; }
};

namespace detail {

// An empty result that says why it is empty.
template <class Result>
Result failure(const Outcome& outcome) {
  Result result;
  static_cast<Outcome&>(result) = outcome;
  return result;
}

}  // namespace detail
}  // namespace latentfit
