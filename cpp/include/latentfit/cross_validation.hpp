// Cross-validation of PLS, for every number of components at once.
#pragma once

#include "detail/distances.hpp"
#include "detail/lockstep.hpp"
#include "options.hpp"

namespace latentfit {

struct CrossValidationOptions : PlsSettings {
  Index max_components = 1;
  // Each row's fold, from 0 to n - 1, or -1 for a row that is never held out. If it is empty, each
  // row is a fold of its own.
  Indices folds;
  bool distances = false;  // also give T² and Q
};

// Column h of each matrix is for h components, from 0 (the training mean) to A.
struct CrossValidation : detail::Route {
  Index n_held_out = 0;
  Matrix predictions;  // (n m) × (A + 1): row i m + j is target j of sample i; NaN if not held out
  Matrix press, bias;  // m × (A + 1): the sum of squares and the mean of the held-out residuals
  Matrix rss;          // m × (A + 1), of the fit on all rows; NaN if only some rows are held out
  Matrix t2, q;        // n × (A + 1): each row's distances from the model that did not see it
};

namespace detail {

// Calls visit(h, prediction) for h = 0 ... `last` components, for one target of a sample with
// scores t. The prediction is about the origin of Y. A fold that ran out of rank keeps its last
// model.
template <class Scores, class Visit>
void walk_predictions(const Fold& fold, Index target, const Scores& t, Index last, Visit&& visit) {
  const double weight = fold.y.weight[target], scale = weight > 0 ? 1 / weight : 1.0;
  double prediction = fold.y.mean[target];
  for (Index h = 0; h <= last; ++h) {
    visit(h, prediction);
    if (h < t.size()) prediction += t[h] * (fold.nipals.Q(target, h) * scale);
  }
}

inline void record_held_out(Fold& fold, const HeldOut& held_out, CrossValidation& cv, Team& team) {
  const Index m = cv.press.rows(), last = cv.press.cols() - 1;
  const auto variance = [&](Index h) { return fold.nipals.tt[h] / real(fold.n_rows - 1); };
  Range{0, held_out.count}.for_slices(held_out.x.panel_height() / 4, [&](Range rows) {
    if (rows.first > 0 && team.stopped()) return;
    const Matrix& scores = fold.score(held_out, rows);
    for (Index i = 0; i < rows.count; ++i) {
      const Index row = held_out.rows[rows.first + i], count = scores.rows();
      for (Index j = 0; j < m; ++j) {
        walk_predictions(fold, j, scores.col(i), last, [&](Index h, double prediction) {
          cv.predictions(row * m + j, h) = held_out.y.origin[j] + prediction;
        });
      }
      if (cv.q.size() == 0) continue;
      walk_distances(fold.standardised(i), scores.col(i), fold.nipals.P(), variance,
                     [&](Index h, double t2, double q) { cv.t2(row, h) = t2, cv.q(row, h) = q; });
      cv.t2.row(row).tail(last - count).setConstant(cv.t2(row, count));
      cv.q.row(row).tail(last - count).setConstant(cv.q(row, count));
    }
  });
}

inline void record_rss(Fold& fold, const HeldOut& all, Matrix& rss, Team& team) {
  Matrix buffer;
  rss.setZero();
  Range{0, fold.n_rows}.for_slices(all.x.panel_height() / 4, [&](Range rows) {
    if (team.stopped()) return;
    const Matrix& scores = fold.score(all, rows);
    const auto y = all.y.read(rows, {0, rss.rows()}, buffer);
    for (Index i = 0; i < rows.count; ++i) {
      for (Index j = 0; j < rss.rows(); ++j) {
        walk_predictions(fold, j, scores.col(i), rss.cols() - 1, [&](Index h, double prediction) {
          rss(j, h) += square(prediction - y(j, i));
        });
      }
    }
  });
  // What varies in a constant target is rounding.
  for (Index j = 0; j < rss.rows(); ++j) {
    if (fold.y.weight[j] == 0) rss.row(j).setZero();
  }
}

inline void sum_residuals(const Table& y, const Indices& folds, CrossValidation& cv, Team& team) {
  const Index m = y.cols(), counts = cv.press.cols();
  Matrix buffer;
  Range{0, y.rows()}.for_slices(2048, [&](Range rows) {
    const auto targets = Centred{y}.read(rows, {0, m}, buffer);
    team.run(counts, real(rows.count * m * counts), [&](Index h) {
      for (Index j = 0; j < m; ++j) {
        double sum = 0, squares = 0;
        for (Index i = rows.first; i < rows.end(); ++i) {
          if (folds[i] < 0) continue;
          const double residual = cv.predictions(i * m + j, h) - targets(j, i - rows.first);
          sum += residual;
          squares += square(residual);
        }
        cv.bias(j, h) += sum / real(std::max<Index>(cv.n_held_out, 1));
        cv.press(j, h) += squares;
      }
    });
  });
}

}  // namespace detail

// X is n × p and Y is n × m. Each fold is centred and scaled on its own training rows.
inline CrossValidation cross_validate(const Table& x, const Table& y,
                                      const CrossValidationOptions& options) {
  using namespace detail;
  const Index n = x.rows(), m = y.cols(), counts = options.max_components + 1;
  const Indices folds = options.folds.size() > 0 ? options.folds : Indices::LinSpaced(n, 0, n - 1);
  if (n == 0 || folds.size() != n) return failure<CrossValidation>({Status::bad_shape});
  if (folds.minCoeff() < -1 || folds.maxCoeff() >= n) {
    return failure<CrossValidation>({Status::bad_option});
  }
  const Partition partition(folds);
  const Task task{options.max_components, options.scale, options.scale_y, /*keep_weights=*/false,
                  /*needs_loadings=*/options.distances};
  if (const Outcome bad = check_sizes(x, y, partition, task); !bad.ok()) {
    return failure<CrossValidation>(bad);
  }

  constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();
  CrossValidation cv;
  cv.n_held_out = partition.n_held_out();
  cv.press.setZero(m, counts);
  cv.bias.setZero(m, counts);
  cv.rss.setConstant(m, counts, kUnknown);
  cv.predictions.resize(n * m, counts);
  if (options.distances) cv.t2.resize(n, counts), cv.q.resize(n, counts);
  if (cv.n_held_out < n) {
    for (Matrix* rows : {&cv.predictions, &cv.t2, &cv.q}) rows->setConstant(kUnknown);
  }

  Team team(options.execution);
  const auto record = [&](Fold& fold, const HeldOut& held_out) {
    held_out.count > 0 ? record_held_out(fold, held_out, cv, team)
                       : record_rss(fold, held_out, cv.rss, team);
  };
  static_cast<Route&>(cv) = fit_folds(x, y, partition, task, options.form, record, team);
  if (cv.ok()) sum_residuals(y, folds, cv, team);
  if (team.was_stopped()) cv.status = Status::interrupted;
  if (!cv.ok()) return failure<CrossValidation>(cv);
  return cv;
}

}  // namespace latentfit
