// Which form of the operator is fastest for a shape, within the memory allowed.
#pragma once

#include "../options.hpp"
#include "gram.hpp"

namespace latentfit::detail {

constexpr bool is_compressed(Form form) { return form >= Form::compressed_rows; }

// The form that is used once the data are compressed.
constexpr Form after_compression(Form form) {
  if (form == Form::compressed_rows) return Form::rows;
  if (form == Form::compressed_gram) return Form::gram;
  return form == Form::compressed_rotated ? Form::rotated : form;
}

// The size of a job. Times are in nanoseconds on one core, and memory is in float64 values.
struct Shape {
  Index n, p, m, n_components;
  Index n_fits = 1;      // the folds, and the fit on all rows
  Index n_held_out = 0;  // rows, over all folds
  bool scale = false;

  double size() const { return real(n) * real(p); }

  // One fold's vectors.
  double fold_memory() const { return real(p) * real(2 * n_components + 2 * m + 9); }

  // What the folds that are in progress may hold between them.
  double memory_for_folds() const { return 9e6 + 0.25 * size(); }

  // How many folds advance together: enough to make a matrix product of the operator.
  Index lockstep(Form form) const {
    if (form == Form::fold_grams || form == Form::rotated) return 1;
    const Index affordable = static_cast<Index>(memory_for_folds() / fold_memory());
    return std::clamp<Index>(affordable, 1, std::min<Index>(n_fits, 48));
  }

  // One component of one fold, apart from the operator.
  double recurrence_time(Form form) const {
    const double values = real(p) * real(n_components + 4 * m + 10);
    const double in_use = fold_memory() * real(lockstep(form));
    return 150 + reading_time(values, in_use) + arithmetic_time(real(p * m * std::min(m, p)));
  }

  // One product for one fold.
  double operator_time(Form form) const {
    const double width = real(lockstep(form)), p2 = real(p) * real(p);
    const double held_out = real(p) * real(n_held_out) / real(n_fits);
    const double correction = n_held_out > 0 ? 30 + 2 * pass_time(held_out, 2) : 0.0;
    if (form == Form::rows) return pass_time(size(), 2 * width) / width + 0.7 * real(n);
    if (form == Form::gram) return pass_time(p2, width) / width + correction;
    if (form == Form::factor)
      return pass_time(real(p) * real(p + 48), 1.2 * width) / width + correction;
    if (form == Form::fold_grams) return pass_time(p2, 1);
    return 0.3 * real(p) + correction;
  }

  double setup_time(Form form) const {
    if (form == Form::rows) return 0;
    const double p2 = real(p) * real(p), gram = GramTiling(p, n).nanoseconds + 1000 + p2;
    if (form == Form::gram) return gram;
    if (form == Form::factor) return 2 * 0.15 * real(n) * p2;  // on one thread, so it counts double
    if (form == Form::fold_grams) return gram + real(n_fits) * (1000 + 2.5 * p2);
    // The reduction to tridiagonal form runs on one thread, so it counts double.
    const double reduction = 2 * (3 * reading_time(p2 * real(p) / 6, p2 / 2) + 150 * real(p));
    return gram + reduction + pass_time(size(), 1.2 * real(p) + 60);
  }

  Shape compressed() const {
    return {n, std::min(n, p), m, n_components, n_fits, n_held_out, scale};
  }

  Shape with_fits(Index count) const {
    return {n, p, m, n_components, count, n_held_out * count / n_fits, scale};
  }

  double time(Form form) const {
    if (is_compressed(form)) {
      const double n2 = real(n) * real(n),
                   cholesky = 2 * reading_time(n2 * real(n) / 6, n2) + 4 * n2;
      return GramTiling(n, p).nanoseconds + size() + cholesky +
             compressed().time(after_compression(form));
    }
    const double step = operator_time(form) + recurrence_time(form);
    return setup_time(form) + real(n_fits) * real(n_components) * step;
  }

  double memory(Form form) const {
    if (is_compressed(form)) {
      const double n2 = real(n) * real(n);
      return n2 + std::max(n2, 1.5 * square(real(std::min(n, p))));
    }
    const double p2 = real(p) * real(p);
    if (form == Form::fold_grams) return real(n_fits) * (p2 + real(p * (m + 2)));
    return form == Form::rows ? 0 : form == Form::rotated ? size() + 1.5 * p2 : p2;
  }

  bool allows_memory(Form form) const { return memory(form) <= 1.75 * size() + 2e6; }

  bool allows(Form form) const {
    if (form == Form::fold_grams) return n_held_out == n;
    // A change of basis mixes the columns, so it suits neither their scales nor a model's weights.
    return form < Form::rotated || (!scale && n_held_out > 0);
  }

  Form fastest_form() const {
    Form best = Form::rows;
    double least = time(best);
    for (Form form : {Form::gram, Form::fold_grams, Form::rotated, Form::compressed_rows,
                      Form::compressed_gram, Form::compressed_rotated}) {
      if (!allows(form) || !allows_memory(form)) continue;
      if (const double estimate = time(form); estimate < least) best = form, least = estimate;
    }
    return best;
  }
};

}  // namespace latentfit::detail
