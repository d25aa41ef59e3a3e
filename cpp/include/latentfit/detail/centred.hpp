// A table seen from an origin near its mean, and read a panel of rows at a time.
//
// Every product is taken after subtracting the origin, so an offset in the data costs no digits.
// The origin need not be the exact mean: each fold corrects for its own mean anyway.
#pragma once

#include "../table.hpp"
#include "../team.hpp"
#include "machine.hpp"
#include "products.hpp"

namespace latentfit::detail {

// Gives `buffer` room for `rows` by `cols`, keeping its memory where that is enough.
inline Eigen::Block<Matrix> reserve(Matrix& buffer, Index rows, Index cols) {
  if (buffer.rows() != padded(rows) || buffer.cols() < cols) buffer.resize(padded(rows), cols);
  return buffer.topLeftCorner(rows, cols);
}

struct Centred {
  Table table;
  const double* origin = nullptr;  // null if the table is already centred

  Index rows() const { return table.rows(); }
  Index cols() const { return table.cols(); }
  double size() const { return real(rows()) * real(cols()); }
  Centred select(const Index* rows, Index count) const {
    return {table.select(rows, count), origin};
  }
  Centred channels() const { return {table.transposed()}; }  // as rows, and not centred

  // The rows of a panel: enough to reuse what they are multiplied by, few enough to stay in cache.
  Index panel_height() const {
    return std::clamp<Index>((Index{1} << 17) / cols() / 24, 2, 4) * 24;
  }

  // Centred rows as the columns of a block of `buffer`.
  auto read(Range rows, Range cols, Matrix& buffer) const {
    auto block = reserve(buffer, cols.count, rows.count);
    table.read(rows, cols, origin, block.data(), buffer.rows());
    return block;
  }

  // The same, but float64 rows are left where they are, and centred as they are loaded.
  Panel panel(Range rows, Matrix& buffer) const {
    if (const double* first = table.in_place(rows)) {
      return {Input(first, cols(), rows.count, 1, table.row_stride()), origin};
    }
    return read(rows, {0, cols()}, buffer);
  }

  // A centred float64 copy, which lives in `storage` with one sample to a column.
  Centred copied(Matrix& storage, Team& team) const {
    auto block = reserve(storage, cols(), rows());
    team.run(divide_up(rows(), panel_height()), 4 * pass_time(size(), 0), [&](Index index) {
      const Index first = index * panel_height();
      const Range part{first, std::min(panel_height(), rows() - first)};
      table.read(part, {0, cols()}, origin, &block(0, first), storage.rows());
    });
    return {block.transpose(), nullptr};
  }
};

// Calls visit(chunk, rows, buffer) for each panel of rows. A chunk's panels come in order, on one
// thread; `buffer` is theirs to read the panel into.
template <class Visit>
void for_panels(const Centred& x, Index chunks, double nanoseconds, Team& team, Visit&& visit) {
  const bool is_long = nanoseconds > 1e7;
  team.run(chunks, nanoseconds, [&](Index chunk) {
    Matrix buffer;
    Range{0, x.rows()}.part(chunk, chunks).for_slices(x.panel_height(), [&](Range rows) {
      if (!(is_long && team.stopped())) visit(chunk, rows, buffer);
    });
  });
}

// The mean of up to 32 rows spread over the table. It is exact for a constant column.
inline Vector rough_mean(const Table& table) {
  const Index count = std::clamp<Index>(table.rows() / 8, std::min<Index>(table.rows(), 4), 32);
  const Range all{0, table.cols()};
  Vector first(all.count), row(all.count), sum = Vector::Zero(all.count);
  table.read({0, 1}, all, nullptr, first.data(), 0);
  for (Index i = 1; i < count; ++i) {
    table.read({i * table.rows() / count, 1}, all, first.data(), row.data(), 0);
    sum += row;
  }
  first += sum * (1 / real(count));
  return first;
}

}  // namespace latentfit::detail
