/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Facts: all that a recording holds besides samples, symbol tables and traces.
 *
 * A fact is one statement about the host, such as "domain 3 is called web" or "at this time process 812 mapped
 * libc". It has a kind, some numbers and some texts. The file stores these as plain lists, so a kind can gain fields
 * at its end: an earlier reader skips them, and a later reader finds 0 and "" in an earlier file.
 */
#ifndef XP_RECORDING_FACTS_H
#define XP_RECORDING_FACTS_H

#include "base/base.h"

/* The kinds of fact. Files keep these numbers, so add only at the end. */
enum xp_fact_kind {
	XP_FACT_HOST = 1,	  /* the machine, and how it was recorded */
	XP_FACT_EVENT,		  /* an event that is sampled */
	XP_FACT_DOMAIN,		  /* a domain, or a change to one */
	XP_FACT_COUNTS,		  /* one CPU's totals so far */
	XP_FACT_STARTED,	  /* sampling began */
	XP_FACT_COMPLETE,	  /* sampling stopped, and the counts are final */
	XP_FACT_TASK,		  /* a process of the recorder's domain appeared or changed */
	XP_FACT_MAPPING,	  /* such a process mapped code */
	XP_FACT_TASKS_LOST,	  /* the task and mapping facts of some time are missing */
	XP_FACT_NOTE,		  /* a notice of the recorder's */
	XP_FACT_GUEST_ENTRY,	  /* a snapshot of a guest found a new process or mapping */
	XP_FACT_GUEST_ENTRY_GONE, /* a later snapshot did not find it */
	XP_FACT_SNAPSHOT,	  /* a snapshot ended: all entries that are not gone hold until its time */
	XP_FACT_GUEST_ROOT,	  /* where a guest's root file system can be read */
	XP_FACT_IMAGE_FILTER,	  /* the only binaries that opreport is to show */
	XP_FACT_PATCH_SYMBOL,	  /* a function of a live patch of Xen's */
	XP_FACT_CLOCK,		  /* what the wall clock said at some time, and the host's name */
	XP_FACT_SERIES,		  /* the file's place in a series */
	XP_FACT_GUEST_PROCESS,	  /* a process that samples found running in a guest */
	XP_FACT_GUEST_MAPPING,	  /* code that such a process had mapped */
	XP_FACT_JIT_SYMBOL,	  /* a line of the perf map of a process of the recorder's domain */
	XP_FACT_KERNEL_CODE,	  /* code that the recorder's kernel generated, such as a BPF program */
	XP_FACT_ARCHIVED,	  /* the recording was put into an archive */
};

/* The flags of an XP_FACT_HOST. */
enum xp_host_flag {
	XP_HOST_FRAME_POINTERS = 1 << 0, /* Xen was built with them */
	XP_HOST_GUEST = 1 << 1,		 /* the recorder ran in a guest */
	XP_HOST_HIDE_XEN = 1 << 2,	 /* Xen's addresses were hidden from the recorder */
	XP_HOST_IA64 = 1 << 3,
	XP_HOST_NO_IDLE = 1 << 4,     /* the source does not measure idle time */
	XP_HOST_NOT_ROOT = 1 << 5,    /* the recorder was not root, or only that of a user namespace */
	XP_HOST_NO_KALLSYMS = 1 << 6, /* it could not read its kernel's symbols */
	XP_HOST_INTROSPECTS = 1 << 7, /* it was asked to introspect guests */
};

/* What an XP_FACT_TASK says of its process. One that is "seen" was there before the recorder looked. */
enum xp_task_change { XP_TASK_SEEN, XP_TASK_FORKED, XP_TASK_EXECED, XP_TASK_RENAMED };

/* What became of one CPU's samples: taken = stored + lost. */
struct xp_counts {
	uint64_t cpu;
	uint64_t taken, stored, lost;
	uint64_t missed;   /* were due, and never taken */
	uint64_t filtered; /* fell in a domain or mode that was not asked for */
	uint64_t sampling_ns, throttled_ns;
	uint64_t error;	  /* why the CPU could not sample, or 0 */
	uint64_t held_ns; /* the most time for which vCPUs were paused in order to be read */
};

#define XP_FACT_NUMBERS 10
#define XP_FACT_TEXTS 4

/* One fact. Its kind chooses the member of the union, each of which gives names to the same numbers. */
struct xp_fact {
	enum xp_fact_kind kind;
	union {
		uint64_t numbers[XP_FACT_NUMBERS];
		struct {
			uint64_t domain, cpu_khz, depth, flags, separate, unix_time;
		} host;
		struct {
			uint64_t id, source, code, period, modes;
		} event;
		struct {
			uint64_t id, role, type, nr_vcpus, syscall_entry, table;
		} domain;
		struct xp_counts counts;
		struct {
			uint64_t time;
		} started, complete;
		struct {
			uint64_t time, unix_ns;
		} clock;
		struct {
			uint64_t number;
		} series;
		struct {
			uint64_t time, pid, change, parent;
		} task;
		struct {
			uint64_t time, pid, start, end, offset;
		} mapping;
		struct {
			uint64_t count, has_domain, domain;
		} note;
		struct {
			uint64_t from, until;
		} tasks_lost;
		struct {
			uint64_t start, end;
		} patch_symbol;
		/* For the three kinds about snapshots. An entry with an end is a mapping, and else a process. */
		struct {
			uint64_t domain, id, time, page_table, pid, start, end, offset;
		} entry;
		/* For the two kinds about sampled processes. Only a mapping has the last three. */
		struct {
			uint64_t domain, number, start, end, offset;
		} guest;
		/* The process had that pid at that time. The line was written between the last two times. */
		struct {
			uint64_t time, pid, start, end, order, written_after, written_by;
		} jit_symbol;
		/* It comes again when the code is unloaded; until then, until is 0. */
		struct {
			uint64_t start, end, from, until;
		} kernel_code;
		struct {
			uint64_t had_sysroot;
		} archived;
	};
	const char *texts[XP_FACT_TEXTS]; /* NULL stands for "" */
};

/* The places of a fact's texts. */
enum xp_fact_text {
	XP_FACT_TEXT = 0, /* the only one of most kinds, such as the name of an event, domain or process */

	XP_FACT_HOST_SOURCE = 0,
	XP_FACT_HOST_CPU_MODEL = 1,
	XP_FACT_HOST_CPU_VENDOR = 2,
	XP_FACT_HOST_XEN_BUILD_ID = 3,

	XP_FACT_FILE_PATH = 0, /* of a mapping, in the recorder's domain or in a guest */
	XP_FACT_FILE_IDENTITY = 1,

	XP_FACT_SYMBOL_NAME = 0,
	XP_FACT_SYMBOL_IMAGE = 1,

	XP_FACT_NOTE_TEXT = 0,
	XP_FACT_NOTE_KIND = 1, /* by its name */
	XP_FACT_NOTE_SUBJECT = 2,
};

/* Never NULL. */
static inline const char *xp_fact_text(const struct xp_fact *fact, enum xp_fact_text which)
{
	return fact->texts[which] ? fact->texts[which] : "";
}

/* The note that keeps a notice, which must have its text. It points at the notice's strings. */
struct xp_fact xp_notice_fact(const struct xp_raw_notice *notice);

void xp_fact_encode(const struct xp_fact *fact, struct xp_buffer *out);
/* The texts point into the cursor's bytes. Returns false, and fails the cursor, if they hold no whole fact. */
bool xp_fact_decode(struct xp_cursor *in, struct xp_fact *fact);

#endif
