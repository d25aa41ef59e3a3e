// A view of the caller's numbers, in any arithmetic type, order or stride. Nothing is copied.
#pragma once

#include <cmath>
#include <type_traits>

#include "detail/simd.hpp"
#include "status.hpp"
#include "types.hpp"

namespace latentfit {

namespace detail {
struct Centred;
}

// One sample to a row. It converts implicitly from any Eigen matrix, vector, map or block.
class Table {
 public:
  Table() = default;

  // Strides count elements, and may be negative.
  template <class T>
  Table(const T* data, Index rows, Index cols, Index row_stride, Index col_stride)
      : data_(data),
        rows_(rows),
        cols_(cols),
        row_stride_(row_stride),
        col_stride_(col_stride),
        read_(&read_as<T>) {}

  template <class Derived>
  Table(const Eigen::DenseBase<Derived>& values)
      : Table(values.derived().data(), values.rows(), values.cols(), values.derived().rowStride(),
              values.derived().colStride()) {}

  Index rows() const { return rows_; }
  Index cols() const { return cols_; }
  Index row_stride() const { return row_stride_; }

  // The first of `rows` if they are evenly spaced rows of adjacent doubles, or else null.
  const double* in_place(Range rows) const {
    const bool adjacent = read_ == &read_as<double> && (col_stride_ == 1 || cols_ == 1);
    if (!adjacent || source_row(rows.end() - 1) - source_row(rows.first) >= rows.count) {
      return nullptr;
    }
    return static_cast<const double*>(data_) + source_row(rows.first) * row_stride_;
  }

  // Writes each of `rows`, less `origin` (one value per column of the table, or null), as
  // `cols.count` adjacent doubles; the rows go `stride` apart.
  void read(Range rows, Range cols, const double* origin, double* out, Index stride) const {
    read_(*this, rows, cols, origin, out, stride);
  }

 private:
  friend struct detail::Centred;

  // The listed rows alone, in ascending order. Neither view can be taken of a selection.
  Table select(const Index* rows, Index count) const {
    Table view = *this;
    view.selection_ = rows;
    view.rows_ = count;
    return view;
  }

  Table transposed() const {
    Table view = *this;
    std::swap(view.rows_, view.cols_);
    std::swap(view.row_stride_, view.col_stride_);
    return view;
  }

  Index source_row(Index row) const { return selection_ ? selection_[row] : row; }

  template <class T>
  static void read_as(const Table& table, Range rows, Range cols, const double* origin, double* out,
                      Index stride) {
    const T* data = static_cast<const T*>(table.data_);
    const auto copy = [&](Index first_row, Range slice, auto count, auto step) {
      const double* EIGEN_RESTRICT shift = origin ? origin + slice.first : nullptr;
      for (Index i = first_row; i < rows.count; ++i) {
        const T* EIGEN_RESTRICT from =
            data + slice.first * step + table.source_row(rows.first + i) * table.row_stride_;
        double* EIGEN_RESTRICT to = out + i * stride + (slice.first - cols.first);
        if (shift) {
          for (Index j = 0; j < count; ++j) to[j] = static_cast<double>(from[j * step]) - shift[j];
        } else {
          for (Index j = 0; j < count; ++j) to[j] = static_cast<double>(from[j * step]);
        }
      }
    };
    constexpr std::integral_constant<Index, 1> one;
    constexpr std::integral_constant<Index, 8> eight;
    const Index step = table.col_stride_;
    if (cols.count == 1) return copy(0, cols, one, step);
    if (step == 1) return copy(0, cols, cols.count, one);

    // Eight columns at a time, so that column-major data are read as eight streams.
    const bool by_columns = table.row_stride_ == 1 && !table.selection_;
    cols.for_slices(eight, [&](Range slice) {
      if (slice.count < eight) return copy(0, slice, slice.count, step);
      Index i = 0;
      for (; by_columns && std::is_same_v<T, double> && i + eight <= rows.count; i += eight) {
        const auto* from =
            static_cast<const double*>(table.data_) + rows.first + i + slice.first * step;
        for (Index j = 16; j < std::min<Index>(24, cols.end() - slice.first); ++j) {
          Eigen::internal::prefetch(from + j * step);
        }
        detail::transpose_eight(from, step, origin ? origin + slice.first : nullptr,
                                out + i * stride + (slice.first - cols.first), stride);
      }
      copy(i, slice, eight, step);
    });
  }

  const void* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
  const Index* selection_ = nullptr;
  void (*read_)(const Table&, Range, Range, const double*, double*, Index) = nullptr;
};

// Looks for the first NaN or infinity, and reports it under the status `found`. The kernels call
// this only after a sum has come out non-finite, so that clean data are never scanned for it.
inline Outcome find_non_finite(const Table& table, Status found = Status::non_finite_x) {
  Vector row(table.cols());
  for (Index i = 0; i < table.rows(); ++i) {
    table.read({i, 1}, {0, row.size()}, nullptr, row.data(), 0);
    if (detail::all_finite(row.data(), row.size())) continue;
    Index j = 0;
    while (std::isfinite(row[j])) ++j;
    return {found, i, j};
  }
  return {};
}

}  // namespace latentfit
