// Choosing the number of components from a cross-validation. Ties go to fewer.
#pragma once

#include <cmath>
#include <optional>

#include "cross_validation.hpp"

namespace latentfit {

enum class Rule {
  f_test,     // the fewest h with F_cdf(press[h] / min(press); n, n) < threshold (0.75)
  one_sigma,  // the fewest h with rmsecv[h] - threshold (1) standard errors < min(rmsecv)
  min_press,  // the lowest press
  q2,         // 1, then each next h while 1 - press[h] / rss[h - 1] >= threshold (0.0975)
};

namespace detail {

// The distribution function of F(n, n) at a ratio of at least 1. It is 1 - I_x(a, a), with a = n /
// 2 and x = 1 / (1 + ratio), and for x <= 1/2 the incomplete beta function is the series
//
//   I_x(a, a) = x^a (1 - x)^a / (a B(a, a)) · Σ x^k (2a)_k / (a + 1)_k
inline double f_distribution(double ratio, Index n) {
  const double a = real(n) / 2, x = 1 / (1 + ratio);
  double sum = 0;
  for (double k = 0, term = 1; term > kEpsilon * sum; ++k) {
    sum += term;
    term *= x * (2 * a + k) / (a + 1 + k);
  }
  const double log_beta = 2 * std::lgamma(a) - std::lgamma(2 * a);
  return 1 - std::exp(a * std::log(x * (1 - x)) - log_beta) * sum / a;
}

}  // namespace detail

// Several targets are pooled, each divided by its variance. It needs the fit on all rows, so every
// row must have been held out; otherwise, or if every target is constant, it gives 0.
inline Index select_components(const CrossValidation& cv, Rule rule = Rule::f_test,
                               std::optional<double> threshold = std::nullopt) {
  const Index last = cv.press.cols() - 1;
  const double n = detail::real(cv.n_held_out);
  Vector press = Vector::Zero(last + 1), rss = press, squared_bias = press;
  for (Index j = 0; j < cv.press.rows(); ++j) {
    const double total = cv.rss(j, 0);
    if (!(total > 0)) continue;
    press += cv.press.row(j).transpose() / total;
    rss += cv.rss.row(j).transpose() / total;
    squared_bias += cv.bias.row(j).cwiseAbs2().transpose() / total;
  }
  if (last < 1 || !(rss[0] > 0)) return 0;

  if (rule == Rule::q2) {
    Index h = 1;
    while (h < last && 1 - press[h + 1] / rss[h] >= threshold.value_or(0.0975)) ++h;
    return h;
  }
  const Index best = std::min_element(press.begin(), press.end()) - press.begin();
  const auto is_as_good = [&](Index h) {
    if (rule == Rule::f_test) {
      return detail::f_distribution(press[h] / press[best], cv.n_held_out) <
             threshold.value_or(0.75);
    }
    const double variance = std::max(press[h] - n * squared_bias[h], 0.0) / (n - 1);
    return std::sqrt(press[h]) - threshold.value_or(1) * std::sqrt(variance) <
           std::sqrt(press[best]);
  };
  Index h = rule == Rule::min_press ? best : 0;
  while (h < best && !is_as_good(h)) ++h;
  return h;
}

}  // namespace latentfit
