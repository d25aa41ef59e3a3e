// Changes of basis. Centred PLS sees only the inner products of samples, so it gives the same
// predictions in any orthonormal basis of their span, and we may pick one in which it is cheap.
#pragma once

#include <Eigen/Householder>
#include <vector>

#include "gram.hpp"

namespace latentfit::detail {

// For wide data: coordinates Z, one sample to a column and at most n long, with Z'Z = X X'.
// They are the Cholesky factor of X X', pivoted so that it can stop at the rank.
// They live in the first rows of `storage`; the result is the number of those rows.
inline Index compress(const Centred& x, Matrix& storage, Team& team) {
  const Index n = x.rows();
  const Centred channels = x.channels();
  const Square inner = symmetric_product(
      GramTiling(n, x.cols()), team,
      [&](Range cols, Range rows, Matrix& buffer) {
        auto block = channels.read(cols, rows, buffer);
        block.rowwise() -= Eigen::Map<const Eigen::RowVectorXd>(x.origin + cols.first, cols.count);
        return block;
      },
      [](auto&&...) {});

  auto z = reserve(storage, n, n);
  z.setZero();
  Vector unexplained = inner.values().diagonal(), known(n);
  const double negligible = kEpsilon * unexplained.maxCoeff();
  Indices sample = Indices::LinSpaced(n, 0, n - 1), swapped_with(n);
  Index rank = 0;
  for (; rank < n && !(rank % 4 == 0 && team.stopped()); ++rank) {
    // The next axis points at the sample that is furthest from the span so far.
    Index pivot;
    const double distance_squared = unexplained.tail(n - rank).maxCoeff(&pivot);
    if (!(distance_squared > negligible)) break;
    swapped_with[rank] = pivot += rank;
    z.col(rank).head(rank).swap(z.col(pivot).head(rank));
    std::swap(sample[rank], sample[pivot]);
    std::swap(unexplained[rank], unexplained[pivot]);
    z(rank, rank) = std::sqrt(distance_squared);

    const Index later = n - rank - 1;
    known.setZero();
    add_dots(z.topRightCorner(rank, later), z.col(rank).head(rank), known.tail(later));
    const double reciprocal = 1 / z(rank, rank);
    for (Index i = rank + 1; i < n; ++i) {
      z(rank, i) = (inner.values()(sample[i], sample[rank]) - known[i]) * reciprocal;
      unexplained[i] -= square(z(rank, i));
    }
  }
  for (Index i = rank - 1; i >= 0; --i) z.col(i).swap(z.col(swapped_with[i]));
  return std::max<Index>(rank, 1);
}

// A basis Q in which a symmetric matrix G is tridiagonal, as a product of Householder reflections
// I - τ v v'.
class TridiagonalBasis {
 public:
  Vector diagonal, subdiagonal;  // of Q'GQ

  TridiagonalBasis(Square gram, Team& team) : reflectors_(std::move(gram)) {
    const Index p = reflectors_.size();
    auto g = reflectors_.values();
    diagonal.setZero(p);
    subdiagonal.setZero(p);
    tau_.setZero(p);
    // A reflection turns G into G - v w' - w v', where w comes from G v. Each sweep applies the
    // last reflection and takes the next one's product, so G is read once for both.
    Vector v = Vector::Zero(p), w = v, next_v = v, product = v;
    for (Index k = 0; k < p && !(k % 4 == 0 && team.stopped()); ++k) {
      const Index below = p - k - 1;
      auto column = g.col(k);
      column.tail(p - k) -= v.tail(p - k) * w[k] + w.tail(p - k) * v[k];
      diagonal[k] = column[k];
      column.head(k + 1).setZero();
      if (below == 0) break;
      column.tail(below).makeHouseholderInPlace(tau_[k], subdiagonal[k]);
      column[k + 1] = 1;
      next_v = column;
      product.setZero();
      sweep(k + 1, v, w, next_v, product);
      v.swap(next_v);
      product.head(k + 1).setZero();
      w = tau_[k] * (product - (0.5 * tau_[k] * product.dot(v)) * v);
    }
  }

  // Replaces each column x of `samples` by Q'x. A block of reflections is I - V U', where
  // u_k = τ_k (v_k - U V'v_k), which makes two matrix products of them.
  void rotate(const Output& samples, Team& team) const {
    constexpr Index kBlock =
        kTileHeight * kLanes < 16 ? 4 * kTileHeight * kLanes : kTileHeight * kLanes;
    constexpr Index kSamples = 48;
    const Index p = reflectors_.size(), blocks = divide_up(p, kBlock);
    const auto block_of = [&](Index block) {
      const Index first = block * kBlock;
      return reflectors_.values().block(first, first, p - first, std::min(kBlock, p - first));
    };
    std::vector<Matrix> minus_u_transposed(blocks);
    team.run(blocks, 4 * arithmetic_time(real(p * p * kBlock)), [&](Index block) {
      const auto v = block_of(block);
      Matrix overlaps = Matrix::Zero(v.cols(), v.cols()), minus_u = v;
      add_dots(v, v, overlaps);
      for (Index k = 0; k < v.cols(); ++k) {
        add_product(minus_u.leftCols(k), overlaps.col(k).head(k), minus_u.col(k));
        minus_u.col(k) *= -tau_[block * kBlock + k];
      }
      minus_u_transposed[block] = minus_u.transpose();
    });
    const Index parts = divide_up(samples.cols, kSamples);
    team.run(parts, arithmetic_time(real(samples.cols) * real(p * p)), [&](Index part) {
      const Range columns{part * kSamples, std::min(kSamples, samples.cols - part * kSamples)};
      Matrix amounts;
      for (Index block = 0; block < blocks; ++block) {
        const auto v = block_of(block);
        const Output x = samples.block({p - v.rows(), v.rows()}, columns);
        amounts.setZero(v.cols(), columns.count);
        add_product(minus_u_transposed[block], Input(x), amounts);
        add_product(v, amounts, x);
      }
    });
  }

 private:
  // G -= v w' + w v' and product += G u, for the rows and columns from `first`. G is kept as its
  // lower triangle of blocks, in which the blocks on the diagonal are whole.
  void sweep(Index first, const Vector& v, const Vector& w, const Vector& u, Vector& product) {
    constexpr Index kBlock = 8;
    constexpr int kMostColumns = kRegisters / 8;
    const Index p = reflectors_.size(), stride = padded(p);
    for (Index j = first; j < p;) {
      const Index top = j / kBlock * kBlock, under = std::min(top + kBlock, p);
      with_constant<kMostColumns>(under - j, [&](auto width) {
        constexpr int kWidth = decltype(width)::value;
        double* g = &reflectors_.values()(0, j);
        const double *vs = v.data(), *ws = w.data(), *us = u.data();
        double* products = product.data();
        Pack minus_v[kWidth], minus_w[kWidth], u_j[kWidth], dots[kWidth];
        unroll<kWidth>([&](int c) LATENTFIT_INLINE {
          minus_v[c] = splat(-v[j + c]), minus_w[c] = splat(-w[j + c]);
          u_j[c] = splat(u[j + c]), dots[c] = splat(0);
        });
        const auto update = [&](Index i, auto lanes, bool mirrored) LATENTFIT_INLINE {
          const Pack v_i = lanes.load(vs + i), w_i = lanes.load(ws + i), u_i = lanes.load(us + i);
          Pack sum = mirrored ? lanes.load(products + i) : splat(0);
          unroll<kWidth>([&](int c) LATENTFIT_INLINE {
            Pack entry = lanes.load(g + i + c * stride);
            entry = multiply_add(v_i, minus_w[c], multiply_add(w_i, minus_v[c], entry));
            lanes.store(g + i + c * stride, entry);
            dots[c] = multiply_add(entry, u_i, dots[c]);
            sum = multiply_add(entry, u_j[c], sum);
          });
          if (mirrored) lanes.store(products + i, sum);
        };
        for_packs(under - top,
                  [&](Index i, auto lanes) LATENTFIT_INLINE { update(top + i, lanes, false); });
        for_packs(p - under,
                  [&](Index i, auto lanes) LATENTFIT_INLINE { update(under + i, lanes, true); });
        unroll<kWidth>([&](int c) LATENTFIT_INLINE { products[j + c] += sum_lanes(dots[c]); });
        j += kWidth;
      });
    }
  }

  Square reflectors_;  // column k is v_k: zeros, a one in row k + 1, and the rest
  Vector tau_;
};

}  // namespace latentfit::detail
