// SPDX-License-Identifier: GPL-2.0-or-later
/* Fills in a frame's registers from a list. */
#include "arch/x86/registers.h"

/* Linux's __USER32_CS and __USER_CS, and Xen's FLAT_RING3_CS32 and FLAT_RING3_CS64. */
enum { LINUX_CS32 = 0x23, LINUX_CS64 = 0x33, XEN_CS32 = 0xe023, XEN_CS64 = 0xe033 };

bool xp_x86_is_32bit_code(uint16_t cs)
{
	return cs == LINUX_CS32 || cs == XEN_CS32;
}

bool xp_x86_is_64bit_code(uint16_t cs)
{
	return cs == LINUX_CS64 || cs == XEN_CS64;
}

bool xp_x86_read_registers(const struct xp_windows *windows, uint64_t address, unsigned int word_size,
			   const uint8_t *order, size_t count, struct xp_registers *registers)
{
	for (size_t i = 0; i < count; i++) {
		uint64_t value;

		if (!xp_read_number(windows, address + i * word_size, word_size, &value))
			return false;
		xp_x86_set_register(registers, order[i], value);
	}
	return true;
}
