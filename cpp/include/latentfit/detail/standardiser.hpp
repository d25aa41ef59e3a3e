// The means and scales of one fold's training rows.
#pragma once

#include "moments.hpp"

namespace latentfit::detail {

// For the columns of X or of Y: the standardised value is (value - origin - mean) * weight.
struct Standardiser {
  Vector mean;    // about the origin
  Vector spread;  // the sum of squares about the mean; zero for a constant column
  Vector weight;  // 1 / sd if scaled and 1 if not; zero for a constant column

  void centre(const ColumnSums& sums, Index count) {
    mean = sums.sum * (1 / real(count));
    spread = sums.spread(count);
  }

  // 1 / sd², or zero for a constant column, while the weights are still 1 and 0.
  auto squared_scaling(Index count) const {
    return (real(count - 1) * weight.array() / (spread.array() + (1 - weight.array()))).matrix();
  }

  // Finds the constant columns and the weights, after centre().
  void weigh(const Vector& origin, Index count, bool scale) {
    // A column is constant if its spread, a sum of `count` squares, is no more than rounding.
    const double rounding = real(count) * square(2 * kEpsilon);

    weight = (spread.array() > rounding * (origin + mean).array().square() + kTiny).cast<double>();
    spread = spread.cwiseProduct(weight).cwiseAbs();
    if (scale) weight = squared_scaling(count).cwiseSqrt();
  }

  // Scales a centred sample. A constant column is left as it is.
  void apply_weights(double* sample) const {
    for (Index j = 0; j < weight.size(); ++j) sample[j] *= weight[j] + (weight[j] == 0);
  }

  // The sum of squares of all the standardised values.
  double total() const { return spread.dot(weight.cwiseAbs2()); }

  // What each column is divided by. A constant one is left as it is.
  Vector divisors() const { return (weight.array() > 0).select(weight.array(), 1.0).inverse(); }

 private:
  static constexpr double kTiny = 1e-290;  // below this, 1 / sd² could overflow
};

}  // namespace latentfit::detail
