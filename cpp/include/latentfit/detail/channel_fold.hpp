// A fold whose vectors have an entry for each channel, as in the textbook, and the watch on its
// precision.
//
// With s the sum of the k training rows and D their scales, the fold's own cross-product matrix is
// D⁻¹ (G - s s'/k) D⁻¹, where the operator's G already leaves out the held-out rows. The fold
// applies the rest to the vector, on its way to the operator and back.
#pragma once

#include "fold.hpp"

namespace latentfit::detail {

class ChannelFold final : public Fold {
 public:
  ChannelFold(const Problem& problem, const Task& task, Digits digits, bool is_compressed,
              Team& team)
      : Fold(problem, task, team), digits_(digits), is_compressed_(is_compressed) {}

  void propose(const Output& v) override {
    nipals.propose();
    if (task_.scale) {
      v.column(0) = nipals.r().cwiseProduct(x.weight);
    } else {
      v.column(0) = nipals.r();
    }
  }

  void advance(const Output& proposed, const Output& product) override {
    const auto v = proposed.column(0);
    auto z = product.column(0);
    const double along_mean = real(n_rows) * dot(x.mean, v);
    if (task_.scale) {
      z = (z - along_mean * x.mean).cwiseProduct(x.weight);
    } else {
      z -= along_mean * x.mean;
    }
    // A component's strength is tt / (r'r trace G): at most 1, and 1e-32 where X is only rounding.
    const double rr = dot(nipals.r(), nipals.r());
    nipals.measure(z, /*weak=*/digits_ == Digits::half ? 0.0 : 1e-8 * rr * trace_);
    const double tt = nipals.tt[nipals.count()], strength = tt / (rr * trace_);

    if (digits_ == Digits::half) {
      if (!has_digits_for(rr, tt, strength)) state = State::imprecise;
    } else if (digits_ != Digits::all && strength < 1e-8 && held_out_stands_out(v, tt, strength)) {
      state = State::imprecise;
    } else if (is_out_of_rank(v, rr, tt)) {
      state = State::finished;
    } else if (strength < 1e-11) {
      // S has come down by subtraction, so its error is that of its largest past. A component this
      // weak would magnify it; take S afresh, and propose again.
      if (nipals.s_norm() < 1e-3 * fresh_s_norm_) return refresh_covariance();
      const double covariance = tt * nipals.Q.col(nipals.count()).norm();  // |S'r|
      // Each entry of S is rounded in proportion to its own column of X.
      const double columns = v.cwiseAbs().dot(problem.all.x.squares.cwiseSqrt());
      if (covariance <= kNoise * columns * residual_norm_) state = State::finished;
    }
    if (state != State::running) return;

    const double s_norm_before = nipals.s_norm();
    nipals.accept(z);
    end_if_spent(strength < 1e-11 ? 0.0 : s_norm_before);
  }

  const Matrix& score(const HeldOut& samples, Range rows) override {
    auto e = samples.x.read(rows, {0, x.mean.size()}, panel_);
    for (Index i = 0; i < rows.count; ++i) {
      e.col(i) -= x.mean;
      if (task_.scale) x.apply_weights(e.col(i).data());
    }
    scores_.setZero(nipals.count(), rows.count);
    add_dots(nipals.R(), e, scores_);
    return scores_;
  }

 private:
  using Column = Eigen::Map<Vector>;
  static constexpr double kMostError = 1.5e-9;  // as estimated, over sd(y)

  void begin(const Moments& training) override {
    if (task_.scale) {
      x.weigh(problem.x_origin, n_rows, true);
      trace_ = problem.all.x.squares.dot(x.weight.cwiseAbs2());
      squared_offset_ = problem.x_origin.cwiseProduct(x.weight).cwiseAbs2().maxCoeff();
    }
    if (digits_ != Digits::all && held_out_->count > 0 && held_out_->count <= 4) {
      held_out_->x.read({0, held_out_->count}, {0, x.mean.size()}, few_rows_);
      held_out_->copy = &few_rows_;
    }
    set_covariance(training.xy, training.y.sum);
    nipals.start(task_.n_components, task_.keep_weights);
    residual_norm_ = std::sqrt(y.total());
    fresh_s_norm_ = nipals.s_norm();
    coefficient_sizes_.setZero(y.mean.size());
    y_explained_ = 0;
    end_if_spent(std::sqrt(trace_) * residual_norm_);
  }

  // A squared operator cannot tell no covariance from covariance that lies below its digits, as
  // that of the spectrum does beside a column of timestamps.
  void end_if_spent(double source) {
    finish_if_spent(source);
    const bool is_early = state == State::finished && nipals.count() < task_.n_components;
    if (is_early && digits_ == Digits::half) state = State::imprecise;
  }

  // S from X'F and the column sums of F, where F is Y or what is left of it.
  void set_covariance(const Matrix& xf, const Vector& f_sum) {
    auto s = nipals.resize(xf.rows(), xf.cols());
    for (Index j = 0; j < xf.cols(); ++j) {
      s.col(j) = (xf.col(j) - f_sum[j] * x.mean) * y.weight[j];
      if (task_.scale) s.col(j).array() *= x.weight.array();
    }
  }

  void refresh_covariance() {
    const Matrix b = coefficients();
    Vector offsets = y.mean;
    for (Index j = 0; j < b.cols(); ++j) offsets[j] -= dot(b.col(j), x.mean);
    const Residuals residuals(problem.x, problem.y, b, offsets, *held_out_, team_);
    set_covariance(-residuals.gradient, -residuals.sum);
    nipals.clean();
    residual_norm_ = std::sqrt(residuals.squares.dot(y.weight.cwiseAbs2()));
    fresh_s_norm_ = nipals.s_norm();
    end_if_spent(0);
  }

  // A squared operator is off by about ε trace G. With b the coefficients so far, that moves the
  // predictions by ε trace G |b| sqrt(r'r / tt), which must stay small beside each target's spread.
  // The worst held-out error seen was 57 times this estimate, and the promise is 1e-7.
  bool has_digits_for(double rr, double tt, double strength) {
    if (!(strength > 1e-14) || tt <= rounding_of_x(rr * squared_offset_)) return false;
    for (Index j = 0; j < y.weight.size(); ++j) {
      coefficient_sizes_[j] += square(nipals.Q(j, nipals.count())) * rr * trace_;
      const double yy = y.spread[j] * square(y.weight[j]);
      if (square(kEpsilon) * coefficient_sizes_[j] > square(kMostError) * strength * yy)
        return false;
    }
    if (!is_compressed_) return true;
    // Coordinates from X X' put that error into S too, in proportion to what is left of Y. It turns
    // a component that explains little of that remainder.
    const double explained = tt * nipals.Q.col(nipals.count()).squaredNorm();
    const double left = square(residual_norm_) - (y_explained_ += explained);
    return kEpsilon * left <= kMostError * strength * std::sqrt(explained) * residual_norm_;
  }

  // Subtracting the held-out rows H puts an error of ε |H v|² into tt. That matters if it exceeds
  // the error of the rows form, ε tt / sqrt(strength).
  bool held_out_stands_out(const Column& v, double tt, double strength) {
    double squares = 0;
    Range{0, held_out_->count}.for_slices(held_out_->x.panel_height(), [&](Range rows) {
      scores_.setZero(rows.count, 1);
      add_dots(held_out_->x.panel(rows, panel_), v, scores_);
      squares += scores_.squaredNorm();
    });
    return !(strength > 1e-15 && squares * std::sqrt(strength) < tt);
  }

  // Scores no larger than the rounding of X would give are not a component.
  bool is_out_of_rank(const Column& v, double rr, double tt) const {
    if (tt > rounding_of_x(rr * squared_offset_)) return false;
    return !(tt > rounding_of_x(v.cwiseProduct(problem.x_origin).squaredNorm()));
  }

  const Digits digits_;
  const bool is_compressed_;
  double residual_norm_ = 0, fresh_s_norm_ = 0, y_explained_ = 0;
  Matrix few_rows_;
  Vector coefficient_sizes_;  // |b|² trace G, for each target
};

}  // namespace latentfit::detail
