// Linear regression by batch gradient descent: θ ← θ - α ∇J, all parameters at once.
//
// J is quadratic, so each gradient follows from the last, g ← g - α H g, and every iterate lies in
// the span of g, H g, H² g ... In an orthonormal basis of that span H is tridiagonal, and a step
// costs a few operations for each basis vector. The basis grows only when the iterates reach its
// edge, so they are the textbook's to rounding, for far fewer products with X than there are steps.
#pragma once

#include <optional>
#include <vector>

#include "detail/lanczos.hpp"
#include "detail/least_squares.hpp"
#include "prediction.hpp"

namespace latentfit {

struct DescentOptions {
  static constexpr double kDefaultTolerance = 1e-12;

  // By default 1 / L, where L is the largest eigenvalue of the Hessian.
  std::optional<double> learning_rate;
  Index max_iter = 1'000'000;
  // Stop when the gradient on standardised columns is below tol · sd(y). Without it, take every
  // step.
  std::optional<double> tol = kDefaultTolerance;
  bool scale = true;
  bool fit_intercept = true;
  double l2 = 0;
  Vector start;  // the intercept and the p coefficients, in the user's units; empty for zero
  Form form = Form::automatic;  // rows or gram
  Execution execution;
};

struct LinearModel : LinearMap {
  std::vector<double> cost_history;  // after each step
  bool converged = false;
  double learning_rate = 0;  // with Status::unstable_step, the largest stable one
};

namespace detail {

// The largest eigenvalue L of the Hessian. It may stop early, with a lower value, once it is sure
// that L is below `enough`.
inline double largest_curvature(const LeastSquares& cost, double enough, Team& team) {
  if (cost.trace() <= enough) return 0;
  Lanczos basis([&](const Vector& v) { return cost.curve(v); }, scattered_start(cost.size()));
  for (double estimate = 0;;) {
    const bool is_complete = basis.grow(team);
    const double previous = std::exchange(estimate, basis.largest_eigenvalue());
    const bool is_settled = is_complete || !(estimate - previous > 1e-12 * estimate);
    // After k steps, the chance of being short by a share ε falls as exp(-(2k - 1) sqrt(ε)).
    const double margin = estimate < enough ? 1 - estimate / enough : 0.0;
    const bool is_sure = real(2 * basis.size() - 1) * std::sqrt(margin) > 30;
    if (is_settled || is_sure || team.stopped()) return estimate;
  }
}

// Takes steps from the point that has `slope`, adds their costs to `history`, and returns the
// change in θ. It ends after `steps`, when the gradient has fallen by the factor `fall`, or when
// the cost, which it carries by subtraction, must be taken afresh.
inline Vector descend(const LeastSquares& cost, const Slope& slope, double alpha, Index steps,
                      double fall, std::vector<double>& history, Team& team) {
  const double unit = slope.gradient.stableNorm();
  if (unit == 0) {
    history.resize(history.size() + (fall > 0 ? 1 : steps), slope.cost);
    return Vector::Zero(cost.size());
  }
  Lanczos basis([&](const Vector& v) { return cost.curve(v); }, slope.gradient);
  // The coordinates of the gradient and of the change, in units of the first gradient. A zero at
  // each end of g, and at the start of b, saves the loop below from treating the ends apart.
  std::vector<double> g{0, 1, 0}, next = g, change{0}, b{0, basis.beside[0]};
  const double lowest_cost =
      slope.cost > slope.cost_noise ? LeastSquares::kTrustedFall * slope.cost : -1;
  const double negligible = square(kEpsilon * cost.grading());
  const double all_steps = real(steps) + static_cast<double>(history.size());
  double j = slope.cost, largest = basis.diagonal[0];

  for (Index step = 1; step <= steps; ++step) {
    const Index d = basis.size();
    const double* a = basis.diagonal.data();
    for (Index i = 0; i < d; ++i) {
      change[i] -= alpha * g[i + 1];
      next[i + 1] = g[i + 1] - alpha * (b[i] * g[i] + a[i] * g[i + 1] + b[i + 1] * g[i + 2]);
    }
    const auto before = Vector::Map(&g[1], d), after = Vector::Map(&next[1], d);
    // J falls by the length of the step times the mean of the slopes at its two ends.
    j -= 0.5 * (alpha * unit) * unit * before.dot(before + after);
    double remaining = after.squaredNorm();
    g.swap(next);
    history.push_back(std::max(j, 0.0));

    // The part of the gradient that lies outside the basis.
    const double outside = b[d] * change[d - 1];
    if (square(outside) > negligible * (largest * Vector::Map(change.data(), d)).squaredNorm()) {
      if (basis.is_full() || team.stopped()) break;
      basis.extend();
      g.insert(g.end() - 1, outside);
      next.push_back(0), change.push_back(0), b.push_back(basis.beside.back());
      largest = std::max(largest, basis.diagonal.back());
      remaining += square(outside);
    }
    if (j < lowest_cost || remaining < square(fall)) break;
    if (remaining < 1e-200) std::fill(g.begin(), g.end(), 0.0);  // subnormal numbers are slow
    if (step % 1024 == 0) {
      team.set_progress(static_cast<double>(history.size()) / all_steps);
      if (team.stopped()) break;
    }
  }
  return unit * basis.combine(change.data());
}

inline Outcome check_descent(const Table& x, const Table& y, const DescentOptions& options) {
  const bool has_start = options.start.size() > 0;
  if (x.rows() == 0 || x.cols() == 0 || y.rows() != x.rows() || y.cols() != 1 ||
      (has_start && options.start.size() != x.cols() + 1)) {
    return {Status::bad_shape};
  }
  const auto is_size = [](double value) { return value >= 0 && std::isfinite(value); };
  const bool is_valid = options.max_iter > 0 && options.learning_rate.value_or(1) > 0 &&
                        is_size(options.tol.value_or(0)) && is_size(options.l2) &&
                        options.start.allFinite() && options.form <= Form::gram &&
                        (options.fit_intercept || !has_start || options.start[0] == 0);
  return {is_valid ? Status::ok : Status::bad_option};
}

}  // namespace detail

// X is n × p and y is n × 1. It minimises J = (Σ residual² + l2 Σ coefficient²) / 2n.
inline LinearModel gradient_descent(const Table& x, const Table& y,
                                    const DescentOptions& options = {}) {
  using namespace detail;
  if (const Outcome bad = check_descent(x, y, options); !bad.ok()) return failure<LinearModel>(bad);
  const Index n = x.rows(), p = x.cols();
  // The basis for k steps has at most about 6 sqrt(k) vectors, and each costs one product.
  const Index reach = 3 * static_cast<Index>(std::sqrt(real(options.max_iter)));
  const Index products = 10 + std::min({n, p, options.max_iter, reach});
  const Form form =
      options.form == Form::automatic ? Shape{n, p, 1, products}.fastest_form() : options.form;
  Team team(options.execution);
  Problem problem(x, y);
  const Partition none;
  // Large data are never copied, however many products there are.
  const Setup setup(problem, none, form, n * p < 100'000 ? products : 0, team);
  if (!setup.outcome.ok()) return failure<LinearModel>(setup.outcome);
  const LeastSquares cost(setup, options.scale, options.fit_intercept, options.l2, team);

  LinearModel model;
  const double limit =
      largest_curvature(cost, options.learning_rate ? 2 / *options.learning_rate : 0.0, team);
  model.learning_rate = options.learning_rate.value_or(limit > 0 ? 1 / limit : 1.0);
  if (!team.was_stopped() && !(model.learning_rate * limit <= 2)) {
    model.status = Status::unstable_step;
    model.learning_rate = 2 / limit;
    return model;
  }

  const Vector start = options.start.size() > 0 ? options.start : Vector::Zero(p + 1);
  Line line = cost.line_through(start[0], start.tail(p));
  double intercept = start[0];  // of raw columns; it may be too small for `line` to hold
  Slope slope = cost.slope_at(line, /*needs_cost=*/true);
  if (!(slope.cost < 1e150)) return failure<LinearModel>({Status::out_of_range});
  const double y_size = cost.y_size() > 0 ? cost.y_size() : std::sqrt(2 * slope.cost);
  const double tolerance = options.tol.value_or(DescentOptions::kDefaultTolerance) * y_size;
  std::vector<double>& history = model.cost_history;
  if (!options.tol) history.reserve(options.max_iter);

  for (Index left = options.max_iter; left > 0 && !(options.tol && model.converged);) {
    const double fall =
        options.tol ? std::clamp((tolerance + slope.size_noise) / (slope.size + 1e-300), 1e-15, 0.5)
                    : 0.0;
    const double cost_before = slope.cost;
    const Vector change = descend(cost, slope, model.learning_rate, left, fall, history, team);
    cost.move(line, change);
    intercept += change[0];
    left = options.max_iter - static_cast<Index>(history.size());
    const bool has_lost_digits = history.back() < LeastSquares::kTrustedFall * cost_before;
    slope = cost.slope_at(line, has_lost_digits);
    if (team.stopped()) return failure<LinearModel>({Status::interrupted});
    if (has_lost_digits) history.back() = slope.cost;
    slope.cost = history.back();
    model.converged = slope.size <= tolerance + slope.size_noise;
  }

  model.coef = line.coef;
  const bool is_centred = options.scale && options.fit_intercept;
  model.x_mean = is_centred ? problem.x_origin : Vector::Zero(p);
  model.y_offset.setConstant(1, is_centred ? problem.y_origin[0] + line.level : intercept);
  return model;
}

}  // namespace latentfit
