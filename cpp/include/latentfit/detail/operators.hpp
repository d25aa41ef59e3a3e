// The one thing that PLS, its cross-validation and gradient descent need from X: z = G v, where G
// is X'X over the training rows, about the origin. Each form gives the same product at another
// cost.
//
// An operator takes the vectors of many folds side by side, which turns their memory-bound
// matrix-vector products into one matrix-matrix product.
#pragma once

#include <vector>

#include "gram.hpp"
#include "partition.hpp"

namespace latentfit::detail {

// Z += X'T for the scores T = X V, in one pass over X. In between, adjust(chunk, rows, T) may
// change each piece of T.
template <class Adjust>
void add_two_products(const Centred& x, const Input& v, const Output& z, Index chunks, Team& team,
                      Adjust&& adjust) {
  constexpr Index kMostScores = 4096;
  // A few vectors go through a few rows at a time, which are then still in the first-level cache.
  const Index few_rows = std::clamp<Index>(4096 / x.cols() / 4 * 4, 8, 96);
  const Index height = v.cols <= 2 ? few_rows : x.panel_height();
  std::vector<Matrix> partials(chunks - 1);
  const double nanoseconds = pass_time(x.size(), 2 * real(v.cols));
  for_panels(x, chunks, nanoseconds, team, [&](Index chunk, Range rows, Matrix& buffer) {
    if (chunk > 0 && partials[chunk - 1].size() == 0) {
      reserve(partials[chunk - 1], z.rows, z.cols).setZero();
    }
    const Output sum = chunk == 0 ? z : partials[chunk - 1].topRows(z.rows);
    const Panel panel = x.panel(rows, buffer);
    Range{0, rows.count}.for_slices(height, [&](Range slice) {
      Range{0, v.cols}.for_slices(kMostScores / slice.count, [&](Range vectors) {
        alignas(64) double storage[kMostScores];
        Eigen::Map<Matrix> scores(storage, slice.count, vectors.count);
        scores.setZero();
        add_dots(panel.columns(slice), v.block({0, v.rows}, vectors), scores);
        adjust(chunk, Range{rows.first + slice.first, slice.count}, vectors, scores);
        add_product(panel.columns(slice), scores, sum.block({0, z.rows}, vectors));
      });
    });
  });
  if (partials.empty()) return;
  team.run(z.cols, 0.2 * real(z.rows * z.cols * chunks), [&](Index j) {
    for (const Matrix& partial : partials) {
      if (partial.size() > 0) Vector::Map(&z(0, j), z.rows) += partial.col(j).head(z.rows);
    }
  });
}

inline Index pass_chunks(const Centred& x, Index vectors) {
  return chunk_count(x.rows(), pass_time(x.size(), 2 * real(vectors)), x.cols() * vectors);
}

// How many of the digits of X an operator keeps.
enum class Digits {
  all,
  all_but_held_out,  // it subtracts the held-out rows, which is safe unless they stand out
  half,              // it comes from X'X or X X'
};

class Operator {
 public:
  virtual ~Operator() = default;

  // Z += G V, where column j leaves out the rows held_out[j]. With `split`, the work is cut up for
  // the team to share; it must not depend on the size of the team.
  virtual void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool split,
                            Team& team) const = 0;

 protected:
  // z -= H'(H v) for the held-out rows H of each column.
  static void correct(const Input& v, const Output& z, const HeldOut* held_out, Team& team) {
    const Range all{0, v.rows};
    team.run(v.cols, real(v.cols) * pass_time(real(held_out->count * v.rows), 4), [&](Index j) {
      if (held_out[j].count == 0) return;
      if (held_out[j].copy) {
        for (Index i = 0; i < held_out[j].count; ++i) {
          const auto row = held_out[j].copy->col(i).head(v.rows);
          z.column(j) -= dot(row, v.column(j)) * row;
        }
        return;
      }
      add_two_products(held_out[j].x, v.block(all, {j, 1}), z.block(all, {j, 1}), 1, team,
                       [](Index, Range, Range, auto& scores) { scores = -scores; });
    });
  }
};

// X'(X v), with the held-out scores set to zero. It needs no set-up and loses no digits.
class RowsOperator final : public Operator {
 public:
  explicit RowsOperator(const Centred& x) : x_(x) {}

  // A centred and aligned copy is quicker to read, if there are enough `products` to repay it.
  static bool prefers_a_copy(const Centred& x, Index products) {
    const bool is_in_place = x.table.in_place({0, x.rows()}) != nullptr;
    const Index enough = !is_in_place ? 2 : x.size() < 1e5 ? 5 : 100;
    return products >= enough && x.size() <= 32e6;
  }

  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool split,
                    Team& team) const override {
    add_two_products(x_, v, z, split ? pass_chunks(x_, v.cols) : 1, team,
                     [&](Index, Range rows, Range vectors, auto& scores) {
                       for (Index j = 0; j < vectors.count; ++j) {
                         held_out[vectors.first + j].for_rows_in(
                             rows, [&](Index i) { scores(i, j) = 0; });
                       }
                     });
  }

 private:
  Centred x_;
};

// G v - H'(H v), with G formed once.
class GramOperator final : public Operator {
 public:
  explicit GramOperator(Square gram) : gram_(std::move(gram)) {}

  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool split,
                    Team& team) const override {
    const Index p = gram_.size(), height = split ? 96 : p;
    const auto g = gram_.values();
    team.run(divide_up(p, height), pass_time(real(p * p), real(v.cols)), [&](Index part) {
      const Range rows{part * height, std::min(height, p - part * height)};
      const Output sums = z.block(rows, {0, z.cols});
      // G is symmetric, so a few vectors can take it by columns, which is how it lies in memory.
      if (v.cols <= kTileWidth) return add_dots(g.middleCols(rows.first, rows.count), v, sums);
      add_product(g.middleRows(rows.first, rows.count), v, sums);
    });
    correct(v, z, held_out, team);
  }

 private:
  Square gram_;
};

// R'(R v) - H'(H v), with the triangular factor R of X. It is the precise form for tall data.
class FactorOperator final : public Operator {
 public:
  explicit FactorOperator(Square transposed) : transposed_(std::move(transposed)) {}

  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool /*split*/,
                    Team& team) const override {
    const Index p = transposed_.size();
    Range{0, p}.for_slices(48, [&](Range rows) {
      const Range filled{rows.first, p - rows.first}, all{0, v.cols};
      const auto band =
          transposed_.values().block(filled.first, rows.first, filled.count, rows.count);
      add_two_products({band.transpose()}, v.block(filled, all), z.block(filled, all), 1, team,
                       [](auto&&...) {});
    });
    correct(v, z, held_out, team);
  }

 private:
  Square transposed_;
};

// For a few large folds, each fold's own G - H'H.
class FoldGramsOperator final : public Operator {
 public:
  explicit FoldGramsOperator(std::vector<Square> grams) : grams_(std::move(grams)) {}

  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool /*split*/,
                    Team& /*team*/) const override {
    const Range all{0, v.rows};
    for (Index j = 0; j < v.cols; ++j) {
      add_dots(grams_[held_out[j].fold].values(), v.block(all, {j, 1}), z.block(all, {j, 1}));
    }
  }

 private:
  std::vector<Square> grams_;
};

// T v - H'(H v), in a basis where G is a tridiagonal T.
class TridiagonalOperator final : public Operator {
 public:
  TridiagonalOperator(Vector diagonal, Vector subdiagonal)
      : diagonal_(std::move(diagonal)),
        subdiagonal_(std::move(subdiagonal)),
        superdiagonal_(Vector::Zero(diagonal_.size())) {
    superdiagonal_.tail(diagonal_.size() - 1) = subdiagonal_.head(diagonal_.size() - 1);
  }

  void add_products(const Input& v, const Output& z, const HeldOut* held_out, bool /*split*/,
                    Team& team) const override {
    const Index p = v.rows;
    const double *a = diagonal_.data(), *below = subdiagonal_.data(),
                 *above = superdiagonal_.data();
    for (Index j = 0; j < v.cols; ++j) {
      const double* in = &v(0, j);
      double* out = &z(0, j);
      // The first and last packs would read past the ends of v, so they go entry by entry.
      const auto entry = [&](Index i) {
        out[i] += (i > 0 ? above[i] * in[i - 1] : 0) + a[i] * in[i] +
                  (i + 1 < p ? below[i] * in[i + 1] : 0);
      };
      Index i = 0;
      for (; i < std::min(kLanes, p); ++i) entry(i);
      for (; i + kLanes < p; i += kLanes) {
        const Pack sum = multiply_add(load(a + i), load(in + i), load(out + i));
        store(out + i, multiply_add(load(above + i), load(in + i - 1),
                                    multiply_add(load(below + i), load(in + i + 1), sum)));
      }
      for (; i < p; ++i) entry(i);
    }
    correct(v, z, held_out, team);
  }

 private:
  Vector diagonal_, subdiagonal_, superdiagonal_;  // the entries of each column of T
};

// For the residuals E = X B + offsets - Y of the training rows: X'E, and the sum and the sum of
// squares of each column of E. Taken from the rows, these are free of the error that a recurrence
// gathers.
struct Residuals {
  Matrix gradient;
  Vector sum, squares;

  Residuals(const Centred& x, const Centred& y, const Input& coefficients, const Vector& offsets,
            const HeldOut& held_out, Team& team)
      : gradient(Matrix::Zero(x.cols(), y.cols())) {
    const Index m = y.cols(), chunks = pass_chunks(x, m);
    // Padded, so that no two threads write to one line of the cache.
    Matrix sums = Matrix::Zero(2 * m + 16, chunks);
    std::vector<Matrix> buffers(chunks);
    add_two_products(x, coefficients, gradient, chunks, team,
                     [&](Index chunk, Range rows, Range targets, auto& e) {
                       e -= y.read(rows, targets, buffers[chunk]).transpose();
                       for (Index j = 0; j < targets.count; ++j) {
                         e.col(j).array() += offsets[targets.first + j];
                         held_out.for_rows_in(rows, [&](Index i) { e(i, j) = 0; });
                         sums(targets.first + j, chunk) += e.col(j).sum();
                         sums(m + targets.first + j, chunk) += e.col(j).squaredNorm();
                       }
                     });
    sum = sums.topRows(m).rowwise().sum();
    squares = sums.middleRows(m, m).rowwise().sum();
  }
};

}  // namespace latentfit::detail
