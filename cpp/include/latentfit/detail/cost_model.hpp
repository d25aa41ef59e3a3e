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
  bool needs_loadings = true;

  double size() const { return real(n) * real(p); }

  Index length(Form form) const { return form == Form::samples ? n : p; }

  // One fold's vectors.
  double fold_memory(Form form) const {
    return real(length(form)) * real(2 * n_components + 3 * m + 8) + real(p);
  }

  // What the folds that are in progress may hold between them.
  double memory_for_folds() const { return 9e6 + 0.25 * size(); }

  // How many folds advance together: enough to make a matrix product of the operator.
  Index lockstep(Form form) const {
    if (form == Form::fold_grams || form == Form::rotated) return 1;
    const auto affordable = static_cast<Index>(memory_for_folds() / fold_memory(form));
    Index enough = form == Form::samples ? divide_up(size() > 1e5 ? 128 : 32, m) : 48;
    // An operator that stays in the second-level cache leaves room there for a few folds.
    const double operator_size = form == Form::rows ? size() : real(p) * real(p);
    if (form != Form::samples && operator_size < 6e4) enough = 12;
    return std::clamp<Index>(affordable, 1, std::min(n_fits, enough));
  }

  // One component of one fold, apart from the operator.
  double recurrence_time(Form form) const {
    const double values = real(length(form)) * real(n_components + 4 * m + 10);
    const double in_use = fold_memory(form) * real(lockstep(form));
    const Index passes_over_s = std::min<Index>({m, p, 200});  // to find w
    return 150 + reading_time(values, in_use) + arithmetic_time(real(p * m * passes_over_s));
  }

  // One product for one fold.
  double operator_time(Form form) const {
    const double width = real(lockstep(form)), p2 = real(p) * real(p);
    const double held_out = real(p) * real(n_held_out) / real(n_fits);
    const double gathering =
        n_held_out > 4 * n_fits ? 0.4 * held_out + reading_time(held_out, size()) : 0.0;
    const double correction = n_held_out > 0 ? 30 + 0.2 * held_out + gathering : 0.0;
    if (form == Form::rows) return pass_time(size(), 2 * width) / width + 0.7 * real(n);
    if (form == Form::samples) {
      const double lanes = real(divide_up(lockstep(form) * m, kLanes) * kLanes);
      const double copying = (n > 600 ? 0.7 : 0.25) * size();  // a block of channels at a time
      return (pass_time(size(), 2 * lanes) + copying) / width + 0.7 * real(m * (scale * p + 4 * n));
    }
    if (form == Form::gram) return pass_time(p2, width) / width + correction;
    if (form == Form::factor)
      return pass_time(real(p) * real(p + 48), 1.2 * width) / width + correction;
    if (form == Form::fold_grams) return pass_time(p2, 1);
    return 0.3 * real(p) + correction;
  }

  double setup_time(Form form) const {
    if (form == Form::samples) return 0;
    if (form == Form::rows) return 0.5 * size();  // it may have to copy X
    const double p2 = real(p) * real(p), gram = GramTiling(p, n).nanoseconds + 1000 + p2;
    if (form == Form::gram) return gram;
    if (form == Form::factor) return 2 * 0.15 * real(n) * p2;  // on one thread, so it counts double
    if (form == Form::fold_grams) return gram + real(n_fits) * (1000 + 2.5 * p2);
    // The reduction to tridiagonal form runs on one thread, so it counts double.
    const double reduction = 2 * (3 * reading_time(p2 * real(p) / 6, p2 / 2) + 150 * real(p));
    return gram + reduction + pass_time(size(), 1.2 * real(p) + 60);
  }

  Shape compressed() const {
    Shape shape = *this;
    shape.p = std::min(n, p);
    return shape;
  }

  Shape with_fits(Index count) const {
    Shape shape = *this;
    shape.n_fits = count;
    shape.n_held_out = n_held_out * count / n_fits;
    return shape;
  }

  double time(Form form) const {
    if (is_compressed(form)) {
      const double n2 = real(n) * real(n),
                   cholesky = 2 * reading_time(n2 * real(n) / 6, n2) + 4 * n2;
      return GramTiling(n, p).nanoseconds + size() + cholesky +
             compressed().time(after_compression(form));
    }
    const double step = operator_time(form) + recurrence_time(form);
    // Each fold takes the moments of its rows at the start, and scores them at the end.
    const double scoring = form == Form::samples ? 0 : real(2 * n_components + 40);
    const double ends = real(n_fits * p * (m + 3)) * 0.6 +
                        pass_time(real(n_held_out) * real(p), scoring + real(m + 20));
    return setup_time(form) + ends + real(n_fits) * real(n_components) * step;
  }

  double memory(Form form) const {
    if (is_compressed(form)) {
      const double n2 = real(n) * real(n);
      return n2 + std::max(n2, 1.5 * square(real(std::min(n, p))));
    }
    const double p2 = real(p) * real(p);
    if (form == Form::fold_grams) return real(n_fits) * (p2 + real(p * (m + 2)));
    if (form == Form::rows || form == Form::samples) return 0;
    return form == Form::rotated ? size() + 1.5 * p2 : p2;
  }

  bool allows(Form form) const {
    if (form == Form::fold_grams) return n_held_out == n;
    if (form == Form::samples) return !needs_loadings;
    // A change of basis mixes the columns, so it suits neither their scales nor a model's weights.
    return form < Form::rotated || (!scale && n_held_out > 0);
  }

  // The fastest of the rows form and those of `others` that are allowed.
  Form fastest_of(std::initializer_list<Form> others) const {
    Form best = Form::rows;
    double least = time(best);
    for (Form form : others) {
      if (!allows(form) || memory(form) > 1.75 * size() + 2e6) continue;
      if (const double estimate = time(form); estimate < least) best = form, least = estimate;
    }
    return best;
  }

  Form fastest_form() const {
    return fastest_of({Form::gram, Form::samples, Form::fold_grams, Form::rotated,
                       Form::compressed_rows, Form::compressed_gram, Form::compressed_rotated});
  }

  // For the folds that ran short of digits in the form `tried`.
  Form fastest_after(Form tried) const {
    const bool was_precise = tried == Form::factor || tried == Form::samples;
    return was_precise ? Form::rows : fastest_of({Form::factor, Form::samples});
  }
};

}  // namespace latentfit::detail
