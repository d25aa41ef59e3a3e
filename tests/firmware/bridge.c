/* Gives ctypes a way into the runtime, whose own functions are static. */
#include "latentfit_runtime.h"

int open_model(latentfit_model* model, const void* file, size_t size, size_t target) {
  return latentfit_open(model, file, size, target);
}

int predict(const latentfit_model* model, const latentfit_real* spectrum, size_t length,
            latentfit_real* scratch, size_t scratch_length, latentfit_result* result) {
  return latentfit_predict(model, spectrum, length, scratch, scratch_length, result);
}

int self_test(const latentfit_model* model, latentfit_real* scratch, size_t scratch_length) {
  return latentfit_self_test(model, scratch, scratch_length);
}

int same_channels(const latentfit_model* a, const latentfit_model* b) {
  return latentfit_same_channels(a, b);
}

double axis(const latentfit_model* model, size_t channel) { return latentfit_axis(model, channel); }
