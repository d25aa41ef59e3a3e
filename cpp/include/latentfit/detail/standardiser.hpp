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

  // Finds the constant columns and the weights, after centre().
  void weigh(const Vector& origin, Index count, bool scale) {
    // A column is constant if its spread, a sum of `count` squares, is no more than rounding.
    const double rounding = real(count) * square(2 * kEpsilon);
    weight.resize(mean.size());
    for (Index j = 0; j < mean.size(); ++j) {
      const bool varies = spread[j] > rounding * square(origin[j] + mean[j]) + kTiny;
      spread[j] = varies ? spread[j] : 0.0;
      weight[j] = varies ? 1.0 : 0.0;
    }
    if (scale) weight.array() *= (real(count - 1) / (spread.array() + (1 - weight.array()))).sqrt();
  }

  // The sum of squares of all the standardised values.
  double total() const { return spread.dot(weight.cwiseAbs2()); }

  // What each column is divided by. A constant one is left as it is.
  Vector divisors() const { return (weight.array() > 0).select(weight.array(), 1.0).inverse(); }

 private:
  static constexpr double kTiny = 1e-290;  // below this, 1 / sd² could overflow
};

}  // namespace latentfit::detail
