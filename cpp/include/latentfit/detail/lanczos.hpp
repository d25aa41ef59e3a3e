// An orthonormal basis of v, H v, H² v ... in which a symmetric H is a tridiagonal T.
#pragma once

#include <Eigen/Eigenvalues>
#include <cstdint>
#include <functional>
#include <vector>

#include "../team.hpp"
#include "products.hpp"

namespace latentfit::detail {

class Lanczos {
 public:
  // For the d vectors so far. The last entry of `beside` leads out of their span.
  std::vector<double> diagonal, beside;

  Lanczos(std::function<Vector(const Vector&)> times_h, const Vector& start)
      : times_h_(std::move(times_h)), next_(start.stableNormalized()), basis_(start.size(), 0) {
    extend();
  }

  Index size() const { return static_cast<Index>(diagonal.size()); }
  bool is_full() const { return size() >= std::max<Index>(kMostValues / basis_.rows(), 8); }

  void extend() {
    const Index d = size();
    if (d == basis_.cols())
      basis_.conservativeResize(Eigen::NoChange, std::max<Index>(8, d + d / 2));
    basis_.col(d) = next_;
    next_ = times_h_(next_);
    diagonal.push_back(next_.dot(basis_.col(d)));
    // Twice is enough to make a vector orthogonal, unless nothing but rounding is left of it.
    const double after_once = orthogonalise(), after_twice = orthogonalise();
    const bool is_complete = size() == basis_.rows() || !(after_twice > 0.5 * after_once);
    beside.push_back(is_complete ? 0.0 : after_twice);
    if (!is_complete) next_ /= after_twice;
  }

  // Adds vectors in proportion to those there are, so that judging the basis stays a small cost.
  // Returns whether the span is complete.
  bool grow(Team& team) {
    for (Index more = 2 + size() / 4; more > 0 && beside.back() > 0 && !team.stopped(); --more) {
      extend();
    }
    return beside.back() == 0;
  }

  // The vector that has these coordinates.
  Vector combine(const double* coordinates) const {
    Vector sum = Vector::Zero(basis_.rows());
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
    return next_.stableNorm();  // the squares could overflow
  }

  std::function<Vector(const Vector&)> times_h_;
  Vector next_;
  Matrix basis_;
};

// A fixed pseudo-random vector, which no eigenvector of real data is orthogonal to.
inline Vector scattered_start(Index size) {
  Vector start(size);
  std::uint64_t state = 1;
  for (double& entry : start) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    entry = static_cast<double>(state >> 11) * 0x1p-53 - 0.5;
  }
  return start;
}

}  // namespace latentfit::detail
