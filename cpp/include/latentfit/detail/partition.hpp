// Which rows each fold holds out.
#pragma once

#include <vector>

#include "moments.hpp"

namespace latentfit::detail {

// The rows that one fold leaves out.
struct HeldOut {
  const Index* rows = nullptr;  // ascending
  Index count = 0;
  Index fold = -1;
  Centred x, y;
  const Moments* moments = nullptr;         // of these rows, if they are known already
  const Matrix* copy = nullptr;             // of x, centred and transposed, if the rows are few
  const double* squared_weights = nullptr;  // of the fold's channels, for the samples form

  // Calls visit(row - range.first) for each of them that is in `range`.
  template <class Visit>
  void for_rows_in(Range range, Visit&& visit) const {
    const Index *end = rows + count, *row = std::lower_bound(rows, end, range.first);
    for (; row != end && *row < range.end(); ++row) visit(*row - range.first);
  }
};

// The folds are numbered from 1. Fold 0 holds out nothing: it is the fit on all rows.
class Partition {
 public:
  Partition() = default;

  // Each label is from 0 to n - 1, or -1 for a row that is never held out.
  explicit Partition(const Indices& labels) {
    Indices next = Indices::Zero(labels.size());
    for (Index label : labels) {
      if (label >= 0) ++next[label];
    }
    for (Index& place : next) {
      const Index size = std::exchange(place, ends_.back());
      if (size > 0) ends_.push_back(place + size);
      largest_ = std::max(largest_, size);
    }
    rows_.resize(ends_.back());
    for (Index row = 0; row < labels.size(); ++row) {
      if (labels[row] >= 0) rows_[next[labels[row]]++] = row;
    }
  }

  Index n_folds() const { return static_cast<Index>(ends_.size()) - 1; }
  Index n_held_out() const { return rows_.size(); }
  Index largest() const { return largest_; }

  HeldOut held_out(Index fold, const Centred& x, const Centred& y) const {
    if (fold == 0) return {nullptr, 0, 0, x, y};
    const Index *rows = rows_.data() + ends_[fold - 1], count = ends_[fold] - ends_[fold - 1];
    return {rows, count, fold, x.select(rows, count), y.select(rows, count)};
  }

  Indices training_rows(Index fold, Index n) const {
    const Index *held = rows_.data() + ends_[fold - 1], *end = rows_.data() + ends_[fold];
    Indices kept(n - (end - held));
    for (Index row = 0, count = 0; row < n; ++row) {
      if (held != end && *held == row) {
        ++held;
      } else {
        kept[count++] = row;
      }
    }
    return kept;
  }

 private:
  Indices rows_;
  std::vector<Index> ends_{0};
  Index largest_ = 0;
};

}  // namespace latentfit::detail
