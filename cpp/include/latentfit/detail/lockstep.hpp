// Fitting many folds at once. A plain fit is a batch of one.
#pragma once

#include <functional>
#include <numeric>
#include <vector>

#include "setup.hpp"

namespace latentfit::detail {

// Receives each finished fold, on any thread, with the rows that it left out.
using Finish = std::function<void(Fold&, const HeldOut&)>;

// Folds that advance together: each proposes a vector, one product serves them all, and each takes
// its column of the result.
class Batch {
 public:
  Batch(const Setup& setup, const Task& task, const Shape& shape, bool split, Team& team)
      : setup_(setup),
        task_(task),
        split_(split),
        team_(team),
        step_time_(shape.recurrence_time(setup.form)),
        scoring_time_(pass_time(shape.size() / real(shape.n_fits), real(task.n_components + 8)) +
                      3 * real(shape.p)) {}

  // Fits the folds ids[0 ... count - 1], and notes how each ended in states[id].
  void run(const Index* ids, Index count, const Finish& finish, Fold::State* states) {
    while (static_cast<Index>(folds_.size()) < count)
      folds_.push_back(setup_.new_fold(task_, team_));
    held_out_.resize(count);
    team_.run(count, real(count) * (step_time_ + scoring_time_), [&](Index i) {
      held_out_[i] = setup_.held_out(ids[i]);
      folds_[i]->start(held_out_[i]);
    });
    running_.resize(count);
    std::iota(running_.begin(), running_.end(), Index{0});
    running_held_out_ = held_out_;
    while (!team_.was_stopped() && drop_ended() > 0) step();
    team_.run(count, real(count) * (step_time_ + scoring_time_), [&](Index i) {
      states[ids[i]] = folds_[i]->state;
      if (folds_[i]->state == Fold::State::finished) finish(*folds_[i], held_out_[i]);
    });
  }

 private:
  Index drop_ended() {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < running_.size(); ++i) {
      if (folds_[running_[i]]->state != Fold::State::running) continue;
      if (kept < i) running_[kept] = running_[i], running_held_out_[kept] = running_held_out_[i];
      ++kept;
    }
    running_.resize(kept);
    return static_cast<Index>(kept);
  }

  void step() {
    const Index count = static_cast<Index>(running_.size());
    const Index length = setup_.length(), each = setup_.per_fold();
    const Output v = reserve(v_, length, count * each), z = reserve(z_, length, count * each);
    const auto of_fold = [&](const Output& all, Index j) {
      return all.block({0, length}, {j * each, each});
    };
    team_.run(count, real(count) * step_time_, [&](Index j) {
      folds_[running_[j]]->propose(of_fold(v, j));
      for (Index k = j * each; k < (j + 1) * each; ++k) z.column(k).setZero();
    });
    setup_.products().add_products(v, z, running_held_out_.data(), split_, team_);
    team_.run(count, real(count) * step_time_,
              [&](Index j) { folds_[running_[j]]->advance(of_fold(v, j), of_fold(z, j)); });
  }

  const Setup& setup_;
  const Task& task_;
  const bool split_;
  Team& team_;
  const double step_time_, scoring_time_;
  std::vector<std::unique_ptr<Fold>> folds_;
  std::vector<HeldOut> held_out_, running_held_out_;
  std::vector<Index> running_;
  Matrix v_, z_;
};

// Fits the listed folds, in batches. The threads either take a batch each, or share every batch.
inline void run_batches(const Setup& setup, const Task& task, Shape shape, const Index* ids,
                        Index count, const Finish& finish, Fold::State* states, Team& team) {
  const Range all{0, count};
  shape.p = setup.problem().x.cols();
  const Index width = shape.lockstep(setup.form);
  const double step_time =
      real(width) * (shape.operator_time(setup.form) + shape.recurrence_time(setup.form));
  const auto room =
      static_cast<Index>(shape.memory_for_folds() / shape.fold_memory(setup.form)) / width;
  Index batches = divide_up(all.count, width);
  const bool split = batches == 1 || room < 2 || (width > 1 && batches < 8 && step_time > 1e6);
  if (!split && width > 1) batches += batches % 2;
  // Neighbouring folds write to neighbouring memory, so a thread takes several short ones in a row.
  const Index turns = step_time < 1e4 ? divide_up(batches, divide_up(8, width)) : batches;

  Shared<Index> next_turn{0};
  const Index lanes = split ? 1 : std::min({team.size(), room, turns});
  team.run(lanes, real(batches * task.n_components) * step_time, [&](Index) {
    Batch batch(setup, task, shape, split, team);
    for (Index turn = next_turn++; turn < turns && !team.stopped(); turn = next_turn++) {
      if (turns > 1) team.set_progress(real(turn) / real(turns));
      const Range mine = Range{0, batches}.part(turn, turns);
      for (Index index = mine.first; index < mine.end(); ++index) {
        const Range part = all.part(index, batches);
        batch.run(&ids[part.first], part.count, finish, states);
      }
    }
  });
}

inline Outcome check_sizes(const Table& x, const Table& y, const Partition& partition,
                           const Task& task) {
  const Index n = x.rows(), p = x.cols();
  if (n != y.rows() || n == 0 || p == 0 || y.cols() == 0) return {Status::bad_shape};
  if (task.n_components < 0) return {Status::bad_option};
  const bool is_too_many = task.n_components > std::min(n - partition.largest() - 1, p);
  return {is_too_many ? Status::too_many_components : Status::ok};
}

struct Route : Outcome {
  Form form = Form::automatic;  // the one that was tried first
  Index n_refitted = 0;         // how often a fit was done again, more precisely
};

// Fits every fold of `partition`, and all rows too unless only some of them are ever held out.
inline Route fit_folds(const Table& x, const Table& y, const Partition& partition, const Task& task,
                       Form form, const Finish& finish, Team& team) {
  const Index n = x.rows();
  if (const Outcome bad = check_sizes(x, y, partition, task); !bad.ok()) return {bad};
  const bool fits_all_rows = partition.n_held_out() == 0 || partition.n_held_out() == n;
  std::vector<Index> ids(partition.n_folds() + fits_all_rows);
  std::iota(ids.begin(), ids.end(), Index{!fits_all_rows});
  const auto n_fits = static_cast<Index>(ids.size());
  const Shape shape{
      n,          x.cols(),           y.cols(), task.n_components, n_fits, partition.n_held_out(),
      task.scale, task.needs_loadings};
  if (form == Form::automatic) form = shape.fastest_form();
  if (!shape.allows(form)) return {{Status::bad_option}};

  Route route{{}, form};
  Problem problem(x, y);
  std::vector<Fold::State> states(partition.n_folds() + 1, Fold::State::finished);
  const auto ended = [&](Fold::State state) {
    std::vector<Index> found;
    std::copy_if(ids.begin(), ids.end(), std::back_inserter(found),
                 [&](Index id) { return states[id] == state; });
    route.n_refitted += static_cast<Index>(found.size());
    return found;
  };
  const auto attempt = [&](Form with, const std::vector<Index>& folds) {
    const Shape job = shape.with_fits(static_cast<Index>(folds.size()));
    const Setup setup(problem, partition, with, task.n_components * job.n_fits, team);
    if (!setup.outcome.ok()) return setup.outcome;
    // Among many folds one goes ahead, since if it runs short of digits the others will too.
    const Range scout{0, job.n_fits > 100 && setup.is_squared() ? 1 : 0},
        others{scout.count, job.n_fits - scout.count};
    if (scout.count > 0)
      run_batches(setup, task, job, folds.data(), scout.count, finish, states.data(), team);
    if (scout.count > 0 && states[folds[0]] == Fold::State::imprecise) {
      for (Index id : folds) states[id] = Fold::State::imprecise;
    } else {
      run_batches(setup, task, job, &folds[others.first], others.count, finish, states.data(),
                  team);
    }
    return Outcome{team.was_stopped() ? Status::interrupted : Status::ok};
  };

  // Folds that run short of digits try a precise form, and at last the rows, which never give up.
  for (std::vector<Index> left = ids; !left.empty();) {
    if (const Outcome outcome = attempt(form, left); !outcome.ok()) return {outcome};
    left = ended(Fold::State::imprecise);
    if (left.empty()) break;
    form = shape.with_fits(static_cast<Index>(left.size())).fastest_after(form);
  }
  Task own_task = task;
  own_task.needs_loadings = true;
  for (Index id : ended(Fold::State::cancelled)) {
    const Indices rows = partition.training_rows(id, n);
    const auto on_held_out = [&](Fold& fold, const HeldOut&) {
      finish(fold, partition.held_out(id, {x, fold.problem.x.origin}, {y, fold.problem.y.origin}));
    };
    const Route alone = fit_folds(problem.x.select(rows.data(), rows.size()).table,
                                  problem.y.select(rows.data(), rows.size()).table, Partition(),
                                  own_task, Form::automatic, on_held_out, team);
    if (!alone.ok()) return alone;
  }
  return route;
}

}  // namespace latentfit::detail
