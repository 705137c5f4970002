/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the registers and stack windows of a sample into callers. The stack's bytes go no further. */
#ifndef XP_UNWIND_UNWIND_H
#define XP_UNWIND_UNWIND_H

#include "host/host.h"
#include "unwind/orc_set.h"
#include "unwind/vdso.h"

struct xp_unwinder;

/* What is left of a stack that has been unwound as far as its program. */
struct xp_stack_rest {
	bool has_program; /* the site's last frame is a program's, and the rest is about that */
	struct xp_registers registers;
	struct xp_windows windows;
};

/* self is the recording domain, and own_image its kernel's file or NULL. orc is NULL if that kernel unwinds itself. */
struct xp_unwinder *xp_unwinder_new(const struct xp_host *host, struct xp_notifier notifier, uint16_t self,
				    const struct xp_orc_location *orc, const char *own_image);
void xp_unwinder_free(struct xp_unwinder *unwinder);
const struct xp_arch *xp_unwinder_arch(const struct xp_unwinder *unwinder);

/* Add the callers to a site that has its PC, up to the host's depth. */
void xp_unwind(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw, struct xp_site *site);
/* Add the callers of the site's last frame, which these registers are at. */
void xp_unwind_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
		    const struct xp_windows *windows, uint64_t time, struct xp_site *site);
/* Likewise, but these two leave the program's part to be done where its files are known. */
struct xp_stack_rest xp_unwind_kernel(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw,
				      struct xp_site *site);
struct xp_stack_rest xp_unwind_kernel_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
					   const struct xp_windows *windows, struct xp_site *site);

/* Read the tables of this kernel's modules again, after those have changed. */
void xp_unwinder_reload_modules(struct xp_unwinder *unwinder);
/* Read ahead the tables in the file of a guest's symbol table. */
void xp_unwinder_load_kernel_file(struct xp_unwinder *unwinder, uint64_t table_id);
/* Take over tables from a guest's memory: first its kernel's, and then those of its modules. */
void xp_unwinder_add_guest_orc(struct xp_unwinder *unwinder, uint16_t domain, struct xp_orc *orc);
void xp_unwinder_drop_guest_modules(struct xp_unwinder *unwinder, uint16_t domain);
/* Introspection is on, and says itself why a guest has none. */
void xp_unwinder_note_introspection(struct xp_unwinder *unwinder);
/* Whether they are being read, so that the guest's stacks had better wait. */
void xp_unwinder_expect_guest_orc(struct xp_unwinder *unwinder, uint16_t domain, bool is_expected);
bool xp_unwinder_expects_guest_orc(const struct xp_unwinder *unwinder, uint16_t domain);
/* Free the tables of a guest, or of whatever the host has forgotten. These two take NULL. */
void xp_unwinder_forget_guest(struct xp_unwinder *unwinder, uint16_t domain);
void xp_unwinder_forget(struct xp_unwinder *unwinder);

#endif
