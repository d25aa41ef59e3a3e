// A fold whose vectors have an entry for each sample, for wide data.
//
// With E the fold's standardised X, the vectors S, z and p are all E' times something, and w and r
// are only ever used as E w and E r. So the same recurrence runs on those n-vectors instead:
//
//   S is what is left of Y        w comes from E E'S        r is the scores, held-out rows included
//
// and z = G r only centres r on the training rows and clears the others. The work with X is the
// same as in the rows form, but a fold's earlier vectors no longer fill the cache.
#pragma once

#include "fold.hpp"

namespace latentfit::detail {

class SampleFold final : public Fold {
 public:
  using Fold::Fold;

  void propose(const Output& v) override {
    for (Index j = 0; j < v.cols; ++j) v.column(j) = nipals.S().col(j);
  }

  void advance(const Output& /*proposed*/, const Output& image) override {
    for (Index j = 0; j < image.cols; ++j) centre(image.column(j));
    const double covariance = nipals.propose(image);
    z_ = nipals.r();
    keep_training_rows({z_.data(), z_.size()});
    nipals.measure(z_, /*weak=*/std::numeric_limits<double>::infinity());
    // Whether X is out of rank, or has no covariance left, is for the rows form to judge.
    const double tt = nipals.tt[nipals.count()], residual_norm = nipals.s_norm();
    if (!(covariance > 1e-8 * std::sqrt(trace_) * residual_norm) || !(tt > 1e-12 * trace_) ||
        !(tt > 1e6 * rounding_of_x(squared_offset_))) {
      state = State::imprecise;
      return;
    }
    nipals.accept(z_);
    finish_if_spent(residual_norm);
  }

  const Matrix& score(const HeldOut& samples, Range rows) override {
    scores_.resize(nipals.count(), rows.count);
    for (Index i = 0; i < rows.count; ++i) {
      const Index row = samples.count > 0 ? samples.rows[rows.first + i] : rows.first + i;
      scores_.col(i) = nipals.R().row(row);
    }
    return scores_;
  }

 private:
  void begin(const Moments& /*training*/) override {
    if (task_.scale) {
      x.weigh(problem.x_origin, n_rows, false);
      squared_weights_ = x.squared_scaling(n_rows);
      held_out_->squared_weights = squared_weights_.data();
      trace_ = dot(problem.all.x.squares, squared_weights_);
      squared_offset_ = problem.x_origin.cwiseAbs2().cwiseProduct(squared_weights_).maxCoeff();
    }
    // Many folds wait together, so of their long vectors only the weights are kept.
    if (x.mean.size() > 1000) x = {}, moments_ = {};

    const Index n = problem.y.rows();
    is_training_.setOnes(n);
    for (Index i = 0; i < held_out_->count; ++i) is_training_[held_out_->rows[i]] = 0;
    auto s = nipals.resize(n, problem.y.cols());
    for (Index j = 0; j < s.cols(); ++j) {
      problem.y.table.read({0, n}, {j, 1}, problem.y.origin, s.col(j).data(), 1);
      s.col(j) = (s.col(j).array() - y.mean[j]) * y.weight[j];
      keep_training_rows({s.col(j).data(), n});
    }
    nipals.start(task_.n_components, false);
    finish_if_spent(0);
  }

  // Subtracts the mean of the training rows from all rows.
  void centre(Eigen::Map<Vector> values) const {
    values.array() -= dot(values, is_training_) / real(n_rows);
  }

  void keep_training_rows(Eigen::Map<Vector> values) const {
    centre(values);
    values.array() *= is_training_.array();
  }

  Vector squared_weights_, z_;
  Vector is_training_;  // 1 or 0 for each row
};

// X D⁻² X' v, where each fold has its own scales D and `per_fold` vectors.
class SamplesOperator final : public Operator {
 public:
  SamplesOperator(const Centred& x, Index per_fold) : x_(x), per_fold_(per_fold) {}

  // The vectors lie along the lanes of the registers, so that X needs no second layout.
  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool split,
                    Team& team) const override {
    constexpr Index kChannels = 126;
    const Index n = x_.rows(), count = v.cols, lanes = divide_up(count, kLanes) * kLanes;
    Matrix storage;
    auto rows = reserve(storage, lanes, n);
    rows.setZero();
    for (Index j = 0; j < count; ++j) rows.row(j) = v.column(j);

    const double nanoseconds = pass_time(x_.size(), 2 * real(lanes));
    const Index chunks = split ? chunk_count(x_.cols(), nanoseconds, n * lanes, 96) : 1;
    std::vector<Matrix> partials(chunks);
    team.run(chunks, nanoseconds, [&](Index chunk) {
      Matrix x_buffer, u_buffer;
      auto sums = reserve(partials[chunk], lanes, n);
      sums.setZero();
      Range{0, x_.cols()}.part(chunk, chunks).for_slices(kChannels, [&](Range channels) {
        if (nanoseconds > 1e7 && team.stopped()) return;
        const auto block = x_.read({0, n}, channels, x_buffer);
        Range{0, lanes}.for_slices(kTileHeight * kLanes, [&](Range strip) {
          auto u = reserve(u_buffer, kTileHeight * kLanes, channels.count).topRows(strip.count);
          u.setZero();
          add_product(rows.middleRows(strip.first, strip.count), block.transpose(), u);
          for (Index j = strip.first; held_out->squared_weights && j < std::min(strip.end(), count);
               ++j) {
            const double* weights = held_out[j / per_fold_].squared_weights + channels.first;
            u.row(j - strip.first).array() *=
                Eigen::RowVectorXd::Map(weights, channels.count).array();
          }
          add_product(u, block, sums.middleRows(strip.first, strip.count));
        });
      });
    });
    if (team.was_stopped()) return;
    for (Index chunk = 1; chunk < chunks; ++chunk)
      partials[0].topRows(lanes) += partials[chunk].topRows(lanes);
    for (Index j = 0; j < count; ++j) z.column(j) += partials[0].row(j).transpose();
  }

 private:
  Centred x_;
  Index per_fold_;
};

}  // namespace latentfit::detail
