// The leading eigenvector of a positive semi-definite matrix, by squaring it until it has rank one.
// Unlike power iteration from a fixed vector, this cannot start orthogonal to the answer. A large
// matrix is first reduced to a small one in a Lanczos basis.
#pragma once

#include "lanczos.hpp"

namespace latentfit::detail {

class LeadingEigenvector {
 public:
  static constexpr Index kLargestToForm = 32;

  // The matrix, as zeros for the caller to add to.
  Matrix& cleared(Index size) { return matrix_.setZero(size, size); }

  // The eigenvector, of length 1.
  Vector& solve() {
    const Index size = matrix_.rows();
    if (size == 1) return vector_.setOnes(1);
    if (size <= 4) {
      Eigen::Matrix4d power = Eigen::Matrix4d::Zero();  // a fixed size stays in registers
      power.topLeftCorner(size, size) = matrix_;
      take_leading_column(power, [&] { power = power.lazyProduct(power).eval(); });
    } else {
      power_ = matrix_;
      take_leading_column(power_, [&] {
        add_product(power_, power_, squared_.setZero(size, size));
        power_.swap(squared_);
      });
    }
    return vector_ *= 1 / vector_.norm();
  }

  // The same for the matrix A'B, which is formed only if it is small.
  Vector& solve(const Input& a, const Input& b, Team& team) {
    if (a.cols <= kLargestToForm) {
      add_dots(a, b, cleared(a.cols));
      solve();
      take_eigenvalue();
      return vector_;
    }
    const auto multiply = [&](const Vector& v) {
      Vector b_v = Vector::Zero(b.rows), product = Vector::Zero(a.cols);
      add_product(b, v, b_v);
      add_dots(a, b_v, product);
      return product;
    };
    for (Lanczos basis(multiply, scattered_start(a.cols));;) {
      basis.grow(team);
      const Index d = basis.size();
      cleared(d).diagonal() = Vector::Map(basis.diagonal.data(), d);
      matrix_.diagonal(1) = matrix_.diagonal(-1) = Vector::Map(basis.beside.data(), d - 1);
      solve();
      take_eigenvalue();
      // The part of A'B v that lies outside the basis.
      const double outside = basis.beside.back() * std::abs(vector_[d - 1]);
      if (!(outside > kEpsilon * eigenvalue_) || team.was_stopped()) {
        return vector_ = basis.combine(vector_.data());
      }
    }
  }

  // After solve(a, b, team).
  double eigenvalue() const { return eigenvalue_; }

 private:
  void take_eigenvalue() {
    eigenvalue_ = 0;
    for (Index j = 0; j < vector_.size(); ++j) {
      eigenvalue_ += vector_[j] * dot(matrix_.col(j), vector_);
    }
  }

  template <class Power, class Square>
  void take_leading_column(Power& power, const Square& square_it) {
    constexpr int kMostSquarings = 64;  // by then what is left is a tie, and any column will do
    for (int squaring = 0; squaring < kMostSquarings; ++squaring) {
      power *= 1 / power.trace();
      square_it();
      // The shortfall is twice the share of the other eigenvalues, which has now been squared.
      if (!(1 - power.trace() >= 1e-8)) break;
    }
    Index largest = 0;
    for (Index j = 1; j < matrix_.rows(); ++j) {
      if (power(j, j) > power(largest, largest)) largest = j;
    }
    vector_ = power.col(largest).head(matrix_.rows());
  }

  Matrix matrix_, power_, squared_;
  Vector vector_;
  double eigenvalue_ = 0;
};

}  // namespace latentfit::detail
