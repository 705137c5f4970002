/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The profiled host, as its facts describe it. The recorder and the reports both keep one. */
#ifndef XP_HOST_H
#define XP_HOST_H

#include "arch/arch.h"
#include "recording/recording.h"
#include "symbols/symbols.h"

/* The times, or addresses, for which an answer holds. A lookup only ever narrows it. */
struct xp_span {
	uint64_t from, last;
};

#define XP_ALWAYS ((struct xp_span){0, XP_FOREVER})

/* Narrow the span to the side of boundary that time is on. */
static inline void xp_span_split(struct xp_span *span, uint64_t time, uint64_t boundary)
{
	if (boundary <= time)
		span->from = MAX(span->from, boundary);
	else
		span->last = MIN(span->last, boundary - 1);
}

/* processes.c */
struct xp_mapping {
	uint64_t start, end, offset;
	uint32_t file;
};

struct xp_processes {
	struct xp_interner pids, names;
	struct xp_interner files;	    /* "PATH\0IDENTITY\0" and a domain */
	XP_VECTOR(struct xp_process) items; /* as numbered by pids */
	XP_VECTOR(struct xp_span) blind;
};

/* The number of a file, as that domain sees it; XP_OWN_FILES for the recorder's. XP_NONE if out of memory. */
#define XP_OWN_FILES UINT16_MAX
uint32_t xp_processes_file(struct xp_processes *processes, uint16_t domain, const char *path, const char *identity);
/* Whether facts about that time are missing. */
bool xp_processes_are_lost(const struct xp_processes *processes, uint64_t time, struct xp_span *span);
void xp_processes_forget_before(struct xp_processes *processes, uint64_t time);
bool xp_processes_apply(struct xp_processes *processes, const struct xp_fact *fact);
/* These give NULL or XP_NONE where nothing is known. */
const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span);
uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span);
/* Unless it is NULL, around is narrowed to addresses that have the same answer. */
const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around);
void xp_processes_free(struct xp_processes *processes);

static inline const char *xp_file_path(const struct xp_processes *processes, uint32_t file)
{
	return xp_interned_key(&processes->files, file);
}

static inline const char *xp_file_identity(const struct xp_processes *processes, uint32_t file)
{
	return strchr(xp_file_path(processes, file), 0) + 1;
}

/* snapshots.c: what looks into passive guests have found behind each page-table root. */
struct xp_snapshot_entry {
	uint64_t from, until; /* XP_FOREVER while it is still there */
	uint32_t pid, name;
	struct xp_mapping mapping; /* empty for the process itself */
	uint32_t earlier;	   /* of the same root, or XP_NONE */
};

struct xp_snapshots {
	struct xp_interner ids, roots, horizons; /* each by domain too */
	XP_VECTOR(struct xp_snapshot_entry) items;
};

bool xp_snapshots_apply(struct xp_snapshots *snapshots, struct xp_processes *processes, const struct xp_fact *fact);
/* The mapping that held the address or, for an address of 0, the process. Both a look before and one after must agree.
 */
const struct xp_snapshot_entry *xp_snapshots_find(const struct xp_snapshots *snapshots,
						  const struct xp_processes *processes, const struct xp_site *site,
						  uint64_t address, uint64_t time, struct xp_span *span);
bool xp_was_introspected(const struct xp_snapshots *snapshots, uint16_t domain);
void xp_snapshots_free(struct xp_snapshots *snapshots);

/* host.c */
struct xp_host_domain {
	uint16_t id;
	unsigned int role, type, nr_vcpus;
	uint64_t syscall_entry, table;
	bool kernel_changed; /* it has had more than one system-call entry */
	char *name;
};

struct xp_host_event {
	unsigned int source, modes;
	uint64_t code, period;
	char name[64];
};

struct xp_host {
	enum xp_source_kind source; /* XP_SOURCE_AUTO for any other, such as an import */
	char source_name[16], cpu_model[64], cpu_vendor[16], xen_build_id[XP_IDENTITY_SIZE];
	uint16_t domain; /* where the recorder ran */
	uint64_t cpu_khz;
	unsigned int depth, flags, separate;
	struct xp_host_event events[XP_MAX_EVENTS];
	unsigned int nr_events;
	struct xp_interner domain_ids;
	XP_VECTOR(struct xp_host_domain) domains; /* as numbered by domain_ids */
	XP_VECTOR(struct xp_counts) cpus;	  /* by CPU number */
	XP_VECTOR(struct xp_symtab *) tables;
	struct xp_interner notes; /* the recorder's notices: read them with xp_host_notice() */
	struct xp_processes processes;
	struct xp_snapshots snapshots;
	struct xp_interner guest_roots; /* "DOMAIN=DIRECTORY" */
	uint64_t unix_time;
	char *image_filter; /* opcontrol's list, or NULL */
};

/* False only if it is out of memory. */
bool xp_host_apply(struct xp_host *host, const struct xp_fact *fact);
/* Takes the table over, even on failure. */
bool xp_host_add_symtab(struct xp_host *host, struct xp_symtab *table);
const struct xp_host_domain *xp_host_domain(const struct xp_host *host, uint16_t id);
const struct xp_symtab *xp_host_symtab(const struct xp_host *host, enum xp_symtab_kind kind);
const struct xp_symtab *xp_host_kernel(const struct xp_host *host, uint16_t domain);
const struct xp_arch *xp_host_arch(const struct xp_host *host);
/* The recorder's notice of that number, below notes.entries.count. It is valid until the next fact. */
struct xp_raw_notice xp_host_notice(const struct xp_host *host, uint32_t index);
/* The fact that keeps a notice, which must have its text. */
struct xp_fact xp_notice_fact(const struct xp_raw_notice *notice);
struct xp_reader_visitor xp_host_visitor(struct xp_host *host);
void xp_host_free(struct xp_host *host);

/* Whether a user's DOMAIN, an id or a name (which may be NULL), means this one. */
bool xp_domain_matches(const char *wanted, uint16_t id, const char *name);

enum xp_fit {
	XP_FIT_EXACT,	  /* the addresses came from the running kernel */
	XP_FIT_ENTRY,	  /* placed by the domain's system-call entry */
	XP_FIT_UNCHECKED, /* taken to be at its link address */
	XP_FIT_NO_SLIDE,  /* from here on, the table must not be used */
	XP_FIT_MISMATCH,
};

/* How far a domain's kernel lies from the addresses in the table. */
enum xp_fit xp_kernel_slide(const struct xp_host *host, uint16_t domain, const struct xp_symtab *table,
			    uint64_t *slide);

#endif
