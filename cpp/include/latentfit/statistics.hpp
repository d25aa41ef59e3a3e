// The mean and standard deviation of each column, by the rule that the fits use.
#pragma once

#include "detail/standardiser.hpp"

namespace latentfit {

struct ColumnStatistics : Outcome {
  Vector mean;
  Vector std;  // with the divisor n - 1; zero for a constant column
};

inline ColumnStatistics column_statistics(const Table& x, const Execution& execution = {}) {
  using namespace detail;
  if (x.rows() < 2 || x.cols() == 0) return failure<ColumnStatistics>({Status::bad_shape});
  Team team(execution);
  const double zero = 0;
  Problem problem(x, Table(&zero, x.rows(), 1, 0, 0));
  const Outcome outcome = problem.measure(
      team, [&] { take_moments(problem.x, problem.y, problem.all, nullptr, team); });
  if (!outcome.ok()) return failure<ColumnStatistics>(outcome);
  Standardiser columns;
  columns.centre(problem.all.x, x.rows());
  columns.weigh(problem.x_origin, x.rows(), /*scale=*/false);
  return {{}, problem.x_origin + columns.mean, (columns.spread / real(x.rows() - 1)).cwiseSqrt()};
}

}  // namespace latentfit
