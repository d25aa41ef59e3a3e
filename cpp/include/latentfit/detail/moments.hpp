// The first pass over the data: sums, sums of squares, X'Y and, if it is wanted, X'X.
#pragma once

#include <vector>

#include "gram.hpp"

namespace latentfit::detail {

// The sum and the sum of squares of each column, about the origin.
struct ColumnSums {
  Vector sum, squares;

  void clear(Index cols) {
    sum.setZero(cols);
    squares.setZero(cols);
  }

  // Adds the samples of a panel that starts at column `first`.
  void add(const Panel& panel, Index first) {
    const Input& values = panel.values;
    Range{0, values.cols}.for_slices(8, [&](Range samples) {
      for_packs(values.rows, [&](Index j, auto lanes) LATENTFIT_INLINE {
        const Pack origin = panel.origin ? lanes.load(panel.origin + j) : splat(0);
        Pack first_power = splat(0), second_power = splat(0);
        for (Index i = samples.first; i < samples.end(); ++i) {
          const Pack value = minus(lanes.load(values.data + j + i * values.stride), origin);
          first_power = plus(first_power, value);
          second_power = multiply_add(value, value, second_power);
        }
        double *to_sum = &sum[first + j], *to_squares = &squares[first + j];
        lanes.store(to_sum, plus(lanes.load(to_sum), first_power));
        lanes.store(to_squares, plus(lanes.load(to_squares), second_power));
      });
    });
  }

  void operator+=(const ColumnSums& other) {
    sum += other.sum;
    squares += other.squares;
  }

  void complement(const ColumnSums& all) {
    sum = all.sum - sum;
    squares = all.squares - squares;
  }

  // The sums of squares about the mean of the `count` rows.
  auto spread(Index count) const {
    return squares.array() - sum.array().square() * (1 / real(count));
  }
};

struct Moments {
  Index count = 0;
  ColumnSums x, y;
  Matrix xy;

  void clear(Index p, Index m) {
    count = 0;
    x.clear(p);
    y.clear(m);
    xy.setZero(p, m);
  }

  // Adds samples: a panel of X that starts at column `first`, and their centred targets as columns.
  void add(const Panel& x_panel, Index first, const Input& targets) {
    x.add(x_panel, first);
    add_product(x_panel, targets.transposed(), xy.middleRows(first, x_panel.values.rows));
    if (first > 0) return;
    y.add(targets, 0);
    count += targets.cols;
  }

  void operator+=(const Moments& other) {
    count += other.count;
    x += other.x;
    y += other.y;
    xy += other.xy;
  }

  // Replaces these moments, of some rows, by those of the other rows.
  void complement(const Moments& all) {
    count = all.count - count;
    x.complement(all.x);
    y.complement(all.y);
    xy = all.xy - xy;
  }
};

// Fills `moments` for the rows of x and y, and `gram` with X'X unless it is null.
inline void take_moments(const Centred& x, const Centred& y, Moments& moments, Square* gram,
                         Team& team) {
  const Index p = x.cols(), m = y.cols();
  const GramTiling tiling(p, x.rows());
  const double nanoseconds = pass_time(x.size(), real(m) + 4);
  const Index chunks = gram ? tiling.chunks : chunk_count(x.rows(), nanoseconds, p * (m + 2));
  std::vector<Moments> later_chunks(chunks - 1);
  const auto of_chunk = [&](Index chunk) -> Moments& {
    return chunk == 0 ? moments : later_chunks[chunk - 1];
  };
  for (Index chunk = 0; chunk < chunks; ++chunk) of_chunk(chunk).clear(p, m);

  if (gram) {
    *gram = symmetric_product(
        tiling, team,
        [&](Range rows, Range cols, Matrix& buffer) { return x.read(rows, cols, buffer); },
        [&](Index chunk, Range rows, Range cols, const Panel& panel, Matrix& spare) {
          of_chunk(chunk).add(panel, cols.first, y.read(rows, {0, m}, spare));
        });
  } else {
    std::vector<Matrix> targets(chunks);
    for_panels(x, chunks, nanoseconds, team, [&](Index chunk, Range rows, Matrix& buffer) {
      of_chunk(chunk).add(x.panel(rows, buffer), 0, y.read(rows, {0, m}, targets[chunk]));
    });
  }
  for (const Moments& part : later_chunks) moments += part;
}

// X and Y, with an origin for each and their moments about it.
class Problem {
 public:
  Centred x, y;
  Vector x_origin, y_origin;
  Moments all;
  double largest_offset = 0;  // the largest entry of x_origin, in magnitude

  Problem(const Table& x_table, const Table& y_table)
      : x_origin(rough_mean(x_table)), y_origin(rough_mean(y_table)) {
    x = {x_table, x_origin.data()};
    y = {y_table, y_origin.data()};
  }

  // The same samples in another basis, still about the same origin.
  Problem(const Problem& original, const Table& coordinates, Square* gram, Team& team)
      : x{coordinates},
        y(original.y),
        y_origin(original.y_origin),
        largest_offset(original.largest_offset) {
    take_moments(x, y, all, gram, team);
  }

  Problem(const Problem&) = delete;

  // Checks the data, once first_pass() has filled `all`. If the rough mean proves to be far off, as
  // it is when an outlier was among its rows, the pass is made again from the true mean.
  template <class Pass>
  Outcome measure(Team& team, Pass&& first_pass) {
    first_pass();
    if (team.stopped()) return {Status::interrupted};
    if (Outcome bad = check(x, all.x, Status::non_finite_x); !bad.ok()) return bad;
    if (Outcome bad = check(y, all.y, Status::non_finite_y); !bad.ok()) return bad;
    if (is_off_centre(all.x) || is_off_centre(all.y)) {
      x_origin += all.x.sum / real(all.count);
      y_origin += all.y.sum / real(all.count);
      first_pass();
    }
    largest_offset = x_origin.cwiseAbs().maxCoeff();
    return {team.stopped() ? Status::interrupted : Status::ok};
  }

 private:
  bool is_off_centre(const ColumnSums& sums) const {
    return (sums.squares.array() > 16 * sums.spread(all.count)).any();
  }

  // The recurrence takes fourth powers of the data, which must neither overflow nor vanish.
  Outcome check(const Centred& data, const ColumnSums& sums, Status if_non_finite) const {
    if (data.cols() == 0) return {};
    const Eigen::Map<const Vector> origin(data.origin, data.cols());
    const double mean_square = sums.squares.sum() / data.size();
    if (!(mean_square + origin.squaredNorm() / real(data.cols()) < 1e120)) {
      const Outcome found = find_non_finite(data.table, if_non_finite);
      return found.ok() ? Outcome{Status::out_of_range} : found;
    }
    if (mean_square > 1e-120) return {};
    const double largest = std::max({origin.cwiseAbs().maxCoeff(), sums.sum.cwiseAbs().maxCoeff(),
                                     std::sqrt(sums.squares.maxCoeff())});
    return {largest > 0 && largest < 1e-60 ? Status::out_of_range : Status::ok};
  }
};

}  // namespace latentfit::detail
