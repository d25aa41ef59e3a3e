/* latentfit: prediction from a raw spectrum, in C99.
 *
 * It uses no heap, no stdio, no maths library and no writable globals. The caller owns the scratch,
 * so several tasks can predict at once, each with its own.
 *
 * A model comes from an exported header, which carries a copy of this file, or from the bytes of
 * an .lfm file, through latentfit_open.
 */

#include "latentfit_steps.h"

/* The version goes up whenever a release changes the code in either file. */
#ifdef LATENTFIT_RUNTIME_VERSION
#if LATENTFIT_RUNTIME_VERSION != 1
#error "two versions of the latentfit runtime; export the models again, or use separate files"
#endif
#else
#define LATENTFIT_RUNTIME_VERSION 1

/* Every function is static, so source files with different versions or precisions link side by
 * side. In C++ this namespace keeps their types apart too, and passing one across fails to link. */
#ifdef __cplusplus
#ifdef LATENTFIT_DOUBLE
inline namespace latentfit_v1_double {
#else
inline namespace latentfit_v1_float {
#endif
#endif

/* Bits of latentfit_result.flags */
enum {
  LATENTFIT_HIGH_T2 = 1, /* like the training spectra, but more extreme */
  LATENTFIT_HIGH_Q = 2,  /* it holds something that the training spectra did not */
  LATENTFIT_OUTLIER = 3  /* either */
};

/* Bits of latentfit_model.features */
enum {
  LATENTFIT_HAS_DISTANCES = 1, /* without it, t2 and q are 0 */
  LATENTFIT_HAS_LIMITS = 2     /* without it, lower and upper equal value, and flags is 0 */
};

typedef struct latentfit_result {
  latentfit_real value;
  latentfit_real lower, upper; /* the 95% interval */
  latentfit_real t2;           /* Hotelling's T-squared */
  latentfit_real q;            /* the sum of squares that the components leave unexplained */
  uint32_t flags;
} latentfit_result;

/* The single numbers of one target. */
typedef struct latentfit_constants {
  latentfit_real offset;
  latentfit_real slope, bias; /* as exported */
  latentfit_real half_width;  /* the interval is half_width * sqrt(1 + leverage * T-squared) */
  latentfit_real leverage;
  latentfit_real t2_limit, q_limit;
  latentfit_real q_noise;    /* rounding alone can give a Q of (epsilon * q_noise) squared */
  latentfit_real test_scale; /* the test spectrum is test_scale * test_codes[j] */
  latentfit_real test_value, test_t2, test_q; /* Python's answer, before slope and bias */
  latentfit_real test_value_error, test_t2_error, test_q_error; /* allowed, in epsilons */
} latentfit_constants;

/* A model for one target. It only points at its tables, so a copy is cheap. */
typedef struct latentfit_model {
  latentfit_real slope, bias; /* value = slope * prediction + bias; set them as you need */
  const char* name;           /* the target's name in UTF-8; it may be empty */
  uint32_t n_channels;        /* the length of a raw spectrum */
  uint32_t scratch_length;    /* counted in latentfit_real */
  uint32_t n_targets;         /* in the export that it came from */
  uint32_t features;
  uint32_t n_components;
  uint32_t n_axis; /* 0 if the axis is unknown; read it with latentfit_axis */

  /* The rest is the runtime's own. */
  uint32_t n_variables; /* the length after the steps */
  uint32_t n_operations;
  const latentfit_operation* operations;
  const latentfit_real* step_tables;
  const latentfit_real* axis;
  const latentfit_real* center;
  const latentfit_real* center_rest;   /* what rounding took from the centre */
  const latentfit_real* inverse_scale; /* null if the model is not scaled */
  const latentfit_real* components;    /* for each: its weights, its loadings, 1 / sd(scores) */
  const latentfit_real* coef;
  const latentfit_constants* constants;
  const uint8_t* test_codes;
} latentfit_model;

/* The wavelength, or other axis value, that a channel must have; 0 if that is unknown. */
static inline latentfit_real latentfit_axis(const latentfit_model* model, size_t channel) {
  if (model->n_axis == 0 || channel >= model->n_channels) return 0;
  if (model->n_axis == model->n_channels) return model->axis[channel];
  return model->axis[0] + model->axis[1] * (latentfit_real)channel;
}

/* Whether two models take the same channels in the same order, to within 1% of their spacing. If
 * either has no axis, only the counts are compared. */
static inline latentfit_status latentfit_same_channels(const latentfit_model* a,
                                                       const latentfit_model* b) {
  if (a->n_channels != b->n_channels) return LATENTFIT_WRONG_LENGTH;
  if (a->n_axis == 0 || b->n_axis == 0) return LATENTFIT_OK;
  for (size_t j = 0; j < a->n_channels; ++j) {
    const latentfit_real here = latentfit_axis(a, j);
    const latentfit_real spacing = latentfit_abs(latentfit_axis(a, j ? j - 1 : 1) - here);
    const latentfit_real allowed = spacing / 100 + 4 * LATENTFIT_EPSILON * latentfit_abs(here);
    if (!(latentfit_abs(latentfit_axis(b, j) - here) <= allowed)) return LATENTFIT_WRONG_AXIS;
  }
  return LATENTFIT_OK;
}

/* NIPALS on one row: take each component out of x in turn. What is left is the residual. */
static inline void latentfit_distances(const latentfit_model* model, latentfit_real* x,
                                       latentfit_result* result) {
  const size_t n = model->n_variables;
  const latentfit_real* component = model->components;
  latentfit_subtract(x, 1, model->center_rest, n);
  if (model->inverse_scale) {
    for (size_t j = 0; j < n; ++j) x[j] *= model->inverse_scale[j];
  }
  for (size_t a = 0; a < model->n_components; ++a, component += 2 * n + 1) {
    const latentfit_real score = latentfit_dot(x, component, n);
    const latentfit_real standardised = score * component[2 * n];
    latentfit_subtract(x, score, component + n, n);
    result->t2 += standardised * standardised;
  }
  result->q = latentfit_dot(x, x, n);
}

/* Predicts each target from the raw spectrum in x, which it uses up, before slope and bias. */
static inline latentfit_status latentfit_measure(const latentfit_model* models, size_t n_models,
                                                 latentfit_real* x, latentfit_result* results) {
  latentfit_real level = 0;
  const latentfit_status status =
      latentfit_run_steps(models->operations, models->n_operations, models->step_tables, x,
                          models->n_channels, x + models->n_channels, &level);
  if (status != LATENTFIT_OK) return status;
  for (size_t j = 0; j < models->n_variables; ++j) x[j] += level - models->center[j];
  for (size_t k = 0; k < n_models; ++k) {
    const latentfit_real change = latentfit_dot(x, models[k].coef, models->n_variables);
    results[k].value = models[k].constants->offset + change;
  }
  if (models->features & LATENTFIT_HAS_DISTANCES) latentfit_distances(models, x, results);
  for (size_t k = 1; k < n_models; ++k) results[k].t2 = results->t2, results[k].q = results->q;
  return LATENTFIT_OK;
}

/* Applies slope and bias, and adds the interval and the flags. */
static inline latentfit_status latentfit_judge(const latentfit_model* model,
                                               latentfit_result* result) {
  const latentfit_constants* c = model->constants;
  latentfit_real half_width = 0;
  if (model->features & LATENTFIT_HAS_LIMITS) {
    const latentfit_real noise = LATENTFIT_EPSILON * c->q_noise;
    half_width = c->half_width * latentfit_sqrt(1 + c->leverage * result->t2);
    half_width *= latentfit_abs(model->slope);
    if (result->t2 > c->t2_limit) result->flags |= LATENTFIT_HIGH_T2;
    if (result->q > c->q_limit && result->q > noise * noise) result->flags |= LATENTFIT_HIGH_Q;
  }
  result->value = model->slope * result->value + model->bias;
  result->lower = result->value - half_width;
  result->upper = result->value + half_width;
  const latentfit_real all = latentfit_abs(result->value) + half_width + result->t2 + result->q;
  return latentfit_is_finite(all) ? LATENTFIT_OK : LATENTFIT_NOT_FINITE;
}

/* As latentfit_predict, for one or more targets of the same export. The steps run only once. */
static inline latentfit_status latentfit_predict_targets(
    const latentfit_model* models, size_t n_models, const latentfit_real* spectrum, size_t length,
    latentfit_real* scratch, size_t scratch_length, latentfit_result* results) {
  memset(results, 0, n_models * sizeof *results);
  if (n_models == 0) return LATENTFIT_NO_SUCH_TARGET;
  for (size_t k = 0; k < n_models; ++k) {
    if (!models[k].center || models[k].center != models->center) return LATENTFIT_NOT_A_MODEL;
  }
  if (length != models->n_channels) return LATENTFIT_WRONG_LENGTH;
  if (scratch_length < models->scratch_length) return LATENTFIT_SCRATCH_TOO_SMALL;
  latentfit_copy(scratch, spectrum, length);
  latentfit_status status = latentfit_measure(models, n_models, scratch, results);
  for (size_t k = 0; k < n_models && status == LATENTFIT_OK; ++k) {
    status = latentfit_judge(&models[k], &results[k]);
  }
  if (status != LATENTFIT_OK) memset(results, 0, n_models * sizeof *results);
  return status;
}

/* Predicts from a raw spectrum of `length` channels. `scratch` holds at least
 * model->scratch_length numbers. To save memory the spectrum may lie in the scratch; it is then
 * overwritten. Unless the status is LATENTFIT_OK, the result is all zeros. */
static inline latentfit_status latentfit_predict(const latentfit_model* model,
                                                 const latentfit_real* spectrum, size_t length,
                                                 latentfit_real* scratch, size_t scratch_length,
                                                 latentfit_result* result) {
  return latentfit_predict_targets(model, 1, spectrum, length, scratch, scratch_length, result);
}

/* Writes the model's test spectrum, of model->n_channels numbers. */
static inline void latentfit_test_spectrum(const latentfit_model* model, latentfit_real* spectrum) {
  for (size_t j = 0; j < model->n_channels; ++j) {
    spectrum[j] = model->constants->test_scale * (latentfit_real)model->test_codes[j];
  }
}

/* Runs the test spectrum through the steps and the model, and compares the value, T-squared and Q
 * with those that Python computed. Slope and bias play no part. */
static inline latentfit_status latentfit_self_test(const latentfit_model* model,
                                                   latentfit_real* scratch, size_t scratch_length) {
  const latentfit_constants* c = model->constants;
  latentfit_result result = {0, 0, 0, 0, 0, 0};
  if (!c) return LATENTFIT_NOT_A_MODEL;
  if (scratch_length < model->scratch_length) return LATENTFIT_SCRATCH_TOO_SMALL;
  latentfit_test_spectrum(model, scratch);
  const int passed =
      latentfit_measure(model, 1, scratch, &result) == LATENTFIT_OK &&
      latentfit_is_finite(result.value + result.t2 + result.q) &&
      latentfit_abs(result.value - c->test_value) <= LATENTFIT_EPSILON * c->test_value_error &&
      latentfit_abs(result.t2 - c->test_t2) <= LATENTFIT_EPSILON * c->test_t2_error &&
      latentfit_abs(result.q - c->test_q) <= LATENTFIT_EPSILON * c->test_q_error;
  return passed ? LATENTFIT_OK : LATENTFIT_SELF_TEST_FAILED;
}

/* The start of an .lfm file. */
typedef struct latentfit_file_header {
  uint32_t magic, version, size, real_size;
  uint32_t features, n_channels, n_variables, n_targets, n_components, n_operations;
  uint32_t n_step_tables, n_axis, n_scales, n_name_bytes;
} latentfit_file_header;

#define LATENTFIT_FILE_MAGIC UINT32_C(0x4d464c89) /* the bytes 0x89, L, F, M */
#define LATENTFIT_FILE_VERSION 1
#define LATENTFIT_MAX_COUNT UINT32_C(0x1000000)

/* The CRC-32 of zlib and Ethernet, bit by bit, so that it needs no table. */
static inline uint32_t latentfit_crc32(const uint8_t* bytes, size_t size) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < size; ++i) {
    crc ^= bytes[i];
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ (crc & 1 ? UINT32_C(0xedb88320) : 0);
  }
  return ~crc;
}

/* Whether the counts agree with each other, and add up to the size of the file. */
static inline int latentfit_counts_agree(const latentfit_file_header* h) {
  const uint32_t n = h->n_variables;
  if ((h->n_channels | h->n_targets | h->n_components) >= LATENTFIT_MAX_COUNT) return 0;
  if (n == 0 || n > h->n_channels || h->n_name_bytes % 4 != 0) return 0;
  if (h->n_axis != 0 && h->n_axis != 2 && h->n_axis != h->n_channels) return 0;
  if (h->n_scales != 0 && h->n_scales != n) return 0;
  if (h->features > 3 || h->features == LATENTFIT_HAS_LIMITS) return 0;
  const uint32_t per_target = n + (uint32_t)(sizeof(latentfit_constants) / sizeof(latentfit_real));
  const uint64_t n_reals =
      (uint64_t)h->n_step_tables + h->n_axis + (n + (h->features ? n : 0) + h->n_scales) +
      (uint64_t)h->n_components * (2 * n + 1) + (uint64_t)h->n_targets * per_target;
  return h->size == sizeof *h + (uint64_t)h->n_operations * sizeof(latentfit_operation) +
                        n_reals * sizeof(latentfit_real) + (h->n_channels + 3) / 4 * 4 +
                        h->n_name_bytes + 4;
}

/* Checks the frame of an .lfm file: all but its operations and its names. */
static inline latentfit_status latentfit_check_file(const void* file, size_t size) {
  if (!file) return LATENTFIT_NOT_A_MODEL;
  if ((uintptr_t)file % sizeof(latentfit_real) != 0) return LATENTFIT_MISALIGNED;
  const latentfit_file_header* h = (const latentfit_file_header*)file;
  if (size < sizeof *h) return LATENTFIT_TRUNCATED;
  if (h->magic != LATENTFIT_FILE_MAGIC) return LATENTFIT_NOT_A_MODEL;
  if (h->version != LATENTFIT_FILE_VERSION) return LATENTFIT_UNKNOWN_VERSION;
  if (h->real_size != sizeof(latentfit_real)) return LATENTFIT_WRONG_PRECISION;
  if (!latentfit_counts_agree(h)) return LATENTFIT_DAMAGED;
  if (size < h->size) return LATENTFIT_TRUNCATED;
  const uint32_t stored = ((const uint32_t*)file)[h->size / 4 - 1];
  if (latentfit_crc32((const uint8_t*)file, h->size - 4) != stored) return LATENTFIT_DAMAGED;
  return LATENTFIT_OK;
}

/* Checks an .lfm file and points `model` into it, for one of its targets, counted from 0. Nothing
 * is copied, so the bytes must stay where they are, aligned for a latentfit_real. `size` may be
 * that of a larger slot in flash. Unless the status is LATENTFIT_OK, `model` is left as it was. */
static inline latentfit_status latentfit_open(latentfit_model* model, const void* file, size_t size,
                                              size_t target) {
  const latentfit_status status = latentfit_check_file(file, size);
  if (status != LATENTFIT_OK) return status;
  const latentfit_file_header* h = (const latentfit_file_header*)file;
  if (target >= h->n_targets) return LATENTFIT_NO_SUCH_TARGET;

  const latentfit_operation* operations = (const latentfit_operation*)(h + 1);
  uint32_t scratch_length = h->n_channels;
  for (size_t i = 0; i < h->n_operations; ++i) {
    if (!latentfit_operation_is_valid(&operations[i], h->n_channels, h->n_step_tables)) {
      return LATENTFIT_DAMAGED;
    }
    if (latentfit_is_filter(&operations[i])) scratch_length = 2 * h->n_channels;
  }

  const char *end = (const char*)file + h->size - 4, *names = end - h->n_name_bytes, *name = names;
  size_t n_ended = 0;
  for (const char* c = names; c < end; ++c) {
    if (*c == 0 && ++n_ended == target) name = c + 1;
  }
  if (n_ended < h->n_targets) return LATENTFIT_DAMAGED;

  const size_t n = h->n_variables;
  model->name = name;
  model->n_channels = h->n_channels;
  model->scratch_length = scratch_length;
  model->n_targets = h->n_targets;
  model->features = h->features;
  model->n_components = h->n_components;
  model->n_axis = h->n_axis;
  model->n_variables = h->n_variables;
  model->n_operations = h->n_operations;
  model->operations = operations;
  model->step_tables = (const latentfit_real*)(const void*)(operations + h->n_operations);
  model->axis = model->step_tables + h->n_step_tables;
  model->center = model->axis + h->n_axis;
  model->center_rest = model->center + n;
  const latentfit_real* scales = model->center_rest + (h->features ? n : 0);
  model->inverse_scale = h->n_scales ? scales : NULL;
  model->components = scales + h->n_scales;
  const latentfit_real* coefs = model->components + h->n_components * (2 * n + 1);
  model->coef = coefs + target * n;
  const latentfit_constants* constants = (const latentfit_constants*)(coefs + h->n_targets * n);
  model->constants = constants + target;
  model->test_codes = (const uint8_t*)(constants + h->n_targets);
  model->slope = model->constants->slope;
  model->bias = model->constants->bias;
  return LATENTFIT_OK;
}

#ifdef __cplusplus
}
#endif

#endif /* LATENTFIT_RUNTIME_VERSION */
