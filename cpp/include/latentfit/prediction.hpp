// Applying a model to new samples. A row's result is the same alone as in a batch.
#pragma once

#include "detail/centred.hpp"
#include "detail/distances.hpp"

namespace latentfit {

using VectorView = Eigen::Ref<const Vector>;
using MatrixView = Eigen::Ref<const Matrix>;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// The prediction is (x - x_mean)' coef + y_offset, which keeps its digits when x has an offset.
struct LinearMap : Outcome {
  Matrix coef;  // p × m
  Vector x_mean, y_offset;

  Vector intercept() const { return y_offset - coef.transpose().lazyProduct(x_mean); }
};

struct Prediction : Outcome {
  RowMajorMatrix values;  // n × m
};

struct Distances : Outcome {
  Vector t2, q;  // n
};

namespace detail {

// How a pass over X ended, given whether all of its results are finite.
inline Outcome outcome_of_pass(const Table& x, bool is_finite, const Team& team) {
  if (team.was_stopped()) return {Status::interrupted};
  if (is_finite) return {};
  const Outcome found = find_non_finite(x);
  return found.ok() ? Outcome{Status::out_of_range} : found;
}

// out = directions' (sample - origin) + offsets, with one sample to a column of each.
inline void project_panel(const Panel& samples, const Input& directions, const double* offsets,
                          const Output& out) {
  for (Index j = 0; j < out.rows; ++j) {
    for (Index i = 0; i < out.cols; ++i) out(j, i) = 0;
  }
  add_dots(samples, directions, out.transposed());
  for (Index j = 0; j < out.rows; ++j) {
    for (Index i = 0; i < out.cols; ++i) out(j, i) += offsets[j];
  }
}

}  // namespace detail

// (X - mean) directions + offsets, where `directions` is p × k.
inline Prediction project(const Table& x, const VectorView& mean, const MatrixView& directions,
                          const VectorView& offsets, const Execution& execution = {}) {
  using namespace detail;
  const Index p = x.cols(), k = directions.cols();
  if (p == 0 || mean.size() != p || directions.rows() != p || offsets.size() != k) {
    return failure<Prediction>({Status::bad_shape});
  }
  Team team(execution);
  const Centred centred{x, mean.data()};
  Prediction result;
  result.values.resize(x.rows(), k);
  Shared<bool> is_finite{k > 0 || find_non_finite(x).ok()};
  const double nanoseconds = pass_time(centred.size(), real(k));
  for_panels(centred, chunk_count(x.rows(), nanoseconds, 0), nanoseconds, team,
             [&](Index, Range rows, Matrix& buffer) {
               if (k == 0) return;
               auto out = result.values.middleRows(rows.first, rows.count);
               project_panel(centred.panel(rows, buffer), directions, offsets.data(),
                             out.transpose());
               if (!all_finite(out.data(), out.size())) is_finite = false;
             });
  static_cast<Outcome&>(result) = outcome_of_pass(x, is_finite, team);
  return result;
}

inline Prediction predict(const LinearMap& model, const Table& x, const Execution& execution = {}) {
  return project(x, model.x_mean, model.coef, model.y_offset, execution);
}

// Hotelling's T² and the residual Q of each row of X, from the arrays of a PLS model.
inline Distances distances(const Table& x, const VectorView& mean, const VectorView& scale,
                           const MatrixView& rotations, const MatrixView& loadings,
                           const VectorView& score_variance, const Execution& execution = {}) {
  using namespace detail;
  const Index p = x.cols(), count = score_variance.size();
  const auto fits = [&](const MatrixView& m) { return m.rows() == p && m.cols() == count; };
  if (p == 0 || mean.size() != p || scale.size() != p || !fits(rotations) || !fits(loadings)) {
    return failure<Distances>({Status::bad_shape});
  }
  Team team(execution);
  const Centred centred{x, mean.data()};
  const Vector factors = scale.cwiseInverse();
  Distances result;
  result.t2.resize(x.rows());
  result.q.resize(x.rows());
  const double nanoseconds = pass_time(centred.size(), 5 * real(count + 2));
  for_panels(centred, chunk_count(x.rows(), nanoseconds, 0), nanoseconds, team,
             [&](Index, Range rows, Matrix& buffer) {
               auto e = centred.read(rows, {0, p}, buffer);
               e.array().colwise() *= factors.array();
               Matrix scores = Matrix::Zero(count, rows.count);
               add_dots(rotations, e, scores);
               for (Index i = 0; i < rows.count; ++i) {
                 walk_distances(e.col(i), scores.col(i), loadings, score_variance,
                                [&](Index, double t2, double q) {
                                  result.t2[rows.first + i] = t2;
                                  result.q[rows.first + i] = q;
                                });
               }
             });
  const bool is_finite = !team.was_stopped() && all_finite(result.q.data(), x.rows());
  static_cast<Outcome&>(result) = outcome_of_pass(x, is_finite, team);
  return result;
}

}  // namespace latentfit
