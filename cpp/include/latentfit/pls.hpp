// Fitting a PLS model.
#pragma once

#include "detail/lockstep.hpp"
#include "options.hpp"
#include "prediction.hpp"

namespace latentfit {

struct PlsOptions : PlsSettings {
  Index n_components = 1;
};

// With A components. All but the linear map belong to (X - x_mean) / x_scale and
// (Y - y_offset) / y_scale.
struct PlsModel : LinearMap {
  Matrix weights, loadings, rotations;                                // p × A
  Matrix y_loadings;                                                  // m × A
  Vector score_variance, explained_x_variance, explained_y_variance;  // A
  Vector x_scale, y_scale;

  // Fewer than were asked for if X ran out of rank, or Y out of covariance with it.
  Index n_components() const { return score_variance.size(); }
};

namespace detail {

inline void describe_fit(const Fold& fold, bool scale, PlsModel& model) {
  const Nipals& nipals = fold.nipals;
  const Index count = nipals.count();
  model.coef = fold.coefficients();
  model.x_mean = fold.problem.x_origin + fold.x.mean;
  model.y_offset = fold.problem.y_origin + fold.y.mean;
  // x_mean is rounded, which matters where it dwarfs the spread of X.
  const Vector rounding = (model.x_mean - fold.problem.x_origin) - fold.x.mean;
  add_dots(model.coef, rounding, model.y_offset);
  model.x_scale = scale ? fold.x.divisors() : Vector::Ones(fold.x.mean.size());
  model.y_scale = fold.y.divisors();

  model.weights.resize(model.x_mean.size(), count);
  model.loadings.resizeLike(model.weights);
  model.rotations.resizeLike(model.weights);
  model.y_loadings = nipals.Q.leftCols(count);
  for (Index h = 0; h < count; ++h) {
    const auto w = nipals.W().col(h);
    const double high = w.maxCoeff(), low = w.minCoeff();
    const auto is_largest = [&](double entry) { return std::abs(entry) == std::max(high, -low); };
    const double largest =
        high != -low ? high + low : *std::find_if(w.data(), w.data() + w.size(), is_largest);
    const double sign = largest > 0 ? 1 : -1;
    model.weights.col(h) = sign * w;
    model.loadings.col(h) = sign * nipals.P().col(h);
    model.rotations.col(h) = sign * nipals.R().col(h);
    model.y_loadings.col(h) *= sign;
  }

  // A component explains |t p'|² of X and |t q'|² of Y.
  const auto tt = nipals.tt.head(count);
  const auto share = [&](const Matrix& loadings, double total) -> Vector {
    return tt.cwiseProduct(loadings.colwise().squaredNorm().transpose()) / total;
  };
  model.score_variance = tt / real(fold.n_rows - 1);
  model.explained_x_variance = share(model.loadings, scale ? fold.x.total() : fold.x.spread.sum());
  model.explained_y_variance = share(model.y_loadings, fold.y.total());
}

}  // namespace detail

// X is n × p and Y is n × m. Both are always centred.
inline PlsModel fit_pls(const Table& x, const Table& y, const PlsOptions& options) {
  detail::Team team(options.execution);
  PlsModel model;
  const detail::Task task{options.n_components, options.scale, options.scale_y,
                          /*keep_weights=*/true, /*needs_loadings=*/true};
  const auto describe = [&](detail::Fold& fold, const detail::HeldOut&) {
    detail::describe_fit(fold, options.scale, model);
  };
  const Outcome outcome = detail::fit_folds(x, y, {}, task, options.form, describe, team);
  if (!outcome.ok()) return detail::failure<PlsModel>(outcome);
  return model;
}

// Hotelling's T² and the residual Q of each row of X.
inline Distances distances(const PlsModel& model, const Table& x, const Execution& execution = {}) {
  return distances(x, model.x_mean, model.x_scale, model.rotations, model.loadings,
                   model.score_variance, execution);
}

}  // namespace latentfit
