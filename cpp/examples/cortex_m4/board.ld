/* Arm's MPS2 board with the AN386 image. The memory at 0 plays the part of flash. */
MEMORY {
  FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 1M
  SLOT (r)   : ORIGIN = 0x00100000, LENGTH = 256K
  RAM (rw)   : ORIGIN = 0x20000000, LENGTH = 128K
}

ENTRY(reset)
model_slot = ORIGIN(SLOT);
model_slot_end = ORIGIN(SLOT) + LENGTH(SLOT);
stack_top = ORIGIN(RAM) + LENGTH(RAM);

SECTIONS {
  .text : { KEEP(*(.vectors)) *(.text*) } > FLASH
  .rodata : { *(.rodata*) } > FLASH
  .ARM.exidx : { *(.ARM.exidx*) } > FLASH
  .data : { data_start = .; *(.data*) data_end = .; } > RAM AT > FLASH
  data_image = LOADADDR(.data);
  .bss : { bss_start = .; *(.bss*) *(COMMON) bss_end = .; } > RAM
  end = ALIGN(8); /* the heap of newlib's stdio, which only main.c uses */
}
