// One PLS fit: the recurrence on a fold's training rows, and the watch on its precision.
//
// With s the sum of the k training rows and D their scales, the fold's own cross-product matrix is
// D⁻¹ (G - s s'/k) D⁻¹, where the operator's G already leaves out the held-out rows. The fold
// applies the rest to the vector, on its way to the operator and back.
#pragma once

#include "nipals.hpp"
#include "operators.hpp"
#include "standardiser.hpp"

namespace latentfit::detail {

// What the folds of one run have in common.
struct Task {
  Index n_components = 0;
  bool scale = false, scale_y = false;
  bool keep_weights = false;
};

class Fold {
 public:
  enum class State {
    running,
    finished,
    imprecise,  // the operator has too few digits for it
    cancelled,  // the held-out rows outweigh the others; it must start from its own rows
  };

  State state = State::finished;
  const Problem* problem = nullptr;
  Index n_rows = 0;
  Standardiser x, y;  // without scaling, x has no weights
  Nipals nipals;

  void start(const Problem& data, const HeldOut& held_out, const Task& task, Digits digits,
             Team& team) {
    problem = &data;
    task_ = task;
    digits_ = digits;
    const Moments& training = training_moments(held_out, team);
    n_rows = training.count;
    x.centre(training.x, n_rows);
    y.centre(training.y, n_rows);
    if (held_out.count > 0 && has_cancelled()) {
      state = State::cancelled;
      return;
    }
    y.weigh(data.y_origin, n_rows, task.scale_y);
    if (task.scale) {
      x.weigh(data.x_origin, n_rows, true);
      trace_ = data.all.x.squares.dot(x.weight.cwiseAbs2());
      largest_offset_ = data.x_origin.cwiseProduct(x.weight).cwiseAbs().maxCoeff();
    } else {
      trace_ = data.all.x.squares.sum();
      largest_offset_ = data.largest_offset;
    }

    set_covariance(training.xy, training.y.sum);
    nipals.start(task.n_components, task.keep_weights);
    residual_norm_ = std::sqrt(y.total());
    fresh_s_norm_ = nipals.s_norm();
    coefficient_sizes_.setZero(y.mean.size());
    state = State::running;
    finish_if_spent(std::sqrt(trace_) * residual_norm_);
  }

  // Writes the vector that the operator is to multiply.
  void propose(Eigen::Ref<Vector> v) {
    nipals.propose();
    if (task_.scale) {
      v = nipals.r().cwiseProduct(x.weight);
    } else {
      v = nipals.r();
    }
  }

  // Takes z = G v, and keeps the component if it can be trusted.
  void advance(const Eigen::Ref<const Vector>& v, Eigen::Ref<Vector> z, const HeldOut& held_out,
               Team& team) {
    const double along_mean = real(n_rows) * x.mean.dot(v);
    if (task_.scale) {
      z = (z - along_mean * x.mean).cwiseProduct(x.weight);
    } else {
      z -= along_mean * x.mean;
    }
    // A component's strength is tt / (r'r trace G): at most 1, and 1e-32 where X is only rounding.
    const double rr = nipals.r().squaredNorm();
    nipals.measure(z, [&](double tt) { return tt < 1e-8 * rr * trace_; });
    const double tt = nipals.tt[nipals.count()], strength = tt / (rr * trace_);

    if (digits_ == Digits::half) {
      if (!has_digits_for(rr, tt, strength)) state = State::imprecise;
    } else if (digits_ != Digits::all && strength < 1e-8 && stands_out(held_out, v, tt, strength)) {
      state = State::imprecise;
    } else if (is_rounding_of_x(v, rr, tt)) {
      state = State::finished;
    } else if (strength < 1e-11) {
      // S has come down by subtraction, so its error is that of its largest past. A component this
      // weak would magnify it; take S afresh, and propose again.
      if (nipals.s_norm() < 1e-3 * fresh_s_norm_) return refresh_covariance(held_out, team);
      const double covariance = tt * nipals.Q.col(nipals.count()).norm();  // |S'r|
      if (covariance <= kNoise * std::sqrt(trace_ * rr) * residual_norm_) state = State::finished;
    }
    if (state != State::running) return;

    const double s_norm_before = nipals.s_norm();
    nipals.accept(z);
    finish_if_spent(strength < 1e-11 ? 0.0 : s_norm_before);
  }

  // For X and Y in the user's units, p × m.
  Matrix coefficients() const {
    Matrix b = Matrix::Zero(x.mean.size(), y.mean.size());
    add_product(nipals.R(), nipals.Q.leftCols(nipals.count()).transpose(), b);
    b.array().rowwise() *= y.divisors().transpose().array();
    if (task_.scale) b.array().colwise() *= x.weight.array();
    return b;
  }

  // Calls visit(rows, E, T) for each panel of `samples`. The columns of E are those rows, centred
  // and scaled as the training rows were, and the columns of T are their scores.
  template <class Visit>
  void score(const Centred& samples, Visit&& visit) {
    if (task_.scale) factors_ = (x.weight.array() > 0).select(x.weight, 1.0);
    Range{0, samples.rows()}.for_slices(samples.panel_height() / 4, [&](Range rows) {
      auto e = samples.read(rows, {0, samples.cols()}, panel_);
      for (Index i = 0; i < rows.count; ++i) {
        e.col(i) -= x.mean;
        if (task_.scale) e.col(i).array() *= factors_.array();
      }
      scores_.setZero(nipals.count(), rows.count);
      add_dots(nipals.R(), e, scores_);
      visit(rows, e, scores_);
    });
  }

 private:
  static constexpr double kNoise = 16 * kEpsilon;

  const Moments& training_moments(const HeldOut& held_out, Team& team) {
    if (held_out.count == 0) return problem->all;
    if (held_out.moments) {
      moments_ = *held_out.moments;
    } else {
      take_moments(held_out.x, held_out.y, moments_, nullptr, team);
    }
    moments_.complement(problem->all);
    return moments_;
  }

  // Whether subtracting the held-out rows has cost more than three digits of a variance in use.
  bool has_cancelled() const {
    constexpr double kLeft = 1e-3;
    const Moments& all = problem->all;
    if ((y.spread - kLeft * all.y.squares).minCoeff() < 0) return true;
    const auto margin = x.spread - kLeft * all.x.squares;
    return (task_.scale ? margin.minCoeff() : margin.sum()) < 0;
  }

  // S from X'F and the column sums of F, where F is Y or what is left of it.
  void set_covariance(const Matrix& xf, const Vector& f_sum) {
    nipals.S.resize(xf.rows(), xf.cols());
    for (Index j = 0; j < xf.cols(); ++j) {
      nipals.S.col(j) = (xf.col(j) - f_sum[j] * x.mean) * y.weight[j];
      if (task_.scale) nipals.S.col(j).array() *= x.weight.array();
    }
  }

  void refresh_covariance(const HeldOut& held_out, Team& team) {
    const Matrix b = coefficients();
    Vector offsets = y.mean;
    for (Index j = 0; j < b.cols(); ++j) offsets[j] -= b.col(j).dot(x.mean);
    const Residuals residuals(problem->x, problem->y, b, offsets, held_out, team);
    set_covariance(-residuals.gradient, -residuals.sum);
    nipals.clean();
    residual_norm_ = std::sqrt(residuals.squares.dot(y.weight.cwiseAbs2()));
    fresh_s_norm_ = nipals.s_norm();
    finish_if_spent(0);
  }

  // There is no covariance left if S is no more than the rounding of what it was computed from.
  void finish_if_spent(double source) {
    const bool is_spent = !(nipals.s_norm() > std::max(kNoise * source, 1e-150));
    if (is_spent || nipals.count() == task_.n_components) state = State::finished;
  }

  // A squared operator is off by about ε trace G. With b the coefficients so far, that moves the
  // predictions by ε trace G |b| sqrt(r'r / tt), which must stay small beside each target's spread.
  // The worst held-out error seen was 57 times this estimate, and the promise is 1e-7.
  bool has_digits_for(double rr, double tt, double strength) {
    if (!(strength > 1e-14) || tt <= rounding_of_x(rr * square(largest_offset_))) return false;
    double largest = 0;
    for (Index j = 0; j < y.weight.size(); ++j) {
      if (y.weight[j] == 0) continue;
      const double q = nipals.Q(j, nipals.count()) / y.weight[j];
      coefficient_sizes_[j] += square(q) * rr * (trace_ / y.spread[j]);
      largest = std::max(largest, coefficient_sizes_[j]);
    }
    return square(kEpsilon) * largest <= square(1.5e-9) * strength;
  }

  // Subtracting the held-out rows H puts an error of ε |H v|² into tt. That matters if it exceeds
  // the error of the rows form, ε tt / sqrt(strength).
  bool stands_out(const HeldOut& held_out, const Eigen::Ref<const Vector>& v, double tt,
                  double strength) {
    double squares = 0;
    Range{0, held_out.count}.for_slices(held_out.x.panel_height(), [&](Range rows) {
      scores_.setZero(rows.count, 1);
      add_dots(held_out.x.panel(rows, panel_), v, scores_);
      squares += scores_.squaredNorm();
    });
    return !(strength > 1e-15 && squares * std::sqrt(strength) < tt);
  }

  // Each stored value is rounded in proportion to its size before centring. Scores no larger than
  // that rounding would give are not a component: X is out of rank.
  bool is_rounding_of_x(const Eigen::Ref<const Vector>& v, double rr, double tt) const {
    if (tt > rounding_of_x(rr * square(largest_offset_))) return false;
    return !(tt > rounding_of_x(v.cwiseProduct(problem->x_origin).squaredNorm()));
  }

  double rounding_of_x(double squared_offset) const {
    return real(n_rows + x.mean.size()) * square(4 * kEpsilon) * squared_offset;
  }

  Task task_;
  Digits digits_ = Digits::all;
  double trace_ = 0;  // of G over all rows, in this fold's scales
  double largest_offset_ = 0, residual_norm_ = 0, fresh_s_norm_ = 0;
  Vector coefficient_sizes_;  // |b|² trace G / |y|², for each target
  Moments moments_;
  Vector factors_;
  Matrix panel_, scores_;
};

}  // namespace latentfit::detail
