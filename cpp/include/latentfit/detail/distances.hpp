// How far a sample is from a PLS model: within the components, and off them.
#pragma once

#include "products.hpp"

namespace latentfit::detail {

// For a standardised sample e with scores t, calls visit(h, T², Q) for h = 0 ... A components:
//
//   T² = Σ t² / variance        Q = |e - P t|²
//
// It leaves the residual in e.
template <class Sample, class Scores, class Variance, class Visit>
void walk_distances(Sample&& e, const Scores& t, const Input& loadings, Variance&& variance_of,
                    Visit&& visit) {
  double t2 = 0;
  visit(Index{0}, t2, e.squaredNorm());
  for (Index h = 0; h < t.size(); ++h) {
    const Pack minus_t = splat(-t[h]);
    Pack squares = splat(0);
    for_packs(e.size(), [&](Index j, auto lanes) LATENTFIT_INLINE {
      const Pack left =
          multiply_add(lanes.load(&loadings(j, h)), minus_t, lanes.load(e.data() + j));
      lanes.store(e.data() + j, left);
      squares = multiply_add(left, left, squares);
    });
    t2 += square(t[h]) / variance_of(h);
    visit(h + 1, t2, sum_lanes(squares));
  }
}

}  // namespace latentfit::detail
