// The extension module. It is built once for each instruction set, and holds only conversions.

#include <pybind11/stl.h>

#include <array>
#include <latentfit/latentfit.hpp>

#include "convert.hpp"
#include "steps.hpp"

namespace latentfit::bindings {
namespace {

using namespace pybind11::literals;

constexpr std::array<const char*, 10> kFormNames{"automatic",
                                                 "rows",
                                                 "gram",
                                                 "factor",
                                                 "samples",
                                                 "fold_grams",
                                                 "rotated",
                                                 "compressed_rows",
                                                 "compressed_gram",
                                                 "compressed_rotated"};

Form as_form(const std::string& name) {
  const auto found = std::find(kFormNames.begin(), kFormNames.end(), name);
  require(found != kFormNames.end(), "unknown form");
  return static_cast<Form>(found - kFormNames.begin());
}

// The columns of `values` as the rows of an array.
py::array as_rows(Matrix&& values) {
  const Index rows = values.cols(), cols = values.rows();
  return adopt(std::move(values), {rows, cols});
}

py::list supported_instruction_sets() {
  py::list names;
  names.append("baseline");
#if defined(__x86_64__) && defined(__GNUC__)
  // These also ask whether the operating system saves the registers.
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return names;
  names.append("avx2");
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    names.append("avx512");
  }
#endif
  return names;
}

py::dict describe_build() {
  return py::dict("instruction_set"_a = LATENTFIT_INSTRUCTION_SET,
                  "eigen"_a = LATENTFIT_EIGEN_VERSION, "compiler"_a = LATENTFIT_COMPILER,
                  "version"_a = LATENTFIT_VERSION);
}

py::dict bind_fit_pls(const py::array& x, const py::array& y, Index n_components, bool scale,
                      bool scale_y, int n_threads, const std::string& form) {
  const Table x_table = as_table(x), y_table = as_table(y);
  const Form chosen = as_form(form);
  PlsModel model = run(n_threads, py::none(), [&](const Execution& execution) {
    return fit_pls(x_table, y_table, {{scale, scale_y, chosen, execution}, n_components});
  });
  check(model);
  py::dict fit;
  const auto put = [&](const char* name, auto& values) { fit[name] = to_numpy(std::move(values)); };
  put("coef", model.coef), put("x_mean", model.x_mean), put("y_offset", model.y_offset);
  put("weights", model.weights), put("loadings", model.loadings), put("rotations", model.rotations);
  put("y_loadings", model.y_loadings), put("score_variance", model.score_variance);
  put("explained_x_variance", model.explained_x_variance);
  put("explained_y_variance", model.explained_y_variance);
  put("x_scale", model.x_scale), put("y_scale", model.y_scale);
  return fit;
}

py::dict bind_cross_validate(const py::array& x, const py::array& y, const Packed<Index>& folds,
                             Index max_components, bool scale, bool scale_y, bool distances,
                             int n_threads, const py::object& report, const std::string& form) {
  const Table x_table = as_table(x), y_table = as_table(y);
  CrossValidationOptions options;
  options.scale = scale, options.scale_y = scale_y, options.form = as_form(form);
  options.max_components = max_components, options.distances = distances;
  options.folds = Indices::Map(folds.data(), folds.size());
  CrossValidation cv = run(n_threads, report, [&](const Execution& execution) {
    options.execution = execution;
    return cross_validate(x_table, y_table, options);
  });
  check(cv);
  return py::dict(
      "predictions"_a =
          adopt(std::move(cv.predictions), {max_components + 1, y.shape(0), y.shape(1)}),
      "press"_a = as_rows(std::move(cv.press)), "bias"_a = as_rows(std::move(cv.bias)),
      "rss"_a = as_rows(std::move(cv.rss)), "t2"_a = as_rows(std::move(cv.t2)),
      "q"_a = as_rows(std::move(cv.q)), "form"_a = kFormNames[static_cast<std::size_t>(cv.form)],
      "n_refitted"_a = cv.n_refitted);
}

Index bind_select_components(const Doubles& press, const Doubles& rss, const Doubles& bias, Index n,
                             int rule, std::optional<double> threshold) {
  CrossValidation cv;
  cv.n_held_out = n;
  cv.press = as_columns(press), cv.rss = as_columns(rss), cv.bias = as_columns(bias);
  const auto fits = [&](const Matrix& m) {
    return m.rows() == cv.press.rows() && m.cols() == cv.press.cols();
  };
  require(fits(cv.rss) && fits(cv.bias) && cv.press.size() > 0,
          "press, rss and bias must have one shape");
  return select_components(cv, static_cast<Rule>(rule), threshold);
}

py::dict bind_gradient_descent(const py::array& x, const py::array& y,
                               std::optional<double> learning_rate, Index max_iter,
                               std::optional<double> tol, bool scale, bool fit_intercept, double l2,
                               const std::optional<Doubles>& start, int n_threads,
                               const py::object& report, const std::string& form) {
  const Table x_table = as_table(x), y_table = as_table(y);
  DescentOptions options{learning_rate,
                         max_iter,
                         tol,
                         scale,
                         fit_intercept,
                         l2,
                         start ? Vector(as_vector(*start)) : Vector(),
                         as_form(form),
                         {}};
  LinearModel model = run(n_threads, report, [&](const Execution& execution) {
    options.execution = execution;
    return gradient_descent(x_table, y_table, options);
  });
  if (model.status == Status::unstable_step)
    return py::dict("largest_stable"_a = model.learning_rate);
  check(model);
  const auto steps = static_cast<Index>(model.cost_history.size());
  return py::dict("coef"_a = adopt(std::move(model.coef), {x.shape(1)}),
                  "x_mean"_a = to_numpy(std::move(model.x_mean)),
                  "y_offset"_a = to_numpy(std::move(model.y_offset)),
                  "cost_history"_a = adopt(std::move(model.cost_history), {steps}),
                  "converged"_a = model.converged, "learning_rate"_a = model.learning_rate);
}

py::array bind_project(const py::array& x, const Doubles& mean, const Doubles& directions,
                       const Doubles& offsets, int n_threads) {
  const Table table = as_table(x);
  const auto columns = as_columns(directions);
  Prediction result = run(n_threads, py::none(), [&](const Execution& execution) {
    return project(table, as_vector(mean), columns, as_vector(offsets), execution);
  });
  check(result);
  return adopt(std::move(result.values), {table.rows(), columns.cols()});
}

// The values of a contiguous 1-D float64 array of this size, or null for anything else.
const double* plain_vector(py::handle object, Index size) {
  if (Py_TYPE(object.ptr()) != py::detail::npy_api::get().PyArray_Type_) return nullptr;
  const auto array = py::reinterpret_borrow<py::array>(object);
  const bool is_plain = array.ndim() == 1 && array.size() == size && Doubles::check_(object) &&
                        reinterpret_cast<std::uintptr_t>(array.data()) % alignof(double) == 0;
  return is_plain ? static_cast<const double*>(array.data()) : nullptr;
}

py::object predict_one(py::handle x, const py::array& mean, py::handle coef, py::handle offset) {
  const Index p = mean.size();
  const double *sample = plain_vector(x, p), *origin = plain_vector(mean, p);
  const double *direction = plain_vector(coef, p), *level = plain_vector(offset, 1);
  if (p < 2 || !sample || !origin || !direction || !level) return py::none();
  double value;
  detail::project_panel({{sample, p, 1, 1, p}, origin}, {direction, p, 1, 1, p}, level,
                        {&value, 1, 1, 1, 1});
  return std::isfinite(value) ? py::object(py::float_(value)) : py::none();
}

py::tuple bind_distances(const py::array& x, const Doubles& mean, const Doubles& scale,
                         const Doubles& rotations, const Doubles& loadings,
                         const Doubles& score_variance, int n_threads) {
  const Table table = as_table(x);
  const auto r = as_columns(rotations), p = as_columns(loadings);
  Distances result = run(n_threads, py::none(), [&](const Execution& execution) {
    return distances(table, as_vector(mean), as_vector(scale), r, p, as_vector(score_variance),
                     execution);
  });
  check(result);
  return py::make_tuple(to_numpy(std::move(result.t2)), to_numpy(std::move(result.q)));
}

py::tuple bind_column_statistics(const py::array& x, int n_threads) {
  const Table table = as_table(x);
  ColumnStatistics result = run(n_threads, py::none(), [&](const Execution& execution) {
    return column_statistics(table, execution);
  });
  check(result);
  return py::make_tuple(to_numpy(std::move(result.mean)), to_numpy(std::move(result.std)));
}

void check_finite(const py::array& values, const std::string& name) {
  check(find_non_finite(as_table(values)), name);
}

void bind(py::module_& module) {
  const auto automatic = "form"_a = "automatic";
  module.def("supported_instruction_sets", &supported_instruction_sets);
  module.def("describe", &describe_build);
  module.def("fit_pls", &bind_fit_pls, "X"_a, "Y"_a, "n_components"_a, "scale"_a, "scale_y"_a,
             "n_threads"_a, automatic);
  module.def("cross_validate", &bind_cross_validate, "X"_a, "Y"_a, "folds"_a, "max_components"_a,
             "scale"_a, "scale_y"_a, "distances"_a, "n_threads"_a, "report"_a, automatic);
  module.def("select_components", &bind_select_components);
  module.def("gradient_descent", &bind_gradient_descent, "X"_a, "Y"_a, "learning_rate"_a,
             "max_iter"_a, "tol"_a, "scale"_a, "fit_intercept"_a, "l2"_a, "start"_a, "n_threads"_a,
             "report"_a, automatic);
  module.def("project", &bind_project);
  module.def("predict_one", &predict_one);
  module.def("distances", &bind_distances);
  module.def("column_statistics", &bind_column_statistics);
  module.def("check_finite", &check_finite, "values"_a, "name"_a = "X");
  bind_steps(module);
}

}  // namespace
}  // namespace latentfit::bindings

PYBIND11_MODULE(LATENTFIT_MODULE, module) { latentfit::bindings::bind(module); }
