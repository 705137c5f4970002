/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What each step of a stack walk works on: a frame's registers, and the bytes of the stack. */
#ifndef XP_ARCH_STACK_H
#define XP_ARCH_STACK_H

#include "base/base.h"

enum { XP_NR_REGISTERS = 16 };

/* The registers of one frame. It is plain data. */
struct xp_registers {
	uint64_t pc, sp, fp;
	uint64_t lr;	  /* the link register, which may be signed */
	bool has_lr;	  /* only in code that was interrupted, on a machine that has one */
	bool interrupted; /* pc is where the code stood, and not a return address */
	bool is_32bit;	  /* it is a 32-bit program's */
	/* A walk may lose track of these two. sp is then only a lower bound. */
	bool is_sp_lost, is_fp_lost;
	/* The other general registers, by the numbers that DWARF has for 64-bit code, and a bit for each that is known.
	 */
	uint16_t known;
	uint64_t others[XP_NR_REGISTERS];
};

/* What someone who could read the whole stack found by frame pointers: the return address at each link. */
struct xp_chain {
	uint64_t fp; /* the address of the first link */
	const uint64_t *returns;
	size_t count;
};

/* A copy of a part of a stack. */
struct xp_stack_copy {
	uint64_t address;
	const uint8_t *bytes;
	size_t size; /* 0, or at least a word */
};

/*
 * Copies of the stack, as a sample has them: each a struct xenoprof_window and its bytes. Or else a single copy, or a
 * way to read it.
 */
struct xp_windows {
	const uint8_t *first, *end;
	struct xp_stack_copy single;
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
	struct xp_chain chain; /* a program's; it may be empty */
};

/* The outcome of a step from a frame to its caller. */
enum xp_step {
	XP_STEP_CALLER,	   /* the registers are now the caller's */
	XP_STEP_OUTERMOST, /* there is no caller */
	XP_STEP_STUCK,	   /* the caller cannot be found */
	XP_STEP_NO_RULE,   /* this method knows nothing of the code, so another may be tried */
};

static inline bool xp_copy_has_word(struct xp_stack_copy copy, uint64_t address)
{
	return copy.size && address - copy.address <= copy.size - sizeof(uint64_t);
}

/* The copy must have it. */
static inline uint64_t xp_word_in_copy(struct xp_stack_copy copy, uint64_t address)
{
	uint64_t word;

	memcpy(&word, copy.bytes + (address - copy.address), sizeof(word));
	return word;
}

/* The copy that has the 8 bytes at that address, or else an empty one. */
struct xp_stack_copy xp_copy_at(const struct xp_windows *windows, uint64_t address);
/* Read 8 bytes of the stack. False, with *word untouched, if no window has all of them. */
bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word);
/* The same for 1 to 7 bytes. */
bool xp_read_part_of_word(const struct xp_windows *windows, uint64_t address, unsigned int size, uint64_t *number);

static inline bool xp_read_number(const struct xp_windows *windows, uint64_t address, unsigned int size,
				  uint64_t *number)
{
	if (size == sizeof(*number))
		return xp_read_word(windows, address, number);
	return xp_read_part_of_word(windows, address, size, number);
}

/* Once pc is a return address, and nothing says where the callee has saved the other registers. */
static inline void xp_enter_caller(struct xp_registers *registers)
{
	registers->interrupted = false;
	registers->has_lr = false;
	registers->known = 0;
}

static inline void xp_set_other_register(struct xp_registers *registers, unsigned int index, uint64_t value)
{
	registers->others[index] = value;
	registers->known |= (uint16_t)(1U << index);
}

#endif
