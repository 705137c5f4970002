/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that a table says of one address: how to find the CFA, and each general register of the caller. */
#ifndef XP_UNWIND_FULL_RULE_H
#define XP_UNWIND_FULL_RULE_H

#include "unwind/expression.h"

enum xp_place_kind {
	XP_PLACE_UNCHANGED,
	XP_PLACE_UNDEFINED,
	XP_PLACE_BAD,
	XP_PLACE_CFA,	   /* the CFA, plus an offset */
	XP_PLACE_REGISTER, /* a register, plus an offset */
	XP_PLACE_EXPRESSION,
};

/* How to find one value. */
struct xp_place {
	uint8_t kind;	 /* enum xp_place_kind */
	bool is_address; /* the value is in memory there */
	uint32_t number; /* of the register, or of operations */
	union {
		int64_t offset;
		const Dwarf_Op *ops; /* good until the tables are closed */
	};
};

/* One more than the highest number that a struct xp_abi has. */
enum { XP_NR_DWARF_REGISTERS = 32 };

/* The rule. Its registers have DWARF's numbers, and only those of its struct xp_abi are filled in. */
struct xp_full_rule {
	bool is_signal_frame;
	struct xp_place cfa;
	struct xp_place registers[XP_NR_DWARF_REGISTERS];
};

void xp_full_rule_read(const struct xp_abi *abi, Dwarf_Frame *frame, struct xp_full_rule *rule);
/* Only the places of the CFA, sp, fp and the return address. That is not enough for a step. */
void xp_full_rule_read_frame(const struct xp_abi *abi, Dwarf_Frame *frame, struct xp_full_rule *rule);
/* Whether the function has realigned its stack, and has made a link below the gap. */
bool xp_full_rule_is_realigned(const struct xp_abi *abi, const struct xp_full_rule *rule);
/* The registers change only if the caller is found. */
enum xp_evaluation xp_full_rule_step(const struct xp_abi *abi, const struct xp_full_rule *rule,
				     const struct xp_windows *windows, struct xp_registers *registers);

#endif
