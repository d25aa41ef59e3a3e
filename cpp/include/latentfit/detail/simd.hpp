// The vector registers of the instruction set that Eigen was compiled for. This is the one place
// that uses Eigen's packet layer.
#pragma once

#include <utility>

#include "../types.hpp"

#if defined(__GNUC__)
#define LATENTFIT_INLINE __attribute__((always_inline))
#else
#define LATENTFIT_INLINE
#endif

namespace latentfit::detail {

using Pack = Eigen::internal::packet_traits<double>::type;
inline constexpr Index kLanes = Eigen::internal::packet_traits<double>::size;

#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr int kRegisters = 32;
#else
inline constexpr int kRegisters = 16;
#endif

inline Pack splat(double value) { return Eigen::internal::pset1<Pack>(value); }
inline Pack load(const double* from) { return Eigen::internal::ploadu<Pack>(from); }
inline void store(double* to, Pack value) { Eigen::internal::pstoreu(to, value); }
inline Pack plus(Pack a, Pack b) { return Eigen::internal::padd(a, b); }
inline Pack minus(Pack a, Pack b) { return Eigen::internal::psub(a, b); }
inline Pack multiply_add(Pack a, Pack b, Pack c) { return Eigen::internal::pmadd(a, b, c); }
inline double sum_lanes(Pack value) { return Eigen::internal::predux(value); }

// Loads and stores of every lane.
struct AllLanes {
  Pack load(const double* from) const { return detail::load(from); }
  void store(double* to, Pack value) const { detail::store(to, value); }
};

// Loads and stores of the first `count` lanes, for the end of a row. The others load as zero.
class FirstLanes {
 public:
#if defined(EIGEN_VECTORIZE_AVX512)
  explicit FirstLanes(Index count) : mask_(static_cast<__mmask8>((1u << count) - 1)) {}
  Pack load(const double* from) const { return _mm512_maskz_loadu_pd(mask_, from); }
  void store(double* to, Pack value) const { _mm512_mask_storeu_pd(to, mask_, value); }

 private:
  __mmask8 mask_;
#elif defined(EIGEN_VECTORIZE_AVX2)
  explicit FirstLanes(Index count)
      : mask_(_mm256_cmpgt_epi64(_mm256_set1_epi64x(count), _mm256_set_epi64x(3, 2, 1, 0))) {}
  Pack load(const double* from) const { return _mm256_maskload_pd(from, mask_); }
  void store(double* to, Pack value) const { _mm256_maskstore_pd(to, mask_, value); }

 private:
  __m256i mask_;
#else
  explicit FirstLanes(Index count) : count_(count) {}
  Pack load(const double* from) const {
    double lanes[kLanes];
    for (Index i = 0; i < kLanes; ++i) lanes[i] = i < count_ ? from[i] : 0.0;
    return detail::load(lanes);
  }
  void store(double* to, Pack value) const {
    double lanes[kLanes];
    detail::store(lanes, value);
    for (Index i = 0; i < kLanes; ++i) {
      if (i < count_) to[i] = lanes[i];
    }
  }

 private:
  Index count_;
#endif
};

// Calls visit(i, lanes) for each pack of `count` adjacent values.
template <class Visit>
EIGEN_ALWAYS_INLINE void for_packs(Index count, Visit&& visit) {
  Index i = 0;
  for (; i + kLanes <= count; i += kLanes) visit(i, AllLanes());
  if (i < count) visit(i, FirstLanes(count - i));
}

template <int... I, class Visit>
EIGEN_ALWAYS_INLINE void unroll(std::integer_sequence<int, I...>, Visit&& visit) {
  (visit(std::integral_constant<int, I>()), ...);
}

// Calls visit(0) ... visit(N - 1) with constants, so that arrays indexed by them stay in registers.
template <int N, class Visit>
EIGEN_ALWAYS_INLINE void unroll(Visit&& visit) {
  unroll(std::make_integer_sequence<int, N>(), visit);
}

// Calls visit(count) with `count`, which is from 1 to Most, as a constant.
template <int Most, class Visit>
EIGEN_ALWAYS_INLINE void with_constant(Index count, Visit&& visit) {
  if constexpr (Most > 1) {
    if (count < Most) return with_constant<Most - 1>(count, visit);
  }
  visit(std::integral_constant<int, Most>());
}

// GCC notes that a vector type's may_alias attribute is not part of a template argument.
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wignored-attributes"
#endif
using PackSquare = Eigen::internal::PacketBlock<Pack, kLanes>;
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#endif

// Writes eight columns of eight values as rows, less `origin` unless that is null.
inline void transpose_eight(const double* from, Index from_stride, const double* origin, double* to,
                            Index to_stride) {
  for (Index j = 0; j < 8; j += kLanes) {
    const Pack shift = origin ? load(origin + j) : splat(0);
    for (Index i = 0; i < 8; i += kLanes) {
      PackSquare tile;
      unroll<kLanes>(
          [&](int k) LATENTFIT_INLINE { tile.packet[k] = load(from + i + (j + k) * from_stride); });
      Eigen::internal::ptranspose(tile);
      unroll<kLanes>([&](int k) LATENTFIT_INLINE {
        store(to + j + (i + k) * to_stride, minus(tile.packet[k], shift));
      });
    }
  }
}

// A column length that keeps columns aligned, and spreads them over the sets of the cache.
constexpr Index padded(Index length) {
  return length < 8 ? length : (divide_up(length, 8) | 1) * 8;
}

}  // namespace latentfit::detail
