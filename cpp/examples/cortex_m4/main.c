/* Stands in for a detector and a display. Through semihosting, it reads spectra from a file on the
 * host and prints the results there. Only this file uses stdio. */
#include <stdio.h>

#include "instrument.h"

extern const char model_slot[], model_slot_end[]; /* from board.ld */

#define PAINT 0xa5c3e187u
#define PAINTED_WORDS 256

static size_t deepest_stack;

/* Runs a statement over a painted stack, and notes how far down the paint was disturbed. */
#define WATCHING_STACK(statement)                                           \
  do {                                                                      \
    volatile uint32_t* top;                                                 \
    __asm__ volatile("mov %0, sp" : "=r"(top));                             \
    for (int i = 1; i <= PAINTED_WORDS; ++i) top[-i] = PAINT;               \
    statement;                                                              \
    int used = PAINTED_WORDS;                                               \
    while (used > 0 && top[-used] == PAINT) --used;                         \
    if (4 * (size_t)used > deepest_stack) deepest_stack = 4 * (size_t)used; \
  } while (0)

int main(void) {
  latentfit_status status;
  WATCHING_STACK(status = instrument_start());
  printf("built-in model: status %d\n", (int)status);
  if (status != LATENTFIT_OK) return 1;

  const size_t slot_size = (uintptr_t)model_slot_end - (uintptr_t)model_slot;
  WATCHING_STACK(status = instrument_update(model_slot, slot_size));
  printf("model in flash: status %d\n", (int)status);

  FILE* detector = fopen("spectra.bin", "rb");
  if (!detector) return 1;
  static latentfit_real spectrum[FACTORY_CHANNELS];
  puts("status value lower upper t2 q flags");
  while (fread(spectrum, sizeof spectrum, 1, detector) == 1) {
    latentfit_result r;
    WATCHING_STACK(status = instrument_measure(spectrum, FACTORY_CHANNELS, &r));
    printf("%d %.8g %.8g %.8g %.8g %.8g %u\n", (int)status, (double)r.value, (double)r.lower,
           (double)r.upper, (double)r.t2, (double)r.q, (unsigned)r.flags);
  }
  printf("stack: %u bytes\n", (unsigned)deepest_stack);
  return 0;
}
