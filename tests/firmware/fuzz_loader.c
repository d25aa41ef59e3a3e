/* A libFuzzer target: whatever latentfit_open accepts must be safe to use. */
#include <stdlib.h>

#include "latentfit_runtime.h"

/* Each buffer is exactly as long as promised, so that the sanitizer sees any overrun. */
static void use(const uint8_t* file, size_t size) {
  latentfit_model model;
  for (size_t target = 0; latentfit_open(&model, file, size, target) == LATENTFIT_OK; ++target) {
    latentfit_real* scratch = malloc(model.scratch_length * sizeof *scratch);
    latentfit_result r;
    if (strlen(model.name) >= size) abort();
    latentfit_same_channels(&model, &model);
    latentfit_self_test(&model, scratch, model.scratch_length);
    latentfit_test_spectrum(&model, scratch);
    latentfit_predict(&model, scratch, model.n_channels, scratch, model.scratch_length, &r);
    if (!latentfit_is_finite(r.lower) || !latentfit_is_finite(r.upper)) abort();
    free(scratch);
  }
}

/* Makes the size and the checksum right, or hardly any input would get past them. */
static void mend(uint8_t* file, size_t size) {
  latentfit_file_header* h = (latentfit_file_header*)file;
  h->size = (uint32_t)size;
  h->n_name_bytes = 0;
  while (h->n_name_bytes < size && !latentfit_counts_agree(h)) h->n_name_bytes += 4;
  const uint32_t crc = latentfit_crc32(file, size - 4);
  memcpy(file + size - 4, &crc, 4);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  uint8_t* file = malloc(size);
  memcpy(file, data, size);
  use(file, size);
  if (size >= sizeof(latentfit_file_header) + 4) {
    mend(file, size);
    use(file, size);
  }
  free(file);
  return 0;
}
