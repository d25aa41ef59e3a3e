/* latentfit: the preprocessing of one spectrum, in C99.
 *
 * Firmware and the Python extension both run this code. Python turns a model's steps into a list
 * of operations and one table of numbers, so nothing is fitted here.
 *
 * Define LATENTFIT_DOUBLE before the first include to compute in double instead of float.
 */

#ifdef LATENTFIT_STEPS_H
#if LATENTFIT_IS_DOUBLE != defined(LATENTFIT_DOUBLE)
#error "LATENTFIT_DOUBLE changed between two includes; a source file can use only one precision"
#endif
#else
#define LATENTFIT_STEPS_H

#include <float.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef LATENTFIT_DOUBLE
typedef double latentfit_real;
typedef uint64_t latentfit_bits;
#define LATENTFIT_IS_DOUBLE 1
#define LATENTFIT_EPSILON DBL_EPSILON
#define LATENTFIT_TINY DBL_MIN
#define LATENTFIT_EXPONENT_BITS UINT64_C(0x7ff0000000000000)
#else
typedef float latentfit_real;
typedef uint32_t latentfit_bits;
#define LATENTFIT_IS_DOUBLE 0
#define LATENTFIT_EPSILON FLT_EPSILON
#define LATENTFIT_TINY FLT_MIN
#define LATENTFIT_EXPONENT_BITS UINT32_C(0x7f800000)
#endif

/* On some 8-bit compilers a double has 32 bits. This line stops such a build. */
typedef char latentfit_real_is_ieee[sizeof(latentfit_real) == sizeof(latentfit_bits) ? 1 : -1];

/* A sum is kept as this many partial sums. That loses fewer digits, and a compiler
 * can use vector instructions without changing the order of any addition. */
#ifndef LATENTFIT_LANES
#define LATENTFIT_LANES 4
#endif

typedef enum latentfit_status {
  LATENTFIT_OK = 0,
  /* About a spectrum */
  LATENTFIT_WRONG_LENGTH = 1,
  LATENTFIT_NOT_FINITE = 2, /* it holds NaN or infinity, or is so large that it overflows */
  LATENTFIT_FLAT_SPECTRUM = 3,
  LATENTFIT_SCRATCH_TOO_SMALL = 4,
  /* About a model */
  LATENTFIT_NOT_A_MODEL = 5,
  LATENTFIT_UNKNOWN_VERSION = 6,
  LATENTFIT_WRONG_PRECISION = 7,
  LATENTFIT_MISALIGNED = 8,
  LATENTFIT_TRUNCATED = 9,
  LATENTFIT_DAMAGED = 10,
  LATENTFIT_NO_SUCH_TARGET = 11,
  LATENTFIT_SELF_TEST_FAILED = 12,
  LATENTFIT_WRONG_AXIS = 13
} latentfit_status;

/* Saved models hold these numbers, so they never change. */
enum {
  LATENTFIT_OP_MOVE = 1,
  LATENTFIT_OP_CENTER = 2,
  LATENTFIT_OP_SNV = 3,
  LATENTFIT_OP_MSC = 4,
  LATENTFIT_OP_DETREND = 5,
  LATENTFIT_OP_SMOOTH = 6,
  LATENTFIT_OP_ODD_DERIVATIVE = 7,
  LATENTFIT_OP_EVEN_DERIVATIVE = 8
};

/* An operation changes the channels from first to first + count - 1, in place. */
typedef struct latentfit_operation {
  uint32_t kind;
  uint32_t first;
  uint32_t count;
  uint32_t reach; /* how far a move goes, or how far a filter looks to each side */
  uint32_t terms; /* the number of polynomials in its table */
  uint32_t table; /* where its numbers start */
} latentfit_operation;

/* Between operations a spectrum is level + x[j]. Keeping the level apart saves the digits of a
 * spectrum that sits on a large offset. Variation below the noise is only rounding error. */
typedef struct latentfit_state {
  latentfit_real level;
  latentfit_real noise;
} latentfit_state;

/* Reads the bits, because -ffast-math lets a compiler assume that isfinite() is true. */
static inline int latentfit_is_finite(latentfit_real value) {
  latentfit_bits bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits & LATENTFIT_EXPONENT_BITS) != LATENTFIT_EXPONENT_BITS;
}

static inline latentfit_real latentfit_abs(latentfit_real value) {
#ifdef __GNUC__ /* one instruction, and no call at any level of optimisation */
  return LATENTFIT_IS_DOUBLE ? (latentfit_real)__builtin_fabs((double)value)
                             : (latentfit_real)__builtin_fabsf((float)value);
#else
  return value < 0 ? -value : value;
#endif
}

/* For value >= 1. The C library's sqrt sets errno, and would bring writable data into firmware.
 * Halving the exponent gives a start within 7%, and each Newton step doubles the digits. */
static inline latentfit_real latentfit_sqrt(latentfit_real value) {
  latentfit_real root = 1;
  latentfit_bits bits, one;
  memcpy(&bits, &value, sizeof bits);
  memcpy(&one, &root, sizeof one);
  bits = (bits + one) / 2;
  memcpy(&root, &bits, sizeof root);
  for (int step = 0; step < 4; ++step) root = (root + value / root) / 2;
  return root;
}

/* Returns the sum of `term`, an expression in j, for j from 0 to n - 1. */
#define LATENTFIT_RETURN_SUM(n, term)                                        \
  latentfit_real sums[LATENTFIT_LANES] = {0};                                \
  const size_t whole = (n) - (n) % LATENTFIT_LANES;                          \
  for (size_t block = 0; block < whole; block += LATENTFIT_LANES) {          \
    for (size_t lane = 0; lane < LATENTFIT_LANES; ++lane) {                  \
      const size_t j = block + lane;                                         \
      sums[lane] += (term);                                                  \
    }                                                                        \
  }                                                                          \
  latentfit_real total = 0;                                                  \
  for (size_t j = whole; j < (n); ++j) total += (term);                      \
  for (size_t lane = 0; lane < LATENTFIT_LANES; ++lane) total += sums[lane]; \
  return total

static inline latentfit_real latentfit_sum(const latentfit_real* x, size_t n) {
  LATENTFIT_RETURN_SUM(n, x[j]);
}

static inline latentfit_real latentfit_sum_abs(const latentfit_real* x, size_t n) {
  LATENTFIT_RETURN_SUM(n, latentfit_abs(x[j]));
}

static inline latentfit_real latentfit_dot(const latentfit_real* x, const latentfit_real* y,
                                           size_t n) {
  LATENTFIT_RETURN_SUM(n, x[j] * y[j]);
}

/* The two may overlap if `to` comes first. A C library's memmove is 250 bytes of code. */
static inline void latentfit_copy(latentfit_real* to, const latentfit_real* from, size_t n) {
  for (size_t j = 0; j < n; ++j) to[j] = from[j];
}

/* x -= factor * y */
static inline void latentfit_subtract(latentfit_real* x, latentfit_real factor,
                                      const latentfit_real* y, size_t n) {
  for (size_t j = 0; j < n; ++j) x[j] -= factor * y[j];
}

static inline void latentfit_scale(latentfit_real* x, latentfit_real factor, size_t n) {
  for (size_t j = 0; j < n; ++j) x[j] *= factor;
}

/* x = (x - mean) * factor. Returns the mean. */
static inline latentfit_real latentfit_center(latentfit_real* x, latentfit_real factor, size_t n) {
  const latentfit_real mean = latentfit_sum(x, n) / (latentfit_real)n;
  for (size_t j = 0; j < n; ++j) x[j] = (x[j] - mean) * factor;
  return mean;
}

/* Centres x, and puts it in units of about its noise, where no square overflows or vanishes. The
 * unit is a power of two, so the change is exact. Returns the noise in that unit, from 1 to 2. */
static inline latentfit_real latentfit_normalize(latentfit_real* x, size_t n,
                                                 latentfit_real noise) {
  latentfit_real unit;
  latentfit_bits bits;
  noise += LATENTFIT_TINY;
  memcpy(&bits, &noise, sizeof bits);
  bits &= LATENTFIT_EXPONENT_BITS;
  memcpy(&unit, &bits, sizeof unit);
  latentfit_center(x, 1 / unit, n);
  return noise / unit;
}

/* x = (x - mean) / sd */
static inline latentfit_status latentfit_snv(latentfit_real* x, size_t n, latentfit_state* state) {
  const latentfit_real noise = latentfit_normalize(x, n, state->noise);
  const latentfit_real variance = latentfit_dot(x, x, n) / (latentfit_real)(n - 1);
  if (!latentfit_is_finite(variance)) return LATENTFIT_NOT_FINITE;
  if (variance <= noise * noise) return LATENTFIT_FLAT_SPECTRUM;
  const latentfit_real factor = 1 / latentfit_sqrt(variance);
  latentfit_scale(x, factor, n);
  state->level = 0;
  state->noise = noise * factor;
  return LATENTFIT_OK;
}

/* With x = a + b * reference by least squares, x becomes (x - a) / b. The table holds the
 * reference's mean, its root mean square about that mean, and then its standardised shape. */
static inline latentfit_status latentfit_msc(latentfit_real* x, size_t n,
                                             const latentfit_real* table, latentfit_state* state) {
  const latentfit_real noise = latentfit_normalize(x, n, state->noise);
  const latentfit_real amount = latentfit_dot(x, table + 2, n) / (latentfit_real)n;
  if (!latentfit_is_finite(amount)) return LATENTFIT_NOT_FINITE;
  if (latentfit_abs(amount) <= noise) return LATENTFIT_FLAT_SPECTRUM;
  const latentfit_real factor = table[1] / amount;
  latentfit_scale(x, factor, n);
  state->level = table[0];
  state->noise = noise * latentfit_abs(factor);
  return LATENTFIT_OK;
}

/* Removes the mean, and then each of the table's orthonormal polynomials. */
static inline void latentfit_detrend(latentfit_real* x, size_t n, const latentfit_real* table,
                                     size_t terms) {
  latentfit_center(x, 1, n);
  for (; terms > 0; --terms, table += n) {
    latentfit_subtract(x, latentfit_dot(x, table, n), table, n);
  }
}

/* A Savitzky-Golay filter from x to y. Every product is of a difference between neighbours, so the
 * rounding of the weights cannot turn a baseline into a signal.
 *
 * The table holds the weights at distances 1 to reach. Then, for each term of the polynomial that
 * is fitted to the first window: the weights that give its coefficient, and what it adds to each of
 * the first `reach` channels. The other end is the mirror image. */
static inline void latentfit_filter(const latentfit_operation* op, const latentfit_real* table,
                                    const latentfit_real* x, latentfit_real* y) {
  const size_t n = op->count, reach = op->reach, window = 2 * reach + 1;
  const int is_odd = op->kind == LATENTFIT_OP_ODD_DERIVATIVE;
  if (op->kind == LATENTFIT_OP_SMOOTH) {
    latentfit_copy(y, x, n);
    for (size_t j = 0; j < reach; ++j) y[j] = x[reach], y[n - 1 - j] = x[n - 1 - reach];
  } else {
    memset(y, 0, n * sizeof *y);
  }
  for (size_t k = 1; k <= reach; ++k) {
    const latentfit_real weight = *table++;
    if (is_odd) {
      for (size_t j = reach; j < n - reach; ++j) y[j] += weight * (x[j + k] - x[j - k]);
    } else {
      for (size_t j = reach; j < n - reach; ++j) {
        y[j] += weight * ((x[j + k] - x[j]) + (x[j - k] - x[j]));
      }
    }
  }
  for (size_t term = 0; term < op->terms; ++term, table += window + reach) {
    latentfit_real left = 0, right = 0;
    for (size_t j = 0; j < window; ++j) {
      left += table[j] * (x[j] - x[reach]);
      right += table[j] * (x[n - 1 - j] - x[n - 1 - reach]);
    }
    if (is_odd) right = -right;
    for (size_t j = 0; j < reach; ++j) {
      y[j] += left * table[window + j];
      y[n - 1 - j] += right * table[window + j];
    }
  }
}

static inline int latentfit_is_filter(const latentfit_operation* op) {
  return op->kind >= LATENTFIT_OP_SMOOTH;
}

/* Whether an operation stays within a spectrum and a table of these lengths. */
static inline int latentfit_operation_is_valid(const latentfit_operation* op, uint32_t n_channels,
                                               uint32_t table_length) {
  uint64_t needed = 0;
  if (op->kind < LATENTFIT_OP_MOVE || op->kind > LATENTFIT_OP_EVEN_DERIVATIVE) return 0;
  if (op->count == 0 || op->count > n_channels || op->first > n_channels - op->count) return 0;
  if (op->terms > op->count || op->table > table_length) return 0;
  if (op->kind == LATENTFIT_OP_MOVE && op->reach > op->first) return 0;
  if (op->kind == LATENTFIT_OP_SNV && op->count < 2) return 0;
  if (op->kind == LATENTFIT_OP_MSC) needed = (uint64_t)op->count + 2;
  if (op->kind == LATENTFIT_OP_DETREND) needed = (uint64_t)op->count * op->terms;
  if (latentfit_is_filter(op)) {
    if (op->reach > (op->count - 1) / 2 || op->reach > UINT32_MAX / 4) return 0;
    needed = (uint64_t)op->terms * (3 * op->reach + 1) + op->reach + 1;
  }
  return needed <= table_length - op->table;
}

/* Applies one valid operation. A filter needs `spare`, as long as the spectrum. */
static inline latentfit_status latentfit_apply(const latentfit_operation* op,
                                               const latentfit_real* tables,
                                               latentfit_real* spectrum, latentfit_real* spare,
                                               latentfit_state* state) {
  latentfit_real* x = spectrum + op->first;
  const size_t n = op->count;
  switch (op->kind) {
    case LATENTFIT_OP_MOVE:
      latentfit_copy(x - op->reach, x, n);
      return LATENTFIT_OK;
    case LATENTFIT_OP_CENTER:
      state->noise = 4 * LATENTFIT_EPSILON * (latentfit_sum_abs(x, n) / (latentfit_real)n);
      state->level += latentfit_center(x, 1, n);
      return latentfit_is_finite(state->noise) ? LATENTFIT_OK : LATENTFIT_NOT_FINITE;
    case LATENTFIT_OP_SNV:
      return latentfit_snv(x, n, state);
    case LATENTFIT_OP_MSC:
      return latentfit_msc(x, n, tables + op->table, state);
    case LATENTFIT_OP_DETREND:
      latentfit_detrend(x, n, tables + op->table, op->terms);
      state->level = 0;
      return LATENTFIT_OK;
    default:
      /* The table starts with the filter's gain for noise. A spectrum with gaps in its axis is
       * filtered piece by piece, and the gain counts once. */
      if (op->first == 0) state->noise *= tables[op->table];
      if (op->kind != LATENTFIT_OP_SMOOTH) state->level = 0;
      latentfit_filter(op, tables + op->table + 1, x, spare);
      latentfit_copy(x, spare, n);
      return LATENTFIT_OK;
  }
}

/* Applies valid operations to a raw spectrum. The result is *level + spectrum[j]. */
static inline latentfit_status latentfit_run_steps(const latentfit_operation* operations,
                                                   size_t n_operations,
                                                   const latentfit_real* tables,
                                                   latentfit_real* spectrum, size_t n_channels,
                                                   latentfit_real* spare, latentfit_real* level) {
  latentfit_state state = {0, 0};
  if (!latentfit_is_finite(latentfit_sum(spectrum, n_channels))) return LATENTFIT_NOT_FINITE;
  for (size_t i = 0; i < n_operations; ++i) {
    const latentfit_status status =
        latentfit_apply(operations + i, tables, spectrum, spare, &state);
    if (status != LATENTFIT_OK) return status;
  }
  *level = state.level;
  return LATENTFIT_OK;
}

#endif /* LATENTFIT_STEPS_H */
