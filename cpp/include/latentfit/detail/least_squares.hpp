// The cost that gradient descent minimises, J = (|A θ - y|² + l2 |θ without its first entry|²) /
// 2n.
//
// A is a column of ones (of zeros without an intercept) beside (X - shift) * weight, where the
// shift and the weights standardise X or leave it raw. A itself is never formed: every product is
// taken about the origin of X, and corrected for the difference.
#pragma once

#include "setup.hpp"
#include "standardiser.hpp"

namespace latentfit::detail {

// A model in the user's units: y - y_origin = (x - x_origin)' coef + level.
struct Line {
  Vector coef;
  double level = 0;
};

struct Slope {
  Vector gradient;  // of J with respect to θ
  double cost = 0;
  double cost_noise = 0;  // a cost below this is only rounding
  // The size of the gradient on standardised columns, in the units of y, and its rounding error.
  double size = 0, size_noise = 0;
};

class LeastSquares {
 public:
  LeastSquares(const Setup& setup, bool scale, bool fit_intercept, double l2, Team& team)
      : setup_(setup),
        data_(setup.problem()),
        team_(team),
        n_(real(data_.all.count)),
        p_(data_.x.cols()),
        ones_(fit_intercept),
        l2_(l2) {
    x_.centre(data_.all.x, data_.all.count);
    x_.weigh(data_.x_origin, data_.all.count, scale);
    const Eigen::ArrayXd raw_squares =
        x_.spread.array() + n_ * (data_.x_origin + x_.mean).array().square();
    const bool is_centred = scale && fit_intercept;
    origin_less_shift_ = is_centred ? Vector(-x_.mean) : data_.x_origin;
    if (is_centred) {
      weight_ = x_.weight;
    } else if (scale) {
      weight_ = (raw_squares > 1e-290).select((n_ / raw_squares).sqrt(), 0.0);
    } else {
      weight_.setOnes(p_);
    }
    const Eigen::ArrayXd centred_squares = fit_intercept ? x_.spread.array() : raw_squares;
    const Eigen::ArrayXd weight_squared = weight_.array().square();
    curvature_ = ((is_centred ? centred_squares : raw_squares) * weight_squared + l2) / n_;
    column_size_ = ((centred_squares * weight_squared + l2) / n_).sqrt();
  }

  Index size() const { return p_ + 1; }

  // Of the Hessian, so a bound on its largest eigenvalue.
  double trace() const { return ones_ + curvature_.sum(); }

  // The size of the smallest column of A beside that of the largest.
  double grading() const {
    const double largest = std::max(ones_, curvature_.maxCoeff());
    const double smallest = (curvature_ > 0).select(curvature_, largest).minCoeff();
    return largest > 0 ? std::sqrt(std::min(smallest, ones_ > 0 ? 1.0 : largest) / largest) : 1.0;
  }

  // What the size of a gradient is measured against: sd(y), or the size of y if that is no guide.
  double y_size() const {
    Standardiser y;
    y.centre(data_.all.y, data_.all.count);
    y.weigh(data_.y_origin, data_.all.count, false);
    if (ones_ > 0 && y.spread[0] > 0) return std::sqrt(y.spread[0] / (n_ - 1));
    return std::sqrt(y.spread[0] / n_ + square(data_.y_origin[0] + y.mean[0]));
  }

  // A column that scaling has dropped, because it is constant, gives its share to the intercept.
  Line line_through(double intercept, const Vector& coef) const {
    const double level = (intercept - data_.y_origin[0]) + data_.x_origin.dot(coef);
    return {(weight_.array() > 0).select(coef, 0.0), level};
  }

  // θ += change
  void move(Line& line, const Vector& change) const {
    const Line step = as_line(change);
    line.coef += step.coef;
    line.level += step.level;
    if (ones_ == 0) line = line_through(0, line.coef);
  }

  // The Hessian's product with v.
  Vector curve(const Vector& v) const {
    const Line line = as_line(v);
    return to_gradient(gram_times(line.coef) + line.level * data_.all.x.sum,
                       data_.all.x.sum.dot(line.coef) + n_ * line.level, v.tail(p_));
  }

  // With `needs_cost`, the rows are read again if the moments give too few digits of the cost.
  Slope slope_at(const Line& line, bool needs_cost) const {
    const Moments& all = data_.all;
    const Vector theta = (weight_.array() > 0).select(line.coef.cwiseQuotient(weight_), 0.0);
    const double penalty = l2_ * theta.squaredNorm();
    const double terms =
        all.y.squares[0] + n_ * square(line.level) + all.x.squares.dot(line.coef.cwiseAbs2());
    // For the residuals e: X'e about the origin, their sum and their sum of squares.
    Vector xe = gram_times(line.coef) + line.level * all.x.sum - all.xy;
    double sum = all.x.sum.dot(line.coef) + n_ * line.level - all.y.sum[0];
    const double ye = all.xy.col(0).dot(line.coef) + line.level * all.y.sum[0] - all.y.squares[0];
    double squares = xe.dot(line.coef) + sum * line.level - ye;
    if (needs_cost && squares + penalty < kTrustedFall * terms) {
      const Residuals e(data_.x, data_.y, line.coef, Vector::Constant(1, line.level), {}, team_);
      xe = e.gradient, sum = e.sum[0], squares = e.squares[0];
    }

    Slope slope{to_gradient(xe, sum, theta), (squares + penalty) / (2 * n_)};
    slope.cost_noise = square(16 * kEpsilon) * terms / n_;
    // On raw columns a gradient can be tiny far from the minimum, so it is judged on standard ones.
    Eigen::ArrayXd centred = slope.gradient.tail(p_);
    if (ones_ > 0) centred = ((xe - sum * x_.mean).cwiseProduct(weight_) + l2_ * theta) / n_;
    const double slopes = (column_size_ > 0).select(centred / column_size_, 0.0).square().sum();
    slope.size = std::sqrt(square(slope.gradient[0]) + slopes);
    const double parts =
        (theta.array().abs() * column_size_).sum() + std::sqrt(all.y.squares[0] / n_);
    slope.size_noise = 4 * kEpsilon * std::sqrt(real(size())) * parts;
    return slope;
  }

  // A cost that comes from a subtraction keeps ten digits while it is this share of the terms.
  static constexpr double kTrustedFall = 1e-5;

 private:
  // A v, as a line.
  Line as_line(const Vector& v) const {
    Line line{v.tail(p_).cwiseProduct(weight_)};
    line.level = ones_ * v[0] + origin_less_shift_.dot(line.coef);
    return line;
  }

  // (A'e + l2 θ) / n, from X'e about the origin and the sum of e.
  Vector to_gradient(const Vector& xe, double sum, const Vector& theta) const {
    Vector gradient(size());
    gradient[0] = ones_ * sum / n_;
    gradient.tail(p_) = ((xe + sum * origin_less_shift_).cwiseProduct(weight_) + l2_ * theta) / n_;
    return gradient;
  }

  Vector gram_times(const Vector& v) const {
    Vector z = Vector::Zero(p_);
    const HeldOut none;
    if (!v.isZero(0)) setup_.products().add_products(v, z, &none, /*split=*/true, team_);
    return z;
  }

  const Setup& setup_;
  const Problem& data_;
  Team& team_;
  const double n_;
  const Index p_;
  const double ones_, l2_;
  Standardiser x_;
  Vector weight_, origin_less_shift_;
  Eigen::ArrayXd curvature_;    // the diagonal of the Hessian, after its first entry
  Eigen::ArrayXd column_size_;  // its square root, as if the columns were centred
};

}  // namespace latentfit::detail
