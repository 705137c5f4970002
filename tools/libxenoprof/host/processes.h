/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes of the recorder's own domain: what each was called and had mapped, at any time of the recording. */
#ifndef XP_HOST_PROCESSES_H
#define XP_HOST_PROCESSES_H

#include "host/span.h"
#include "recording/facts.h"

/* Stands for the recorder's own domain, whichever id that has, as the owner of a file. */
#define XP_OWN_FILES UINT16_MAX

/* The identity of code that is in no file, or in one that the recorder could not get hold of. */
#define XP_UNKNOWN_IDENTITY "?"

/* A part of a file that is mapped as code, from start up to end. */
struct xp_mapping {
	uint64_t start, end;
	uint64_t offset; /* of start, in the file */
	uint32_t file;	 /* an index in the files */
};

/* The history of every process. Guests' snapshots keep their names and files here too. All zero is empty. */
struct xp_processes {
	struct xp_interner pids;
	XP_VECTOR(struct xp_history) items; /* as numbered by pids */
	struct xp_interner names;
	struct xp_interner files;	/* each key is "PATH\0IDENTITY\0", and then a domain */
	XP_VECTOR(struct xp_span) lost; /* the times whose facts are missing */
	size_t nr_settled_lost;
	XP_VECTOR(uint32_t) unsettled; /* indexes of the items that have new changes */
	uint64_t version;	       /* it grows whenever a lookup may get another answer */
};

/* Take in a task, mapping or tasks-lost fact, and ignore any other. False if memory has run out. */
bool xp_processes_apply(struct xp_processes *processes, const struct xp_fact *fact);
/* The same in two steps, for many facts in any order. Nothing may be looked up between the two. */
bool xp_processes_add(struct xp_processes *processes, const struct xp_fact *fact);
bool xp_processes_settle(struct xp_processes *processes);
/* After the last fact: let lookups pass over the ancestors that did nothing but fork. */
void xp_processes_shorten_ancestry(struct xp_processes *processes);
/* The index of a file of that domain's, which is added if it is new. XP_NONE if memory has run out. */
uint32_t xp_processes_file(struct xp_processes *processes, uint16_t domain, const char *path, const char *identity);
/* Drop every earlier change, and all that is known of lost facts. The files that remain get new numbers. */
void xp_processes_forget_before(struct xp_processes *processes, uint64_t time);
/* For a recorder: drop the processes that had already exited at the last call. The files keep their numbers. */
void xp_processes_forget_gone(struct xp_processes *processes);
void xp_processes_free(struct xp_processes *processes);

/* Each lookup narrows span to times that have the same answer, and gives NULL or XP_NONE if nothing is known. */

bool xp_processes_are_lost(const struct xp_processes *processes, uint64_t time, struct xp_span *span);
const char *xp_process_name(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span);
/* The file of the process's main program. */
uint32_t xp_process_program(const struct xp_processes *processes, uint32_t pid, uint64_t time, struct xp_span *span);
/* Unless it is NULL, around is narrowed to addresses that have the same answer. */
const struct xp_mapping *xp_process_mapping(const struct xp_processes *processes, uint32_t pid, uint64_t time,
					    uint64_t address, struct xp_span *span, struct xp_span *around);

/* How a process came to run its program. Each is 0 if it is not known. */
struct xp_birth {
	uint64_t time; /* of its last fork or exec */
	uint64_t forked_at;
	uint32_t parent;
};

struct xp_birth xp_process_birth(const struct xp_processes *processes, uint32_t pid, uint64_t time);
/* Whether a mapping's path is that of plain memory, or of a file in memory, where JIT compilers put their code. */
bool xp_may_be_generated(const char *path);

static inline const char *xp_file_path(const struct xp_processes *processes, uint32_t file)
{
	return xp_interned_key(&processes->files, file);
}

/* What tells this build of the file from another, such as its build-id. */
static inline const char *xp_file_identity(const struct xp_processes *processes, uint32_t file)
{
	return strchr(xp_file_path(processes, file), '\0') + 1;
}

/* The number that it had before the last xp_processes_forget_before(), if it is as old as that. */
static inline uint32_t xp_file_former_number(const struct xp_processes *processes, uint32_t file)
{
	return (uint32_t)processes->files.entries.items[file].value;
}

static inline bool xp_mapping_contains(const struct xp_mapping *mapping, uint64_t address)
{
	return address >= mapping->start && address < mapping->end;
}

#endif
