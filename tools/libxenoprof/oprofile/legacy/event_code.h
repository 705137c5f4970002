/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * OProfile gives an event as a number and a unit mask. A profile has one code, laid out as x86's event-select register:
 * the number's low byte in bits 0-7, the unit mask in bits 8-15, and the number's next four bits in bits 32-35.
 */
#ifndef XP_OPROFILE_LEGACY_EVENT_CODE_H
#define XP_OPROFILE_LEGACY_EVENT_CODE_H

#include <stdint.h>

static inline uint64_t xp_op_event_code(uint64_t number, uint64_t unit_mask)
{
	return (number & 0xff) | (number & 0xf00) << 24 | (unit_mask & 0xff) << 8;
}

static inline unsigned int xp_op_event_number(uint64_t code)
{
	return (unsigned int)((code & 0xff) | (code >> 24 & 0xf00));
}

static inline unsigned int xp_op_unit_mask(uint64_t code)
{
	return (unsigned int)(code >> 8 & 0xff);
}

#endif
