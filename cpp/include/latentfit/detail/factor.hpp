// The triangular factor R of X = Q R. Since R'R = X'X it can stand in for the rows, and as it is
// reached by reflections, without squaring, it keeps their digits.
#pragma once

#include <Eigen/Householder>

#include "gram.hpp"

namespace latentfit::detail {

// Returns R', so that each row of R is a column. X is folded in a panel at a time.
inline Square triangular_factor(const Centred& x, Team& team) {
  const Index p = x.cols();
  Square factor(p);
  auto r = factor.values();
  r.setZero();
  Matrix buffer;
  Vector reflector, w(p);
  Range{0, x.rows()}.for_slices(x.panel_height(), [&](Range rows) {
    if (team.stopped()) return;
    auto panel = x.read(rows, {0, p}, buffer);
    reflector.resize(1 + rows.count);
    // I - τ v v', with v = (1, u), clears channel k of the panel into row k of R.
    for (Index k = 0; k < p; ++k) {
      double tau;
      reflector[0] = r(k, k);
      auto u = reflector.tail(rows.count);
      u = panel.row(k).transpose();
      reflector.makeHouseholderInPlace(tau, r(k, k));
      const Index later = p - k - 1;
      if (later == 0) break;
      auto row = r.col(k).tail(later);
      auto change = w.head(later);
      change = row;
      add_product(panel.bottomRows(later), u, change);
      change *= -tau;
      row += change;
      add_product(change, u.transpose(), panel.bottomRows(later));
    }
  });
  return factor;
}

}  // namespace latentfit::detail
