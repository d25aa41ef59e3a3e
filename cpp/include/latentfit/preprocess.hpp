// The preprocessing steps on a table of spectra. Each row goes through the code that firmware runs.
//
// This header builds that code for double. A source file that also includes an exported model
// therefore predicts in double; for float, keep the two in separate files.
#pragma once

#ifndef LATENTFIT_DOUBLE
#define LATENTFIT_DOUBLE
#endif
#ifndef LATENTFIT_LANES
#define LATENTFIT_LANES 16
#endif
#include <latentfit_steps.h>

#include <vector>

#include "status.hpp"
#include "table.hpp"
#include "team.hpp"

namespace latentfit {

// A view of fitted steps: the operations, the numbers that they read, and the channels they leave.
struct Steps {
  const latentfit_operation* operations = nullptr;
  Index n_operations = 0;
  const double* tables = nullptr;
  Index table_length = 0;
  Index n_variables = 0;
};

namespace detail {

inline bool steps_fit(const Steps& steps, Index n_channels) {
  if (steps.n_variables < 1 || steps.n_variables > n_channels) return false;
  if (static_cast<uint64_t>(std::max(n_channels, steps.table_length)) > UINT32_MAX) return false;
  return std::all_of(steps.operations, steps.operations + steps.n_operations, [&](const auto& op) {
    return latentfit_operation_is_valid(&op, static_cast<uint32_t>(n_channels),
                                        static_cast<uint32_t>(steps.table_length));
  });
}

// Roughly, in nanoseconds for one spectrum.
inline double steps_time(const Steps& steps, Index n_channels) {
  double values = 4 * real(n_channels);
  for (Index i = 0; i < steps.n_operations; ++i) {
    const latentfit_operation& op = steps.operations[i];
    values += real(op.count) * (3 + (latentfit_is_filter(&op) ? op.reach : 2 * op.terms));
  }
  return 0.2 * values;
}

// Uses up `spectrum`, and `spare`, which is as long.
inline Status preprocess_row(const Steps& steps, double* spectrum, double* spare, Index n_channels,
                             double* out) {
  double level = 0;
  const latentfit_status status =
      latentfit_run_steps(steps.operations, static_cast<size_t>(steps.n_operations), steps.tables,
                          spectrum, static_cast<size_t>(n_channels), spare, &level);
  if (status == LATENTFIT_FLAT_SPECTRUM) return Status::flat_spectrum;
  if (status != LATENTFIT_OK) return Status::out_of_range;
  for (Index j = 0; j < steps.n_variables; ++j) out[j] = spectrum[j] + level;
  const double sum = latentfit_sum(out, static_cast<size_t>(steps.n_variables));
  return latentfit_is_finite(sum) ? Status::ok : Status::out_of_range;
}

inline Outcome preprocess_rows(const Table& X, Range rows, const Steps& steps, double* out) {
  // Column-major data are read several rows at a time, so that each cache line is fetched once.
  const Index p = X.cols(),
              block = std::abs(X.row_stride()) < p ? std::min<Index>(16, rows.count) : 1;
  Matrix scratch(p, block + 1);
  Outcome outcome;
  rows.for_slices(block, [&](Range slice) {
    if (outcome.ok()) X.read(slice, {0, p}, nullptr, scratch.data(), p);
    for (Index i = 0; i < slice.count && outcome.ok(); ++i) {
      const Index row = slice.first + i;
      const Status status = preprocess_row(steps, &scratch(0, i), &scratch(0, block), p,
                                           out + row * steps.n_variables);
      if (status != Status::ok) outcome = {status, row};
    }
  });
  return outcome;
}

}  // namespace detail

// Writes each row of X, after the steps, to `out` as `steps.n_variables` adjacent values. A failure
// names the first row that has one. Given no rows, it only checks that the steps fit X's width.
inline Outcome preprocess(const Table& X, const Steps& steps, double* out,
                          const Execution& execution = {}) {
  if (!detail::steps_fit(steps, X.cols())) return {Status::bad_shape};
  if (X.rows() == 0) return {};

  // A task takes about 0.1 ms, or, so that threads seldom wait for the same new page of `out`, a
  // thirty-second of a long job.
  const double time = detail::steps_time(steps, X.cols()) * detail::real(X.rows());
  const double wanted = std::max(std::min(time / 1e5, 32.0), time / 2e7);
  const Index tasks = std::min(X.rows(), 1 + static_cast<Index>(wanted));
  std::vector<Outcome> outcomes(static_cast<size_t>(tasks), {Status::interrupted});
  detail::Team team(execution);
  team.run(tasks, time, [&](Index task) {
    const Range rows = Range{0, X.rows()}.part(task, tasks);
    outcomes[static_cast<size_t>(task)] = detail::preprocess_rows(X, rows, steps, out);
  });

  for (const Outcome& outcome : outcomes) {
    if (outcome.status == Status::out_of_range) {
      const Outcome cause = find_non_finite(X);
      if (!cause.ok()) return cause;
    }
    if (!outcome.ok()) return outcome;
  }
  return {};
}

}  // namespace latentfit
