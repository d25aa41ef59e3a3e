// The leading eigenvector of a small positive semi-definite matrix, by squaring it until it has
// rank one. Unlike power iteration from a fixed vector, this cannot start orthogonal to the answer.
#pragma once

#include "products.hpp"

namespace latentfit::detail {

class LeadingEigenvector {
 public:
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

  // After solve().
  double eigenvalue() const {
    double sum = 0;
    for (Index j = 0; j < vector_.size(); ++j) sum += vector_[j] * dot(matrix_.col(j), vector_);
    return sum;
  }

 private:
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
};

}  // namespace latentfit::detail
