/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Instructions as text, through libopcodes. */
#ifndef XP_ARCH_DISASSEMBLER_H
#define XP_ARCH_DISASSEMBLER_H

#include "arch/arch.h"

/* Some code, and where its instructions go. */
struct xp_disassembly {
	const struct xp_arch *arch;
	bool is_32bit;
	const uint8_t *bytes;
	size_t size;
	uint64_t address; /* of the first byte */

	/* Takes each in turn. target is the address that its text ends with, as that of a call does; or NULL. */
	void (*take)(void *context, uint64_t address, size_t size, const char *text, const uint64_t *target);
	void *context;
};

/* It fails if libopcodes for that architecture is not to be had. */
bool xp_disassemble(const struct xp_disassembly *code, struct xp_error *error);

#endif
