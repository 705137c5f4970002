/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Unwinding by CFI, the call frame information in .eh_frame or .debug_frame. The program needs no frame pointers. */
#ifndef XP_UNWIND_CFI_H
#define XP_UNWIND_CFI_H

#include "unwind/expression.h"
#include "unwind/rule_table.h"

/* The tables of one program or library. */
struct xp_cfi_file;
/* A cache of the rules of many files. */
struct xp_cfi;

/*
 * These two give NULL if the image has no tables. The first reads them at once, so the descriptor may be closed. It
 * also looks in the image's separate debug file.
 */
struct xp_cfi_file *xp_cfi_file_read(int fd);
/* The image must outlive the tables, and may be written to. It makes no system call but for memory. */
struct xp_cfi_file *xp_cfi_file_in_memory(void *image, size_t size);
void xp_cfi_file_close(struct xp_cfi_file *file);

enum xp_rule_kind {
	XP_RULE_NONE,
	XP_RULE_OUTERMOST,
	XP_RULE_FROM_SP, /* the CFA, or canonical frame address, is at an offset from sp */
	XP_RULE_FROM_FP,
	XP_RULE_OTHER,	  /* only its full form will do */
	XP_RULE_GO,	  /* as from sp, but it says nothing of fp, nor of a change of stacks */
	XP_RULE_GO_START, /* the same, at its first address */
};

#define XP_CFA_OFFSET_BITS 27

/* The part of a rule that pc, sp and fp need. It fits one word. */
union xp_rule {
	uint64_t packed;
	struct {
		uint32_t cfa_offset : XP_CFA_OFFSET_BITS;
		uint32_t kind : 3;     /* enum xp_rule_kind */
		uint32_t has_link : 1; /* the frame pointer leads to the caller */
		uint32_t is_signal_frame : 1;
		int16_t return_offset; /* from the CFA; 0 if it is still in the link register */
		int16_t fp_offset;     /* likewise; 0 if fp is unchanged */
	};
};

struct xp_cfi *xp_cfi_new(const struct xp_arch *arch);
/* Whether the tables are for code of that word size. */
bool xp_cfi_file_fits(const struct xp_cfi_file *file, const struct xp_abi *abi);
/* For the code at this offset of the file. */
union xp_rule xp_cfi_rule(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset);
/* Those that it has given, packed. */
const struct xp_rule_table *xp_cfi_known_rules(const struct xp_cfi *cfi);
/* One step by a rule from sp or fp. It is quick, but loses the other registers. */
enum xp_evaluation xp_cfi_short_step(const struct xp_abi *abi, union xp_rule rule, const struct xp_windows *windows,
				     struct xp_registers *registers);
/* One step by any rule, which keeps them. */
enum xp_evaluation xp_cfi_full_step(struct xp_cfi *cfi, const struct xp_cfi_file *file, uint64_t offset,
				    const struct xp_windows *windows, struct xp_registers *registers);
/* Free the rules that have been worked out. */
void xp_cfi_forget(struct xp_cfi *cfi);
void xp_cfi_free(struct xp_cfi *cfi);

#endif
