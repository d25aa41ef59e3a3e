// A rough model of one core, in nanoseconds. It decides between forms and how to split work, so it
// must depend on neither the number of threads nor the layout of the data.
#pragma once

#include "simd.hpp"

namespace latentfit::detail {

// Multiplying and adding `count` pairs inside a matrix-matrix product.
constexpr double arithmetic_time(double count) { return count / (6.0 * kLanes); }

// Reading `count` values of an array of `size` values, from the cache that such an array fits.
constexpr double reading_time(double count, double size) {
  const double per_value = size < 1.3e5 ? 0.08 : size < 3e6 ? 0.22 : 0.42;
  return std::max(count * per_value, 2.5 * arithmetic_time(count));
}

// One pass over `size` values that multiplies each by `width` others.
constexpr double pass_time(double size, double width) {
  return 0.7 * reading_time(size, size) + arithmetic_time(size * width);
}

// Work is cut into chunks whose partial results are added in order, so that the sum is the same on
// any number of threads. A chunk must outweigh the cost of its partial result, of `partial` values.
inline Index chunk_count(Index rows, double nanoseconds, Index partial, Index fewest_rows = 48) {
  Index chunks = 1;
  while (chunks < 64 && rows >= 2 * chunks * fewest_rows &&
         nanoseconds > 20e3 * real(chunks * chunks) && 2 * chunks * partial <= (Index{1} << 22)) {
    chunks *= 2;
  }
  return chunks;
}

}  // namespace latentfit::detail
