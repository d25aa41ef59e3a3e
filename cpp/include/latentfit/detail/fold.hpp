// One PLS fit on the training rows of a fold, as the lockstep loop sees it: it proposes vectors,
// the operator multiplies them, and it advances by a component.
#pragma once

#include "nipals.hpp"
#include "operators.hpp"
#include "standardiser.hpp"

namespace latentfit::detail {

// What the folds of one run have in common.
struct Task {
  Index n_components = 0;
  bool scale = false, scale_y = false;
  bool keep_weights = false;
  bool needs_loadings = false;
};

class Fold {
 public:
  enum class State {
    running,
    finished,
    imprecise,  // the operator has too few digits for it
    cancelled,  // the held-out rows outweigh the others; it must start from its own rows
  };

  const Problem& problem;
  State state = State::finished;
  Index n_rows = 0;
  Standardiser x, y;  // without scaling, x has no weights
  Nipals nipals;

  Fold(const Problem& problem, const Task& task, Team& team)
      : problem(problem),
        nipals(team),
        task_(task),
        team_(team),
        trace_(problem.all.x.squares.sum()),
        squared_offset_(square(problem.largest_offset)) {}
  virtual ~Fold() = default;

  // Begins a new fit, keeping the memory of the last.
  void start(HeldOut& held_out) {
    held_out_ = &held_out;
    const Moments& training = training_moments();
    n_rows = training.count;
    x.centre(training.x, n_rows);
    y.centre(training.y, n_rows);
    state = held_out.count > 0 && has_cancelled() ? State::cancelled : State::running;
    if (state != State::running) return;
    y.weigh(problem.y_origin, n_rows, task_.scale_y);
    begin(training);
  }

  // Writes the vectors V that the operator is to multiply.
  virtual void propose(const Output& v) = 0;

  // Takes the product Z, and keeps the component if it can be trusted.
  virtual void advance(const Output& v, const Output& z) = 0;

  // The scores, one sample to a column, of some of `samples`; or of the training rows, if it holds
  // none. Only a fold that has loadings can score rows from outside its problem.
  virtual const Matrix& score(const HeldOut& samples, Range rows) = 0;

  // After score(), the i-th of those rows, centred and scaled as the training rows were. Only a
  // fold that has loadings keeps them.
  auto standardised(Index i) { return panel_.col(i).head(problem.x.cols()); }

  // For X and Y in the user's units, p × m. Only for a fold that has loadings.
  Matrix coefficients() const {
    Matrix b = Matrix::Zero(x.mean.size(), y.mean.size());
    add_product(nipals.R(), nipals.Q.leftCols(nipals.count()).transpose(), b);
    b.array().rowwise() *= y.divisors().transpose().array();
    if (task_.scale) b.array().colwise() *= x.weight.array();
    return b;
  }

 protected:
  static constexpr double kNoise = 16 * kEpsilon;

  // Fills S and starts the recurrence.
  virtual void begin(const Moments& training) = 0;

  // There is no covariance left if S is no more than the rounding of what it was computed from.
  void finish_if_spent(double source) {
    const bool is_spent = !(nipals.s_norm() > std::max(kNoise * source, 1e-150));
    if (is_spent || nipals.count() == task_.n_components) state = State::finished;
  }

  // Each stored value is rounded in proportion to its size before centring. This is the tt that
  // such rounding alone would give, where |r * origin|² is `squared_offset`.
  double rounding_of_x(double squared_offset) const {
    return real(n_rows + problem.x.cols()) * square(4 * kEpsilon) * squared_offset;
  }

  const Task& task_;
  Team& team_;
  HeldOut* held_out_ = nullptr;
  double trace_;           // of G over all rows, in this fold's scales
  double squared_offset_;  // the largest square of an entry of the origin, likewise
  Moments moments_;
  Matrix panel_, scores_;

 private:
  const Moments& training_moments() {
    if (held_out_->count == 0) return problem.all;
    if (held_out_->moments) {
      moments_ = *held_out_->moments;
    } else {
      take_moments(held_out_->x, held_out_->y, moments_, nullptr, team_);
    }
    moments_.complement(problem.all);
    return moments_;
  }

  // Whether subtracting the held-out rows has cost more than three digits of a variance in use.
  bool has_cancelled() const {
    constexpr double kLeft = 1e-3;
    if ((y.spread - kLeft * problem.all.y.squares).minCoeff() < 0) return true;
    const auto margin = x.spread - kLeft * problem.all.x.squares;
    return (task_.scale ? margin.minCoeff() : margin.sum()) < 0;
  }
};

}  // namespace latentfit::detail
