# make run     runs the firmware on QEMU, with update.lfm in the slot if that file exists
# make sizes   links instrument.c alone, with all that it needs from the C library
PYTHON = python3
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 -Os \
         -std=c99 -Wall -Wextra -pedantic -Wdouble-promotion -Werror \
         -ffunction-sections -fdata-sections
LDFLAGS = -nostartfiles --specs=nano.specs -T board.ld -Wl,--gc-sections
LOAD_SLOT = -device loader,file=update.lfm,addr=0x00100000,force-raw=on
ENTRIES = instrument_start instrument_update instrument_adjust instrument_measure

firmware.elf: main.c startup.c instrument.c instrument.h factory.h board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) --specs=rdimon.specs -u _printf_float $(filter %.c,$^) -o $@

instrument.elf: instrument.c instrument.h factory.h board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) -e instrument_start $(addprefix -u ,$(ENTRIES)) $< -o $@

factory.h:
	$(PYTHON) prepare.py

run: firmware.elf
	qemu-system-arm -machine mps2-an386 -display none -monitor none -serial none \
	  -nic user,restrict=on -semihosting -kernel $< $(if $(wildcard update.lfm),$(LOAD_SLOT))

sizes: instrument.elf
	arm-none-eabi-size -A $< | grep -E '^\.(text|rodata|data|bss) '

.PHONY: run sizes
