// NIPALS without deflating X (Dayal and MacGregor, J. Chemometrics 11, 1997).
//
// With X and Y centred and scaled, G = X'X, and S = X'Y to begin with, each component is
//
//   w  = the leading left singular vector of S      the weights
//   r  = w - R (P'w)                                so that the scores are t = X r
//   z  = G r,   tt = r'z                            tt is t't
//   p  = z / tt,   q = S'r / tt                     the loadings of X and of Y
//   S -= z q'
//
// where R, P and Q hold the earlier r, p and q. These are the w, p and q of the textbook's
// algorithm, and the coefficients are R Q'. The caller supplies z, so one recurrence serves every
// form of G, and many folds can wait for their z together.
#pragma once

#include "centred.hpp"
#include "eigenvector.hpp"

namespace latentfit::detail {

class Nipals {
 public:
  Matrix Q;   // m × A
  Vector tt;  // A

  explicit Nipals(Team& team) : team_(team) {}

  // Returns S, p × m, for the caller to fill before start().
  Eigen::Block<Matrix> resize(Index p, Index m) {
    p_ = p;
    return reserve(covariance_, p, m);
  }

  void start(Index max_components, bool keep_weights) {
    count_ = 0;
    keep_weights_ = keep_weights;
    if (keep_weights) reserve(weights_, p_, max_components);
    reserve(rotations_, p_, max_components);
    reserve(loadings_, p_, max_components);
    Q.resize(m(), max_components);
    tt.resize(max_components);
    overlaps_.resize(max_components);
    clean_norm_ = take_norm();
  }

  Index count() const { return count_; }
  double s_norm() const { return s_norm_; }
  auto S() const { return covariance_.topRows(p_); }
  auto W() const { return weights_.topLeftCorner(p_, count_); }
  auto R() const { return rotations_.topLeftCorner(p_, count_); }
  auto P() const { return loadings_.topLeftCorner(p_, count_); }
  auto r() const { return Vector::Map(&rotations_(0, count_), p_); }

  // Finds w and r for the next component. S must not be zero.
  void propose() {
    auto w = next(rotations_);
    if (m() == 1) {
      w = S().col(0) * (1 / s_norm_);
    } else if (m() <= p_ || p_ > LeadingEigenvector::kLargestToForm) {
      combine(S(), w);
    } else {
      add_product(S(), S().transpose(), eigenvector_.cleared(p_));
      w = eigenvector_.solve();
    }
    if (keep_weights_) next(weights_) = w;
    subtract_projection(R(), P(), w);
  }

  // The same where the inner product of u and v is u'K v, given K S. Returns the singular value.
  double propose(const Input& image) {
    const double singular_value = combine(image, next(rotations_));
    subtract_projection(R(), P(), next(rotations_));
    return singular_value;
  }

  // Given z = G r, finds tt and q. If tt is below `weak`, z is first made orthogonal to the earlier
  // r, as it is in exact arithmetic: its rounding error lies mostly along the strong directions of
  // X, and would swamp the loadings of a weak component.
  template <class Z>
  void measure(Z& z, double weak) {
    tt[count_] = dot(r(), z);
    if (tt[count_] < weak) {
      subtract_projection(P(), R(), z);
      tt[count_] = dot(r(), z);
    }
    for (Index j = 0; j < m(); ++j) Q(j, count_) = dot(S().col(j), r()) / tt[count_];
  }

  // Keeps the component that was measured.
  template <class Z>
  void accept(const Z& z) {
    next(loadings_) = z * (1 / tt[count_]);
    for (Index j = 0; j < m(); ++j) column_of_s(j) -= Q(j, count_) * z;
    ++count_;
    if (take_norm() < 1e-4 * clean_norm_) clean();
  }

  // R'S is zero in exact arithmetic. As S shrinks, the rounding left by its larger past would come
  // to outweigh it, and w would repeat the earlier weights.
  void clean() {
    for (Index j = 0; j < m(); ++j) subtract_projection(P(), R(), column_of_s(j));
    clean_norm_ = take_norm();
  }

 private:
  using Column = Eigen::Map<Vector>;

  Index m() const { return covariance_.cols(); }
  Column next(Matrix& vectors) { return {&vectors(0, count_), p_}; }
  Column column_of_s(Index j) { return {&covariance_(0, j), p_}; }

  double take_norm() {
    double squares = 0;
    for (Index j = 0; j < m(); ++j) squares += dot(S().col(j), S().col(j));
    return s_norm_ = std::sqrt(squares);
  }

  // x -= along (across' x)
  void subtract_projection(const Input& along, const Input& across, const Output& x) {
    auto overlaps = overlaps_.head(count_);
    overlaps.setZero();
    add_dots(across, x, overlaps);
    overlaps = -overlaps;
    add_product(along, overlaps, x);
  }

  // w = S c / σ, where c and σ² are the leading eigenvector and eigenvalue of S'S. Returns σ.
  double combine(const Input& image, Column w) {
    Vector& c = eigenvector_.solve(S(), image, team_);
    const double singular_value = std::sqrt(eigenvector_.eigenvalue());
    c *= 1 / singular_value;
    w.setZero();
    add_product(image, c, w);
    return singular_value;
  }

  Team& team_;
  Index p_ = 0, count_ = 0;
  bool keep_weights_ = false;
  double s_norm_ = 0, clean_norm_ = 0;
  Matrix covariance_, weights_, rotations_, loadings_;
  Vector overlaps_;
  LeadingEigenvector eigenvector_;
};

}  // namespace latentfit::detail
