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
	XP_FACT_XEN,		  /* Xen's version, scheduler and command line */
	XP_FACT_SETTINGS,	  /* what the scheduler has been told of a domain, or a change to that */
	XP_FACT_AFFINITY,	  /* the CPUs that a vCPU may use, or a change to them */
	XP_FACT_VCPU_TIMES,	  /* how a vCPU spent some span of time */
	XP_FACT_BACKEND,	  /* a process of the recorder's domain works for a guest */
	XP_FACT_COST,		  /* the CPU time that recording has taken since the last such fact */
	XP_FACT_THREAD,		  /* a later thread of a process of the recorder's domain was seen, made or renamed */
	XP_FACT_GUEST_THREAD,	  /* what such a thread of a guest's process was called */
	XP_FACT_CODE,		  /* the bytes of hot code, as they ran */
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
	XP_HOST_MARKS_LATE = 1 << 8,  /* ticks that came late are marked */
	XP_HOST_WAITS_ONLY = 1 << 9,  /* its trace has run states, and no exits or hypercalls */
	XP_HOST_KVM = 1 << 10,	      /* it is a Linux with KVM, whose guests are the other domains */
	XP_HOST_ARM64 = 1 << 11,
};

/* The flags of an XP_FACT_VCPU_TIMES. */
enum xp_times_flag {
	XP_TIMES_HAS_WAITS = 1 << 0,   /* more is known than the time for which it ran */
	XP_TIMES_ESTIMATED = 1 << 1,   /* that is from polls, and not from Xen's account */
	XP_TIMES_CAP_UNKNOWN = 1 << 2, /* time that is given as paused may have been capped */
};

/* A domain that has used this much of its cap is taken to have been stopped by it. */
#define XP_NEAR_CAP 0.8

/* A vCPU's time from until - span to until. The rest of the span it was blocked. */
struct xp_vcpu_times {
	uint64_t domain, vcpu;
	uint64_t until, span;
	uint64_t running, runnable, capped, paused;
	uint64_t cpu;	/* the last that it was on */
	uint64_t flags; /* enum xp_times_flag */
};

/* What a back end gives its guest. */
enum xp_backend {
	XP_BACKEND_DISK,
	XP_BACKEND_NETWORK,
	XP_BACKEND_DEVICE_MODEL,
	XP_BACKEND_VCPU,  /* under KVM: the thread that runs a vCPU, and handles its exits */
	XP_BACKEND_VHOST, /* and the kernel's workers for its virtio devices */
	XP_NR_BACKENDS,
};

/* The parts of the profiler's own cost. */
enum xp_cost_part { XP_COST_RECORDER, XP_COST_SAMPLING, XP_COST_TRACING, XP_NR_COSTS };

/* CPU time that the profiler has taken. */
struct xp_cost {
	uint64_t measured; /* a bit for each part that was */
	uint64_t ns[XP_NR_COSTS];
};

/* What an XP_FACT_TASK says of its process. One that is "seen" was there before the recorder looked. */
enum xp_task_change { XP_TASK_SEEN, XP_TASK_FORKED, XP_TASK_EXECED, XP_TASK_RENAMED };

/* Whose bytes an XP_FACT_CODE has. */
enum xp_code_owner {
	XP_CODE_OF_KERNEL,  /* a function of a kernel or a module, by where it ran */
	XP_CODE_OF_FILE,    /* a function of a guest's program, by its file and where it is linked */
	XP_CODE_OF_PROCESS, /* memory of a process of the recorder's domain */
};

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
		struct {
			uint64_t nr_cpus;
		} xen;
		/* A cap is in percent of one CPU. Each of the last three is 0 if it has none. */
		struct {
			uint64_t time, domain, pool, weight, cap, stub_domain;
		} settings;
		struct {
			uint64_t time, domain, vcpu, is_pinned;
		} affinity;
		struct xp_vcpu_times times;
		/* The process had that pid at that time. With a tid, it is about that thread alone. */
		struct {
			uint64_t time, pid, domain, kind, tid;
		} backend;
		struct xp_cost cost;
		/* For both kinds. Only a guest's has a domain, and a number as its process. One with a maker has no
		 * name. */
		struct {
			uint64_t domain, process, tid, time, maker;
		} thread;
		/* The time is when it was read. Only the memory of a process has a pid. */
		struct {
			uint64_t domain, owner, address, time, is_32bit, pid;
		} code;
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

	XP_FACT_XEN_VERSION = 0,
	XP_FACT_XEN_SCHEDULER = 1,
	XP_FACT_XEN_COMMAND_LINE = 2,

	XP_FACT_FILE_PATH = 0, /* of a mapping, in the recorder's domain or in a guest */
	XP_FACT_FILE_IDENTITY = 1,

	XP_FACT_SYMBOL_NAME = 0,
	XP_FACT_SYMBOL_IMAGE = 1,

	XP_FACT_CODE_BYTES = 0, /* in hex */
	XP_FACT_CODE_PATH = 1,
	XP_FACT_CODE_IDENTITY = 2,

	XP_FACT_NOTE_TEXT = 0,
	XP_FACT_NOTE_KIND = 1, /* by its name */
	XP_FACT_NOTE_SUBJECT = 2,
};

/* Never NULL. */
static inline const char *xp_fact_text(const struct xp_fact *fact, enum xp_fact_text which)
{
	return fact->texts[which] ? fact->texts[which] : "";
}

static inline void xp_add_cost(struct xp_cost *sum, const struct xp_cost *cost)
{
	sum->measured |= cost->measured;
	for (size_t part = 0; part < XP_NR_COSTS; part++)
		sum->ns[part] = xp_saturating_sum(sum->ns[part], cost->ns[part]);
}

/* The note that keeps a notice, which must have its text. It points at the notice's strings. */
struct xp_fact xp_notice_fact(const struct xp_raw_notice *notice);

void xp_fact_encode(const struct xp_fact *fact, struct xp_buffer *out);
/* The texts point into the cursor's bytes. Returns false, and fails the cursor, if they hold no whole fact. */
bool xp_fact_decode(struct xp_cursor *in, struct xp_fact *fact);

#endif
