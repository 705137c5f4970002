/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Turns the registers and stack windows of a record into callers. The bytes go no further. */
#ifndef XP_UNWIND_H
#define XP_UNWIND_H

#include "host/host.h"

/* Where the running kernel keeps its ORC tables; 0 if it has none. */
struct xp_orc_location {
	uint64_t ips, ips_end, entries;
};

/* unwind.c */
struct xp_unwinder;

/* self is the recording domain, and own_image its kernel's file or NULL. orc is NULL if that kernel unwinds itself. */
struct xp_unwinder *xp_unwinder_new(const struct xp_host *host, struct xp_notifier notifier, uint16_t self,
				    const struct xp_orc_location *orc, const char *own_image);
void xp_unwinder_reload_modules(struct xp_unwinder *unwinder);
/* Add the callers to a site that has its PC, up to the host's depth. */
void xp_unwind(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw, struct xp_site *site);
void xp_unwinder_free(struct xp_unwinder *unwinder);

/* One step of a walk. */
struct xp_registers {
	uint64_t pc, sp, fp;
	bool interrupted; /* pc is where the code stood, and not a return address */
};

/* Copies of the stack, as in a record; or else a way to read it. */
struct xp_windows {
	const uint8_t *first, *end;
	bool (*read)(void *context, uint64_t address, uint64_t *word);
	void *context;
};

/* Add the callers of the site's last frame, which these registers are at. */
void xp_unwind_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
		    const struct xp_windows *windows, uint64_t time, struct xp_site *site);

enum xp_step { XP_STEP_CALLER, XP_STEP_OUTERMOST, XP_STEP_STUCK, XP_STEP_NO_RULE };

bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word);

static inline uint64_t xp_call_site(const struct xp_registers *registers)
{
	return registers->pc - !registers->interrupted;
}

/* orc.c: Linux's tables. */
enum { XP_ORC_IP_SIZE = 4, XP_ORC_ENTRY_SIZE = 6 };

struct xp_orc {
	uint64_t ips_address; /* of the table of addresses, which are relative to their own place */
	struct xp_buffer ips, entries;
	size_t count;
	bool since_6_4; /* which numbered the types anew */
};

/* Check tables that have been filled in, and tell their format. */
bool xp_orc_prepare(struct xp_orc *orc);
/* slide is how far the code lies from where the tables say. */
enum xp_step xp_orc_step(const struct xp_orc *orc, uint64_t slide, const struct xp_windows *windows,
			 struct xp_registers *registers);
void xp_orc_free(struct xp_orc *orc);

/* unwind.c: tables from a guest's memory, which are taken over. NULL forgets its modules' tables. */
void xp_unwinder_learn(struct xp_unwinder *unwinder, uint16_t domain, struct xp_orc *orc);

/* orc_load.c */
struct xp_orc_set {
	XP_VECTOR(struct xp_orc) tables;
};

/* Takes the tables over, and keeps them if they are sound. */
bool xp_orc_add(struct xp_orc_set *set, struct xp_orc *orc);
bool xp_orc_add_file(struct xp_orc_set *set, const char *path);
bool xp_orc_add_running_kernel(struct xp_orc_set *set, const struct xp_orc_location *location);
void xp_orc_add_running_modules(struct xp_orc_set *set);
void xp_orc_set_free(struct xp_orc_set *set);

/* cfi.c: programs' .eh_frame. */
struct xp_cfi;

struct xp_cfi *xp_cfi_new(void);
enum xp_step xp_cfi_step(struct xp_cfi *cfi, const struct xp_processes *processes, const struct xp_mapping *mapping,
			 const struct xp_windows *windows, struct xp_registers *registers);
void xp_cfi_free(struct xp_cfi *cfi);
/* The ELF image that this kernel gives every 64-bit program, or NULL. */
const void *xp_own_vdso(size_t *size);

#endif
