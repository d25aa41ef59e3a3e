#include "instrument.h"

/* Twice the channels is enough for any model of this detector, whatever its steps. */
#define SCRATCH_LENGTH (2 * FACTORY_CHANNELS)

static latentfit_real scratch[SCRATCH_LENGTH];
static latentfit_model in_use;

static latentfit_status take(const latentfit_model* model) {
  const latentfit_status status = latentfit_self_test(model, scratch, SCRATCH_LENGTH);
  if (status == LATENTFIT_OK) in_use = *model;
  return status;
}

/* The C library's strcmp would add 700 bytes. */
static int same_name(const char* a, const char* b) {
  while (*a && *a == *b) ++a, ++b;
  return *a == *b;
}

latentfit_status instrument_start(void) { return take(&factory_model); }

latentfit_status instrument_update(const void* slot, size_t slot_size) {
  static latentfit_model candidate; /* static only to spare the stack */
  latentfit_status status = latentfit_open(&candidate, slot, slot_size, 0);
  if (status != LATENTFIT_OK) return status;
  if (!same_name(candidate.name, factory_model.name)) return LATENTFIT_NO_SUCH_TARGET;
  status = latentfit_same_channels(&candidate, &factory_model);
  return status == LATENTFIT_OK ? take(&candidate) : status;
}

void instrument_adjust(latentfit_real slope, latentfit_real bias) {
  in_use.slope = slope;
  in_use.bias = bias;
}

latentfit_status instrument_measure(const latentfit_real* spectrum, size_t length,
                                    latentfit_result* result) {
  return latentfit_predict(&in_use, spectrum, length, scratch, SCRATCH_LENGTH, result);
}
