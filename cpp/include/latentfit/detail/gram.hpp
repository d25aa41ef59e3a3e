// The symmetric product A A' of a matrix that is read a panel at a time.
#pragma once

#include <vector>

#include "centred.hpp"

namespace latentfit::detail {

// A square matrix with aligned columns.
class Square {
 public:
  Square() = default;
  explicit Square(Index size) : storage_(padded(size), size) {}

  Index size() const { return storage_.cols(); }
  auto values() { return storage_.topRows(size()); }
  auto values() const { return storage_.topRows(size()); }

 private:
  Matrix storage_;
};

// How a product of `size` by `depth` is cut into tasks: chunks of the depth, each with a partial
// result of its own, times pairs of blocks of the size.
struct GramTiling {
  Index size, depth, chunks, blocks;
  double nanoseconds;

  GramTiling(Index size, Index depth)
      : size(size),
        depth(depth),
        nanoseconds(pass_time(real(size) * real(depth), real(size) / 2 + 8)) {
    chunks = chunk_count(depth, nanoseconds, size * size, std::max<Index>(4 * size, 128));
    blocks = divide_up(size, chunks > 1 || size > 2048 ? 512 : size > 512 ? 256 : 128);
  }

  Range block(Index index) const {
    const Index width = divide_up(divide_up(size, blocks), 32) * 32;
    const Index first = std::min(index * width, size);
    return {first, std::min(width, size - first)};
  }
};

// Copies the lower triangle of a square block over its upper one, in tiles that fit the cache.
template <class Block>
void mirror_lower(Block&& block) {
  Range{0, block.cols()}.for_slices(8, [&](Range j) {
    for (Index row = j.first + 1; row < block.rows(); ++row) {
      for (Index col = j.first; col < std::min(j.end(), row); ++col)
        block(col, row) = block(row, col);
    }
  });
}

// Returns A A'. read(depth, rows, buffer) gives those columns and rows of A as a block of `buffer`.
// visit(chunk, depth, rows, block, spare) sees each entry of A once, while it is in cache.
template <class Read, class Visit>
Square symmetric_product(const GramTiling& tiling, Team& team, Read&& read, Visit&& visit) {
  std::vector<Square> partials;
  for (Index chunk = 0; chunk < tiling.chunks; ++chunk) partials.emplace_back(tiling.size);
  // The pairs off the diagonal take twice as long, so they go first.
  std::vector<std::pair<Range, Range>> pairs;
  for (Index distance = tiling.blocks - 1; distance >= 0; --distance) {
    for (Index j = 0; j + distance < tiling.blocks; ++j) {
      pairs.emplace_back(tiling.block(j + distance), tiling.block(j));
    }
  }
  const Index n_pairs = static_cast<Index>(pairs.size());
  const auto block_of = [&](Index chunk, Range i, Range j) {
    return partials[chunk].values().block(i.first, j.first, i.count, j.count);
  };

  team.run(n_pairs * tiling.chunks, tiling.nanoseconds, [&](Index task) {
    const Index chunk = task % tiling.chunks;
    const Range i = pairs[task / tiling.chunks].first, j = pairs[task / tiling.chunks].second;
    auto sum = block_of(chunk, i, j);
    sum.setZero();
    Matrix left_buffer, right_buffer;
    Range{0, tiling.depth}.part(chunk, tiling.chunks).for_slices(128, [&](Range depth) {
      if (tiling.nanoseconds > 1e7 && team.stopped()) return;
      const auto left = read(depth, i, left_buffer);
      if (i.first != j.first) {
        return add_product(left, read(depth, j, right_buffer).transpose(), sum);
      }
      add_product(left, left.transpose(), sum, /*lower=*/true);
      visit(chunk, depth, i, left, right_buffer);
    });
  });

  team.run(n_pairs, real(tiling.size * tiling.size * tiling.chunks) / 2, [&](Index pair) {
    const Range i = pairs[pair].first, j = pairs[pair].second;
    auto sum = block_of(0, i, j);
    for (Index chunk = 1; chunk < tiling.chunks; ++chunk) sum += block_of(chunk, i, j);
    if (i.first == j.first) return mirror_lower(sum);
    Range{0, j.count}.for_slices(8, [&](Range slice) {
      block_of(0, j, i).middleRows(slice.first, slice.count) =
          sum.middleCols(slice.first, slice.count).transpose();
    });
  });
  return std::move(partials.front());
}

}  // namespace latentfit::detail
