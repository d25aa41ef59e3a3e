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

namespace latentfit::detail {

// The leading eigenvector of a positive semi-definite matrix, by squaring it until it has rank one.
// This takes a few small products, and unlike power iteration from a fixed vector it cannot start
// orthogonal to the answer.
class LeadingEigenvector {
 public:
  Matrix matrix;  // the input, which is overwritten

  // The result is not normalised.
  auto solve() {
    constexpr int kMostSquarings = 64;  // by then what is left is a tie, and any column will do
    for (int squaring = 0; squaring < kMostSquarings; ++squaring) {
      matrix *= 1 / matrix.trace();
      squared_.setZero(matrix.rows(), matrix.cols());
      add_product(matrix, matrix, squared_);
      matrix.swap(squared_);
      // The shortfall is twice the share of the other eigenvalues, which has now been squared.
      if (1 - matrix.trace() < 1e-8) break;
    }
    Index largest;
    matrix.diagonal().maxCoeff(&largest);
    return matrix.col(largest);
  }

 private:
  Matrix squared_;
};

class Nipals {
 public:
  Matrix S;   // p × m; the caller fills it before start()
  Matrix Q;   // m × A
  Vector tt;  // A

  void start(Index max_components, bool keep_weights) {
    count_ = 0;
    keep_weights_ = keep_weights;
    reserve(weights_, S.rows(), keep_weights ? max_components : 1);
    reserve(rotations_, S.rows(), max_components);
    reserve(loadings_, S.rows(), max_components);
    Q.resize(S.cols(), max_components);
    tt.resize(max_components);
    overlaps_.resize(max_components, S.cols());
    s_norm_ = clean_norm_ = S.norm();
  }

  Index count() const { return count_; }
  double s_norm() const { return s_norm_; }
  auto W() const { return weights_.topLeftCorner(S.rows(), count_); }
  auto R() const { return rotations_.topLeftCorner(S.rows(), count_); }
  auto P() const { return loadings_.topLeftCorner(S.rows(), count_); }
  auto r() const { return rotations_.col(count_).head(S.rows()); }

  // Finds w and r for the next component. S must not be zero.
  void propose() {
    auto w = weights_.col(keep_weights_ ? count_ : 0).head(S.rows());
    if (S.cols() == 1) {
      w = S * (1 / s_norm_);
    } else {
      find_singular_vector(w);
    }
    auto next_r = rotations_.col(count_).head(S.rows());
    next_r = w;
    subtract_projection(R(), P(), next_r);
  }

  // Given z = G r, finds tt and q. With `weak`, z is first made orthogonal to the earlier r, as it
  // is in exact arithmetic: its rounding error lies mostly along the strong directions of X, and
  // would swamp the loadings of a weak component.
  template <class Z, class IsWeak>
  void measure(Z&& z, IsWeak&& is_weak) {
    tt[count_] = r().dot(z);
    if (is_weak(tt[count_])) {
      subtract_projection(P(), R(), z);
      tt[count_] = r().dot(z);
    }
    for (Index j = 0; j < S.cols(); ++j) Q(j, count_) = S.col(j).dot(r()) / tt[count_];
  }

  // Keeps the component that was measured.
  template <class Z>
  void accept(const Z& z) {
    loadings_.col(count_).head(S.rows()) = z * (1 / tt[count_]);
    for (Index j = 0; j < S.cols(); ++j) S.col(j) -= Q(j, count_) * z;
    ++count_;
    s_norm_ = S.norm();
    if (s_norm_ < 1e-4 * clean_norm_) clean();
  }

  // R'S is zero in exact arithmetic. As S shrinks, the rounding left by its larger past would come
  // to outweigh it, and w would repeat the earlier weights.
  void clean() {
    subtract_projection(P(), R(), S);
    s_norm_ = clean_norm_ = S.norm();
  }

 private:
  // x -= along (across' x)
  void subtract_projection(const Input& along, const Input& across, const Output& x) {
    auto overlaps = overlaps_.topLeftCorner(count_, x.cols);
    overlaps.setZero();
    add_dots(across, Input(x.data, x.rows, x.cols, 1, x.stride), overlaps);
    overlaps = -overlaps;
    add_product(along, overlaps, x);
  }

  // From the smaller of S'S and S S'.
  template <class Column>
  void find_singular_vector(Column&& w) {
    const Index size = std::min(S.rows(), S.cols());
    eigenvector_.matrix.setZero(size, size);
    if (S.cols() <= S.rows()) {
      add_dots(S, S, eigenvector_.matrix);
      w.setZero();
      add_product(S, eigenvector_.solve(), w);
    } else {
      add_product(S, S.transpose(), eigenvector_.matrix);
      w = eigenvector_.solve();
    }
    w *= 1 / w.norm();
  }

  Index count_ = 0;
  bool keep_weights_ = false;
  double s_norm_ = 0, clean_norm_ = 0;
  Matrix weights_, rotations_, loadings_, overlaps_;
  LeadingEigenvector eigenvector_;
};

}  // namespace latentfit::detail
