// From the data to an operator in the chosen form.
#pragma once

#include <memory>
#include <optional>

#include "channel_fold.hpp"
#include "cost_model.hpp"
#include "factor.hpp"
#include "operators.hpp"
#include "rotation.hpp"
#include "sample_fold.hpp"

namespace latentfit::detail {

class Setup {
 public:
  Outcome outcome;  // of the check on the data; nothing else is valid unless it is ok
  Form form;        // of the operator, after any compression

  // Makes the first pass over `original`. The operator is expected to take `products` vectors.
  Setup(Problem& original, const Partition& partition, Form chosen, Index products, Team& team)
      : form(after_compression(chosen)),
        digits_(chosen == Form::rows     ? Digits::all
                : chosen == Form::factor ? Digits::all_but_held_out
                                         : Digits::half),
        is_compressed_(is_compressed(chosen)),
        original_(original),
        partition_(partition) {
    const bool needs_gram = form == Form::gram || form == Form::rotated;
    Square gram;
    std::vector<Square> fold_grams;
    const bool is_copied =
        chosen == Form::rows && RowsOperator::prefers_a_copy(original.x, products);
    Centred rows = original.x;
    outcome = original.measure(team, [&] {
      if (form == Form::fold_grams) return measure_folds(fold_grams, team);
      if (is_copied) rows = original.x.copied(storage_, team);
      take_moments(rows, original.y, original.all, needs_gram && !is_compressed_ ? &gram : nullptr,
                   team);
    });
    if (!outcome.ok()) return;

    Index dimensions = original.x.cols();
    const auto coordinates = [&] { return storage_.topRows(dimensions); };
    if (is_compressed_) {
      dimensions = compress(original.x, storage_, team);
      changed_.emplace(original, coordinates().transpose(), needs_gram ? &gram : nullptr, team);
    }
    if (form == Form::rotated) {
      if (!changed_) original.x.copied(storage_, team);
      const TridiagonalBasis basis(std::move(gram), team);
      basis.rotate(coordinates(), team);
      changed_.emplace(original, coordinates().transpose(), nullptr, team);
      operator_ = std::make_unique<TridiagonalOperator>(basis.diagonal, basis.subdiagonal);
    } else if (form == Form::gram) {
      operator_ = std::make_unique<GramOperator>(std::move(gram));
    } else if (form == Form::samples) {
      operator_ = std::make_unique<SamplesOperator>(original.x, original.y.cols());
    } else if (form == Form::factor) {
      operator_ = std::make_unique<FactorOperator>(triangular_factor(original.x, team));
    } else if (form == Form::fold_grams) {
      operator_ = std::make_unique<FoldGramsOperator>(std::move(fold_grams));
    } else {
      operator_ = std::make_unique<RowsOperator>(changed_ ? changed_->x : rows);
    }
    if (team.stopped()) outcome = {Status::interrupted};
  }

  // The data in the operator's basis.
  const Problem& problem() const { return changed_ ? *changed_ : original_; }
  bool is_squared() const { return digits_ == Digits::half && form != Form::samples; }
  const Operator& products() const { return *operator_; }

  // The vectors that each fold has multiplied in one step: their length, and their number.
  Index length() const { return form == Form::samples ? problem().x.rows() : problem().x.cols(); }
  Index per_fold() const { return form == Form::samples ? problem().y.cols() : 1; }

  std::unique_ptr<Fold> new_fold(const Task& task, Team& team) const {
    if (form == Form::samples) return std::make_unique<SampleFold>(problem(), task, team);
    return std::make_unique<ChannelFold>(problem(), task, digits_, is_compressed_, team);
  }

  HeldOut held_out(Index fold) const {
    HeldOut rows = partition_.held_out(fold, problem().x, problem().y);
    if (!fold_moments_.empty()) rows.moments = &fold_moments_[fold];
    return rows;
  }

 private:
  // Each row is read once, for its own fold. The totals are the sums over the folds.
  void measure_folds(std::vector<Square>& grams, Team& team) {
    const Index folds = partition_.n_folds(), p = original_.x.cols();
    grams.resize(folds + 1);
    fold_moments_.resize(folds + 1);
    // Long folds go one by one, each shared by the team.
    const double nanoseconds = GramTiling(p, original_.x.rows()).nanoseconds;
    team.run(folds, nanoseconds < 2e7 * real(folds) ? nanoseconds : 0.0, [&](Index index) {
      team.set_progress(0.8 * real(index) / real(folds));  // this pass is most of the work
      const HeldOut rows = held_out(index + 1);
      take_moments(rows.x, rows.y, fold_moments_[index + 1], &grams[index + 1], team);
    });
    if (team.stopped()) return;
    original_.all = fold_moments_[1];
    for (Index fold = 2; fold <= folds; ++fold) original_.all += fold_moments_[fold];
    grams[0] = Square(p);
    team.run(p, pass_time(real(p * p * folds), 16), [&](Index j) {
      auto total = grams[0].values().col(j);
      total.setZero();
      for (Index fold = 1; fold <= folds; ++fold) total += grams[fold].values().col(j);
      for (Index fold = 1; fold <= folds; ++fold) {
        grams[fold].values().col(j) = total - grams[fold].values().col(j);
      }
    });
  }

  const Digits digits_;
  const bool is_compressed_;
  Problem& original_;
  const Partition& partition_;
  Matrix storage_;
  std::optional<Problem> changed_;
  std::vector<Moments> fold_moments_;
  std::unique_ptr<Operator> operator_;
};

}  // namespace latentfit::detail
