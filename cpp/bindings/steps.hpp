// The binding of the preprocessing kernel.
#pragma once

#include <latentfit/preprocess.hpp>

#include "convert.hpp"

namespace latentfit::bindings {

inline py::array apply_steps(const py::array& X, const Packed<std::uint32_t>& operations,
                             const Doubles& tables, Index n_variables, int n_threads) {
  constexpr py::ssize_t fields = sizeof(latentfit_operation) / sizeof(std::uint32_t);
  require(operations.ndim() == 2 && operations.shape(1) == fields, "an operation has six fields");
  const Table rows = as_table(X);
  const Steps steps{reinterpret_cast<const latentfit_operation*>(operations.data()),
                    operations.shape(0), tables.data(), tables.size(), n_variables};
  py::array_t<double> result({rows.rows(), n_variables});
  double* const out = result.mutable_data();
  const Outcome outcome = run(n_threads, py::none(), [&](const Execution& execution) {
    return preprocess(rows, steps, out, execution);
  });
  require(outcome.status != Status::bad_shape,
          "the steps reach outside the spectrum or its tables");
  check(outcome);
  return result;
}

inline void bind_steps(py::module_& module) { module.def("preprocess", &apply_steps); }

}  // namespace latentfit::bindings
