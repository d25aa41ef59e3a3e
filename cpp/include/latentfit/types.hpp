// The names that every kernel uses.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <limits>

namespace latentfit {

using Index = Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
using Indices = Eigen::Matrix<Index, Eigen::Dynamic, 1>;

// `count` consecutive rows or columns.
struct Range {
  Index first = 0;
  Index count = 0;

  Index end() const { return first + count; }

  // One of `parts` nearly equal parts.
  Range part(Index index, Index parts) const {
    const Index begin = count * index / parts;
    return {first + begin, count * (index + 1) / parts - begin};
  }

  // Calls visit(slice) for consecutive slices of at most `size`.
  template <class Visit>
  void for_slices(Index size, Visit&& visit) const {
    for (Index at = first; at < end(); at += size) visit(Range{at, std::min(size, end() - at)});
  }
};

namespace detail {

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

constexpr double square(double value) { return value * value; }
constexpr double real(Index count) { return static_cast<double>(count); }
constexpr Index divide_up(Index count, Index size) { return (count + size - 1) / size; }

// Zero times NaN or infinity is NaN.
inline bool all_finite(const double* values, Index count) {
  return (0.0 * Vector::Map(values, count)).sum() == 0.0;
}

}  // namespace detail
}  // namespace latentfit
