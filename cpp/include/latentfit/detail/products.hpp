// The two matrix products that nearly all of the time goes into.
//
// Eigen's own product repacks both operands on every call, which costs as much as the arithmetic
// when one of them has only a few dozen columns. These work on the operands where they lie, can
// centre the left one as they load it, and add up each entry in an order that does not depend on
// its neighbours, so a row's prediction is the same alone as in a batch.
#pragma once

#include "simd.hpp"

namespace latentfit::detail {

// A matrix in memory: entry (i, j) is at data[i * step + j * stride].
template <class T>
struct Strided {
  T* data;
  Index rows, cols, step, stride;

  Strided(T* data, Index rows, Index cols, Index step, Index stride)
      : data(data), rows(rows), cols(cols), step(step), stride(stride) {}

  template <class Dense, class = decltype(std::declval<Dense>().colStride())>
  Strided(Dense&& m) : Strided(m.data(), m.rows(), m.cols(), m.rowStride(), m.colStride()) {}

  template <class Other, class = std::enable_if_t<std::is_same_v<const Other, T>>>
  Strided(const Strided<Other>& m) : Strided(m.data, m.rows, m.cols, m.step, m.stride) {}

  auto column(Index j) const { return Vector::Map(data + j * stride, rows); }  // if step is 1
  T& operator()(Index i, Index j) const { return data[i * step + j * stride]; }
  Strided transposed() const { return {data, cols, rows, stride, step}; }
  Strided block(Range i, Range j) const {
    return {data + i.first * step + j.first * stride, i.count, j.count, step, stride};
  }
};
using Input = Strided<const double>;
using Output = Strided<double>;

// Columns of adjacent values, each standing for itself less `origin` unless that is null.
struct Panel {
  Input values;
  const double* origin = nullptr;

  Panel(Input values, const double* origin = nullptr) : values(values), origin(origin) {}

  template <class Dense, class = decltype(std::declval<Dense>().colStride())>
  Panel(const Dense& m) : values(m) {}

  Panel columns(Range j) const { return {values.block({0, values.rows}, j), origin}; }
};

// The inner product of two vectors of adjacent values. Four partial sums keep the adder busy.
template <class A, class B>
double dot(const A& a, const B& b) {
  const double *left = a.data(), *right = b.data();
  Pack sums[4] = {splat(0), splat(0), splat(0), splat(0)};
  Index i = 0;
  for (; i + 4 * kLanes <= a.size(); i += 4 * kLanes) {
    unroll<4>([&](int k) LATENTFIT_INLINE {
      sums[k] = multiply_add(load(left + i + k * kLanes), load(right + i + k * kLanes), sums[k]);
    });
  }
  for_packs(a.size() - i, [&](Index k, auto lanes) LATENTFIT_INLINE {
    sums[0] = multiply_add(lanes.load(left + i + k), lanes.load(right + i + k), sums[0]);
  });
  return sum_lanes(plus(plus(sums[0], sums[1]), plus(sums[2], sums[3])));
}

// A tile of the result stays in registers, with room left for the operands.
inline constexpr int kTileHeight = kRegisters == 32 ? 4 : 3;
inline constexpr int kTileWidth = kRegisters == 32 ? 6 : 4;

// A strip of A this deep stays in the first-level cache while B passes.
inline constexpr Index kDepth = 128;

// Height packs by Width columns of C += A B. `last` covers the lanes of the last pack.
template <int Height, int Width, bool Centre, class Lanes>
void product_tile(const double* a, Index a_stride, const double* origin, const double* b,
                  Index b_step, Index b_stride, double* c, Index c_stride, Index depth,
                  Lanes last) {
  const auto lanes = [&](auto i) LATENTFIT_INLINE {
    if constexpr (i == Height - 1) {
      return last;
    } else {
      return AllLanes();
    }
  };
  Pack sums[Height * Width];
  unroll<Height * Width>([&](auto i) LATENTFIT_INLINE { sums[i] = splat(0); });
  for (Index k = 0; k < depth; ++k, a += a_stride, b += b_step) {
    Pack column[Height];
    unroll<Height>([&](auto i) LATENTFIT_INLINE {
      column[i] = lanes(i).load(a + i * kLanes);
      if constexpr (Centre) column[i] = minus(column[i], lanes(i).load(origin + i * kLanes));
    });
    unroll<Width>([&](int j) LATENTFIT_INLINE {
      const Pack factor = splat(b[j * b_stride]);
      unroll<Height>([&](int i) LATENTFIT_INLINE {
        sums[i * Width + j] = multiply_add(column[i], factor, sums[i * Width + j]);
      });
    });
  }
  unroll<Width>([&](int j) LATENTFIT_INLINE {
    unroll<Height>([&](auto i) LATENTFIT_INLINE {
      double* to = c + i * kLanes + j * c_stride;
      lanes(i).store(to, plus(lanes(i).load(to), sums[i * Width + j]));
    });
  });
}

template <bool Centre>
void add_product_as(const Input& a, const double* origin, const Input& b, const Output& c,
                    bool lower) {
  Range{0, a.cols}.for_slices(kDepth, [&](Range k) {
    Range{0, c.rows}.for_slices(kTileHeight * kLanes, [&](Range i) {
      const auto strip = [&](auto height, auto last) {
        Range{0, lower ? i.end() : c.cols}.for_slices(kTileWidth, [&](Range j) {
          with_constant<kTileWidth>(j.count, [&](auto width) {
            product_tile<decltype(height)::value, decltype(width)::value, Centre>(
                &a(i.first, k.first), a.stride, Centre ? origin + i.first : nullptr,
                &b(k.first, j.first), b.step, b.stride, &c(i.first, j.first), c.stride, k.count,
                last);
          });
        });
      };
      if (i.count == kTileHeight * kLanes) {
        return strip(std::integral_constant<int, kTileHeight>(), AllLanes());
      }
      with_constant<kTileHeight>(divide_up(i.count, kLanes), [&](auto height) {
        strip(height, FirstLanes(i.count - (height - 1) * kLanes));
      });
    });
  });
}

// The same sums for one column of C, which has registers to spare for a taller tile.
template <bool Centre>
void add_column_as(const Input& a, const double* origin, const Input& b, const Output& c) {
  Range{0, a.cols}.for_slices(kDepth, [&](Range k) {
    const auto tile = [&](Index i, auto height, auto last) {
      product_tile<decltype(height)::value, 1, Centre>(
          &a(i, k.first), a.stride, Centre ? origin + i : nullptr, &b(k.first, 0), b.step, 0,
          c.data + i, 0, k.count, last);
    };
    Index i = 0;
    for (; i + 8 * kLanes < c.rows; i += 8 * kLanes)
      tile(i, std::integral_constant<int, 8>(), AllLanes());
    with_constant<8>(divide_up(c.rows - i, kLanes), [&](auto height) {
      tile(i, height, FirstLanes(c.rows - i - (height - 1) * kLanes));
    });
  });
}

// C += A B, where the columns of C are adjacent values. With `lower`, C is square and only its
// lower triangle is sure to be computed.
inline void add_product(const Panel& a, const Input& b, const Output& c, bool lower = false) {
  if (c.rows == 0) return;
  if (c.cols == 1 && a.origin) return add_column_as<true>(a.values, a.origin, b, c);
  if (c.cols == 1) return add_column_as<false>(a.values, nullptr, b, c);
  if (a.origin) return add_product_as<true>(a.values, a.origin, b, c, lower);
  add_product_as<false>(a.values, nullptr, b, c, lower);
}

// Height by Width entries of C += A'B.
template <int Height, int Width, bool Centre>
void dots_tile(const double* a, Index a_stride, const double* origin, const double* b,
               Index b_stride, double* c, Index c_step, Index c_stride, Index depth) {
  Pack sums[Height * Width];
  unroll<Height * Width>([&](auto i) LATENTFIT_INLINE { sums[i] = splat(0); });
  for_packs(depth, [&](Index k, auto lanes) LATENTFIT_INLINE {
    Pack left[Height];
    unroll<Height>([&](int i) LATENTFIT_INLINE {
      left[i] = lanes.load(a + k + i * a_stride);
      if constexpr (Centre) left[i] = minus(left[i], lanes.load(origin + k));
    });
    unroll<Width>([&](int j) LATENTFIT_INLINE {
      const Pack right = lanes.load(b + k + j * b_stride);
      unroll<Height>([&](int i) LATENTFIT_INLINE {
        sums[i * Width + j] = multiply_add(left[i], right, sums[i * Width + j]);
      });
    });
  });
  unroll<Height * Width>([&](int entry) LATENTFIT_INLINE {
    c[entry / Width * c_step + entry % Width * c_stride] += sum_lanes(sums[entry]);
  });
}

template <bool Centre>
void add_dots_as(const Input& a, const double* origin, const Input& b, const Output& c) {
  Range{0, a.rows}.for_slices(1024, [&](Range k) {
    if (c.cols == 1) {
      return Range{0, c.rows}.for_slices(8, [&](Range i) {
        with_constant<8>(i.count, [&](auto height) {
          dots_tile<decltype(height)::value, 1, Centre>(
              &a(k.first, i.first), a.stride, Centre ? origin + k.first : nullptr, &b(k.first, 0),
              0, &c(i.first, 0), c.step, 0, k.count);
        });
      });
    }
    Range{0, c.rows}.for_slices(kTileHeight, [&](Range i) {
      with_constant<kTileHeight>(i.count, [&](auto height) {
        Range{0, c.cols}.for_slices(kTileWidth, [&](Range j) {
          with_constant<kTileWidth>(j.count, [&](auto width) {
            dots_tile<decltype(height)::value, decltype(width)::value, Centre>(
                &a(k.first, i.first), a.stride, Centre ? origin + k.first : nullptr,
                &b(k.first, j.first), b.stride, &c(i.first, j.first), c.step, c.stride, k.count);
          });
        });
      });
    });
  });
}

// C += A'B, where the columns of B are adjacent values.
inline void add_dots(const Panel& a, const Input& b, const Output& c) {
  if (a.origin) return add_dots_as<true>(a.values, a.origin, b, c);
  add_dots_as<false>(a.values, nullptr, b, c);
}

}  // namespace latentfit::detail
