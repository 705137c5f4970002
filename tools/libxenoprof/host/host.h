/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The profiled host, as the facts of a recording describe it.
 *
 * A report builds one from the file. The recorder keeps one too, from the facts that it writes, so that both see the
 * same processes and symbols.
 */
#ifndef XP_HOST_HOST_H
#define XP_HOST_HOST_H

#include "arch/arch.h"
#include "host/accounts.h"
#include "host/generated.h"
#include "host/guest_processes.h"
#include "host/kept_code.h"
#include "host/patch_symbols.h"
#include "host/processes.h"
#include "host/snapshots.h"
#include "host/symtab_index.h"
#include "host/threads.h"
#include "recording/recording.h"
#include "symbols/symbols.h"

/* A domain, as its latest fact has it. */
struct xp_host_domain {
	uint16_t id;
	unsigned int role; /* XENOPROF_ROLE_* */
	unsigned int type; /* XENOPROF_TYPE_*, or 0 if it is not known */
	unsigned int nr_vcpus;
	uint64_t syscall_entry; /* where its kernel takes system calls, which shows where that kernel lies; or 0 */
	uint64_t table;		/* the id of the symbol table that was given for its kernel, or 0 */
	bool kernel_changed;	/* it has had more than one system-call entry */
	char *name;		/* or NULL */
};

/* An event that was sampled. */
struct xp_host_event {
	unsigned int source, modes; /* as in the ABI's struct xenoprof_event */
	uint64_t code, period;
	char name[64];
};

/* All that is known of the host. One that is all zero is empty. */
struct xp_host {
	/* The machine. */
	char cpu_model[64];
	char cpu_vendor[16];
	uint64_t cpu_khz;
	char xen_build_id[XP_IDENTITY_SIZE];
	unsigned int flags; /* enum xp_host_flag */

	/* How it was recorded. */
	enum xp_source_kind source; /* XP_SOURCE_AUTO for any other, such as an import */
	char source_name[16];
	uint16_t domain; /* where the recorder ran */
	unsigned int depth;
	unsigned int separate;		/* enum xp_separation */
	char *image_filter;		/* opcontrol's list, or NULL */
	struct xp_interner guest_roots; /* each is "DOMAIN=DIRECTORY" */
	struct xp_host_event events[XP_MAX_EVENTS];
	unsigned int nr_events;
	XP_VECTOR(struct xp_counts) cpus; /* by CPU number */
	struct xp_interner notes;	  /* read them with xp_host_notice() */
	bool is_archived, was_archived_with_sysroot;

	/* What ran on it. */
	struct xp_interner domain_ids;
	XP_VECTOR(struct xp_host_domain) domains; /* as numbered by domain_ids */
	struct xp_interner domain_names;	  /* each value is how many domains have it now */
	XP_VECTOR(struct xp_symtab *) symtabs;
	struct xp_symtab_index symtab_index;
	struct xp_patch_symbols patch_symbols;
	struct xp_processes processes;
	struct xp_guest_processes guest_processes;
	struct xp_threads threads;
	struct xp_snapshots snapshots;
	struct xp_generated_symbols generated;
	struct xp_kept_code kept_code;
	struct xp_host_accounts accounts;
	struct xp_mapped_files *mapped_files; /* only a recorder has them, and its sink owns them */
};

/* How well a kernel's symbol table fits a domain. A table must not be used with the last two. */
enum xp_fit {
	XP_FIT_EXACT,	  /* its addresses came from the running kernel */
	XP_FIT_ENTRY,	  /* it was placed by the domain's system-call entry */
	XP_FIT_UNCHECKED, /* the kernel is taken to be at its link address */
	XP_FIT_NO_SLIDE,  /* nothing shows where the kernel lies */
	XP_FIT_MISMATCH,  /* the domain runs another build */
};

/* Take in a fact of any kind but threads. One that makes no sense is ignored. False if memory has run out. */
bool xp_host_apply(struct xp_host *host, const struct xp_fact *fact);
/* The host takes the table over, even on failure. A table of NULL is a failure.
 * One that comes in pieces is in order only once its recording has been read. */
bool xp_host_add_symtab(struct xp_host *host, struct xp_symtab *table);
/* For xp_reader_open(): it gives the host every fact and symbol table. */
struct xp_reader_visitor xp_host_visitor(struct xp_host *host);
void xp_host_free(struct xp_host *host);

/* For a recorder: drop a domain, with the tables from its memory and the notes about it. */
void xp_host_forget_domain(struct xp_host *host, uint16_t id);
/* Only its own entry. */
void xp_host_remove_domain(struct xp_host *host, uint16_t id);
/* Drop the lists of modules that were outdated by then, and the notes that have a count, which are of one file. */
void xp_host_forget_before(struct xp_host *host, uint64_t time);

const struct xp_arch *xp_host_arch(const struct xp_host *host);
/* These three give NULL if there is none. */
const struct xp_host_domain *xp_host_domain(const struct xp_host *host, uint16_t id);
const struct xp_symtab *xp_host_symtab(const struct xp_host *host, enum xp_symtab_kind kind);
const struct xp_symtab *xp_host_kernel(const struct xp_host *host, uint16_t domain);
/* In a kernel or a module whose symbols came from the running domain; or NULL. */
const struct xp_symbol *xp_host_running_function(const struct xp_host *host, uint16_t domain, uint64_t address);
/* Find the slide: how far KASLR has moved the domain's kernel from the addresses in the table. */
enum xp_fit xp_kernel_slide(const struct xp_host *host, uint16_t domain, const struct xp_symtab *table,
			    uint64_t *slide);
/* The recorder's notice of that index, which is below notes.entries.count. It is valid until the next fact. */
struct xp_raw_notice xp_host_notice(const struct xp_host *host, uint32_t index);
bool xp_host_has_domain_named(const struct xp_host *host, const char *name);
/* Whether it is a Linux that had guests of KVM. */
bool xp_host_has_kvm_guests(const struct xp_host *host);
/* Whether the recorder was asked to introspect guests, whatever came of that. */
bool xp_host_introspects(const struct xp_host *host);

/* Whether a user's DOMAIN, which is an id or a name, means the domain with this id and name. name may be NULL. */
bool xp_domain_matches(const char *wanted, uint16_t id, const char *name);

#endif
