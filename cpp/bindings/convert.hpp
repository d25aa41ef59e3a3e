// Between NumPy arrays and the kernels' types, and from statuses to Python's exceptions.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>

#include <algorithm>
#include <cstdint>
#include <latentfit/table.hpp>
#include <latentfit/team.hpp>
#include <optional>
#include <string>
#include <vector>

namespace latentfit::bindings {

namespace py = pybind11;

// An argument that is made C-contiguous and of type T, by a copy if need be.
template <class T>
using Packed = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Doubles = Packed<double>;

inline void require(bool condition, const char* message) {
  if (!condition) throw py::value_error(message);
}

template <class T, class... Others>
Table table_of(const py::array& array) {
  if (py::array_t<T>::check_(array)) {
    constexpr auto size = static_cast<py::ssize_t>(sizeof(T));
    return Table(static_cast<const T*>(array.data()), array.shape(0), array.shape(1),
                 array.strides(0) / size, array.strides(1) / size);
  }
  if constexpr (sizeof...(Others) > 0) return table_of<Others...>(array);
  throw py::type_error("the kernels cannot read this dtype in place");
}

// A view of an aligned 2-D array.
inline Table as_table(const py::array& array) {
  require(array.ndim() == 2, "the kernels take two-dimensional arrays");
  return table_of<double, float, std::uint16_t, std::int16_t, std::int32_t>(array);
}

inline Eigen::Map<const Vector> as_vector(const Doubles& array) {
  return {array.data(), array.size()};
}

// The rows of a 2-D array, as the columns of a matrix.
inline Eigen::Map<const Matrix> as_columns(const Doubles& array) {
  require(array.ndim() == 2, "the kernels take two-dimensional arrays");
  return {array.data(), array.shape(1), array.shape(0)};
}

// An array over the memory of `values`. Small ones are copied, which costs less than an owner.
template <class Values>
py::array adopt(Values values, std::vector<py::ssize_t> shape, bool column_major = false) {
  const auto array = [&](const double* data, py::handle owner) -> py::array {
    if (column_major) return py::array_t<double, py::array::f_style>(std::move(shape), data, owner);
    return py::array_t<double, py::array::c_style>(std::move(shape), data, owner);
  };
  if (values.size() <= 1024) {
    py::array copy = array(nullptr, {});
    std::copy_n(values.data(), values.size(), static_cast<double*>(copy.mutable_data()));
    return copy;
  }
  auto* kept = new Values(std::move(values));
  return array(kept->data(),
               py::capsule(kept, [](void* pointer) { delete static_cast<Values*>(pointer); }));
}

inline py::array to_numpy(Vector&& values) {
  const Index size = values.size();
  return adopt(std::move(values), {size});
}

inline py::array to_numpy(Matrix&& values) {
  const Index rows = values.rows(), cols = values.cols();
  return adopt(std::move(values), {rows, cols}, /*column_major=*/true);
}

// Raises the ValueError for a failed outcome.
inline void check(const Outcome& outcome, const std::string& x_name = "X") {
  if (outcome.ok()) return;
  const std::string row = "row " + std::to_string(outcome.row);
  const std::string non_finite = " holds NaN or infinity at " + row + ", column " +
                                 std::to_string(outcome.column) +
                                 " (counted from 0); correct or remove it";
  switch (outcome.status) {
    case Status::non_finite_x:
      throw py::value_error(x_name + non_finite);
    case Status::non_finite_y:
      throw py::value_error("y" + non_finite);
    case Status::flat_spectrum:
      throw py::value_error(x_name + " has a flat spectrum at " + row +
                            " (counted from 0), which SNV and MSC cannot scale; remove it");
    default:
      throw py::value_error(describe(outcome.status));
  }
}

// Returns kernel(execution), run without the GIL. Ctrl-C stops it, and `report`, unless it is
// None, is called with the fraction done. The caller checks the result's status.
template <class Kernel>
auto run(int n_threads, const py::handle report, Kernel&& kernel) {
  std::optional<py::error_already_set> raised;
  const auto monitor = [&](double fraction) {
    const py::gil_scoped_acquire locked;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!report.is_none()) report(fraction);
    } catch (const py::error_already_set& error) {
      raised = error;
    }
    return !raised;
  };
  auto result = [&] {
    const py::gil_scoped_release unlocked;
    return kernel(Execution{n_threads, monitor});
  }();
  if (raised) throw *raised;
  return result;
}

}  // namespace latentfit::bindings
