// An orthonormal basis of v, H v, H² v ... in which the Hessian H is a tridiagonal T.
#pragma once

#include <Eigen/Eigenvalues>
#include <cstdint>
#include <vector>

#include "least_squares.hpp"

namespace latentfit::detail {

class Lanczos {
 public:
  // For the d vectors so far. The last entry of `beside` leads out of their span.
  std::vector<double> diagonal, beside;

  Lanczos(const LeastSquares& cost, const Vector& start)
      : cost_(cost), next_(start.stableNormalized()), basis_(cost.size(), 0) {
    extend();
  }

  Index size() const { return static_cast<Index>(diagonal.size()); }
  bool is_full() const { return size() >= std::max<Index>(kMostValues / cost_.size(), 8); }

  void extend() {
    const Index d = size();
    if (d == basis_.cols())
      basis_.conservativeResize(Eigen::NoChange, std::max<Index>(8, d + d / 2));
    basis_.col(d) = next_;
    next_ = cost_.curve(next_);
    diagonal.push_back(next_.dot(basis_.col(d)));
    // Twice is enough to make a vector orthogonal, unless nothing but rounding is left of it.
    const double after_once = orthogonalise(), after_twice = orthogonalise();
    const bool is_complete = size() == cost_.size() || !(after_twice > 0.5 * after_once);
    beside.push_back(is_complete ? 0.0 : after_twice);
    if (!is_complete) next_ /= after_twice;
  }

  // The vector that has these coordinates.
  Vector combine(const double* coordinates) const {
    Vector sum = Vector::Zero(cost_.size());
    add_product(basis_.leftCols(size()), Vector::Map(coordinates, size()), sum);
    return sum;
  }

  double largest_eigenvalue() const {
    const auto entries = Vector::Map(diagonal.data(), size());
    const double unit = entries.maxCoeff();  // the solver's thresholds assume entries near 1
    if (!(unit > 0)) return 0;
    Eigen::SelfAdjointEigenSolver<Matrix> solver;
    solver.computeFromTridiagonal(entries / unit, Vector::Map(beside.data(), size() - 1) / unit,
                                  Eigen::EigenvaluesOnly);
    return unit * solver.eigenvalues().maxCoeff();
  }

 private:
  static constexpr Index kMostValues = 4'000'000;

  double orthogonalise() {
    Vector overlaps = Vector::Zero(size());
    add_dots(basis_.leftCols(size()), next_, overlaps);
    overlaps = -overlaps;
    add_product(basis_.leftCols(size()), overlaps, next_);
    return next_.norm();
  }

  const LeastSquares& cost_;
  Vector next_;
  Matrix basis_;
};

// The largest eigenvalue L of the Hessian. It may stop early, with a lower value, once it is sure
// that L is below `enough`.
inline double largest_curvature(const LeastSquares& cost, double enough, Team& team) {
  if (cost.trace() <= enough) return 0;
  // A fixed pseudo-random start, which no eigenvector of real data is orthogonal to.
  Vector start(cost.size());
  std::uint64_t state = 1;
  for (double& entry : start) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    entry = static_cast<double>(state >> 11) * 0x1p-53 - 0.5;
  }
  Lanczos basis(cost, start);
  for (double estimate = 0;;) {
    for (Index more = 2 + basis.size() / 4; more > 0 && basis.beside.back() > 0; --more)
      basis.extend();
    const double previous = std::exchange(estimate, basis.largest_eigenvalue());
    const bool is_settled = basis.beside.back() == 0 || !(estimate - previous > 1e-12 * estimate);
    // After k steps, the chance of being short by a share ε falls as exp(-(2k - 1) sqrt(ε)).
    const double margin = estimate < enough ? 1 - estimate / enough : 0.0;
    const bool is_sure = real(2 * basis.size() - 1) * std::sqrt(margin) > 30;
    if (is_settled || is_sure || team.stopped()) return estimate;
  }
}

}  // namespace latentfit::detail
