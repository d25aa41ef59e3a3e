/* From reset to main on a Cortex-M4F. A vendor's start-up file does the same for a real board. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

extern char stack_top[], data_image[], data_start[], data_end[], bss_start[], bss_end[];

int main(void);
void initialise_monitor_handles(void); /* newlib: connects stdio to semihosting */

void reset(void) {
  /* The floating-point unit is off until CPACR grants access to coprocessors 10 and 11. */
  *(volatile uint32_t*)0xe000ed88 |= 0xfu << 20;
  __asm__ volatile("dsb\n isb" ::: "memory");
  memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
  memset(bss_start, 0, (uintptr_t)bss_end - (uintptr_t)bss_start);
  initialise_monitor_handles();
  exit(main());
}

static void fault(void) { _Exit(2); }

__attribute__((section(".vectors"), used)) static const struct {
  char* stack;
  void (*handlers[3])(void); /* reset, non-maskable interrupt, hard fault */
} vectors = {stack_top, {reset, fault, fault}};
