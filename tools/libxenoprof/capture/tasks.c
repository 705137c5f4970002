// SPDX-License-Identifier: GPL-2.0-or-later
/* Forks, execs and mappings as they happen, from a perf event on each CPU that counts nothing. */
#include <errno.h>
#include <unistd.h>

#include "capture/cpu.h"
#include "capture/doorbell.h"
#include "capture/kept/kept.h"
#include "capture/perf_ring.h"
#include "capture/proc_scan.h"
#include "capture/tasks.h"

#define HOTPLUG_CHECK_INTERVAL_NS (XP_NS_PER_SECOND / 5)
/* Longer than any sample waits to be read. */
#define PRUNE_INTERVAL_NS (5 * XP_NS_PER_SECOND)
/* More than the longest record, which is that of a mapping with its path. */
#define RECORD_ROOM (2 * (uint64_t)PATH_MAX)

/* The event of one CPU. */
struct task_event {
	struct xp_perf_ring ring;
	struct perf_event_attr attr; /* that the kernel took */
	uint64_t time_enabled;	     /* at the last check for hotplug */
	bool has_arrived;
};

/* A record that has been copied out of its ring. */
struct copied_record {
	uint64_t time;
	size_t offset;
};

/* The events of all CPUs, and how far their records are known to be complete. */
struct xp_tasks {
	struct xp_sink *sink;
	int epoll;
	bool children_only;
	struct xp_proc proc;
	struct xp_doorbell *doorbell;
	struct xp_buffer copies; /* of one collection's records */
	XP_VECTOR(struct copied_record) records;
	uint64_t clock_offset;
	uint64_t complete_until; /* nothing was missed up to this time */
	bool has_missed;	 /* something may have been since */
	uint64_t hotplug_checked_at;
	uint64_t described_at, pruned_at;
	size_t nr_after_pruning; /* processes */
	size_t ring_size, nr_cpus;
	struct task_event cpus[];
};

/* PERF_RECORD_COMM. This and the next three end in their time. */
struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

/* The start of PERF_RECORD_FORK. */
struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
	uint32_t tid, parent_tid;
};

/* PERF_RECORD_MMAP2. */
struct mmap_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		};
		struct {
			uint8_t build_id_size, reserved[3], build_id[20];
		};
	};
	uint32_t protection, flags;
	char path[];
};

/* PERF_RECORD_KSYMBOL. */
struct ksymbol_record {
	struct perf_event_header header;
	uint64_t start;
	uint32_t size;
	uint16_t type, flags;
	char name[];
};

static bool open_event(struct xp_tasks *tasks, unsigned int cpu)
{
	struct task_event *event = &tasks->cpus[cpu];
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED,
		.exclude_kernel = 1,
		.mmap = 1,
		.mmap2 = 1,
		.build_id = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.ksymbol = 1,
	};

	event->time_enabled = 0;
	while (!xp_perf_open(&event->ring, attr, tasks->children_only, cpu, tasks->ring_size, tasks->epoll)) {
		if (errno != EINVAL || !attr.ksymbol)
			return false;
		/* Kernels before 5.12 give no build-ids, and those before 5.1 do not tell of their own code. */
		if (!attr.build_id)
			attr.ksymbol = 0;
		attr.build_id = 0;
	}
	event->attr = attr;
	tasks->sink->kernel_code.is_followed = attr.ksymbol && !tasks->children_only;
	return true;
}

static void take_mmap(struct xp_tasks *tasks, const struct mmap_record *record, uint64_t time)
{
	char build_id[XP_IDENTITY_SIZE], identity[XP_IDENTITY_SIZE], path[PATH_MAX];
	const struct xp_fact fact = {
		.kind = XP_FACT_MAPPING,
		.mapping = {.time = time,
			    .pid = record->pid,
			    .start = record->start,
			    .end = record->start + record->size,
			    .offset = record->offset},
		.texts = {path, identity},
	};
	struct xp_sought_file sought = {
		.pid = record->pid,
		.start = fact.mapping.start,
		.end = fact.mapping.end,
		.path = strcmp(record->path, "//anon") != 0 ? record->path : XP_ANONYMOUS_MAPPING,
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		xp_format_hex(build_id, record->build_id, MIN(record->build_id_size, sizeof(record->build_id)));
		sought.identity = build_id;
	} else {
		const uint64_t age = xp_monotonic_ns() + tasks->clock_offset - time;

		sought.inode = record->inode;
		sought.mapped_at = xp_unix_ns() - age;
	}

	const int fd = xp_identify_mapping(tasks->sink, &tasks->proc, sought, path, identity);

	xp_emit_fact(tasks->sink, &fact);
	xp_kept_note_new_mapping(tasks->sink->kept, &fact, fd);
}

/* A process has the name of its first thread. */
static void take_comm(struct xp_tasks *tasks, const struct comm_record *record, uint64_t time)
{
	const bool is_exec = record->header.misc & PERF_RECORD_MISC_COMM_EXEC;
	const struct xp_fact fact = {
		.kind = XP_FACT_TASK,
		.task = {.time = time, .pid = record->pid, .change = is_exec ? XP_TASK_EXECED : XP_TASK_RENAMED},
		.texts = {record->name},
	};

	if (is_exec || record->pid == record->tid)
		xp_emit_fact(tasks->sink, &fact);
	else
		xp_emit_thread(tasks->sink, record->pid, record->tid, time, record->name);
}

static void take_fork(struct xp_tasks *tasks, const struct fork_record *record, uint64_t time)
{
	const bool is_thread = record->pid == record->parent_pid;
	const struct xp_fact fact = {
		.kind = XP_FACT_TASK,
		.task = {.time = time, .pid = record->pid, .change = XP_TASK_FORKED, .parent = record->parent_pid},
		.texts = {""},
	};
	const struct xp_fact thread = {
		.kind = XP_FACT_THREAD,
		.thread = {.process = record->pid, .tid = record->tid, .time = time, .maker = record->parent_tid},
	};

	if (!is_thread)
		xp_followed_note_fork(&tasks->sink->followed, record->parent_pid, record->pid);
	if (xp_is_followed(&tasks->sink->followed, record->pid))
		xp_emit_fact(tasks->sink, is_thread ? &thread : &fact);
}

static void take_ksymbol(struct xp_tasks *tasks, const struct ksymbol_record *record, uint64_t time)
{
	if (record->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER)
		xp_kernel_code_unload(tasks->sink, record->start, time);
	else
		xp_kernel_code_load(tasks->sink, record->start, record->size, record->name, time);
}

/* The records of tasks all begin with the process. One outside our PID namespace has the id 0. */
static uint32_t pid_of(const struct perf_event_header *header)
{
	return ((const struct fork_record *)header)->pid;
}

static bool is_wanted(const struct xp_tasks *tasks, const struct perf_event_header *header)
{
	return pid_of(header) && xp_is_followed(&tasks->sink->followed, pid_of(header));
}

static void take_record(struct xp_tasks *tasks, const struct perf_event_header *header, uint64_t time)
{
	if (header->type == PERF_RECORD_KSYMBOL)
		take_ksymbol(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_MMAP2 && is_wanted(tasks, header))
		take_mmap(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_COMM && is_wanted(tasks, header))
		take_comm(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_FORK && pid_of(header))
		take_fork(tasks, (const void *)header, time);
}

static void copy_record(void *context, const struct perf_event_header *header)
{
	struct xp_tasks *tasks = context;
	const uint8_t *end = (const uint8_t *)header + header->size;
	const size_t offset = tasks->copies.size;

	xp_put(&tasks->copies, header, header->size);

	struct copied_record *record = tasks->copies.failed ? NULL : xp_push(&tasks->records);

	if (record)
		*record = (struct copied_record){.time = xp_load(end - sizeof(uint64_t), sizeof(uint64_t)),
						 .offset = offset};
}

static int compare_records(const void *left, const void *right)
{
	const struct copied_record *a = left;
	const struct copied_record *b = right;

	return a->time != b->time ? XP_ORDER(a->time, b->time) : XP_ORDER(a->offset, b->offset);
}

/* In the order of their times, whichever CPU they came from. */
static void take_records(struct xp_tasks *tasks)
{
	const struct xp_interner *files = &tasks->sink->host.processes.files;
	const size_t nr_files = files->entries.count;

	xp_sort(&tasks->records, compare_records);
	xp_each (record, &tasks->records)
		take_record(tasks, (const void *)(tasks->copies.data + record->offset),
			    record->time + tasks->clock_offset);
	xp_doorbell_plan(tasks->doorbell, tasks->records.count, files->entries.count > nr_files);
	tasks->records.count = 0;
	tasks->copies.size = 0;
}

static void drain(struct xp_tasks *tasks, struct xp_perf_ring *ring)
{
	if (!ring->page)
		return;
	/* The kernel tells of a loss only with its next record; a ring this full may have had one. */
	if (xp_perf_mark(ring) + RECORD_ROOM > ring->size)
		tasks->has_missed = true;
	xp_perf_drain(ring, copy_record, tasks);
}

/* An event dies when its CPU goes offline, and shows it only by a clock that stands still. */
static void follow_hotplug(struct xp_tasks *tasks)
{
	for (unsigned int cpu = 0; cpu < tasks->nr_cpus; cpu++) {
		struct task_event *event = &tasks->cpus[cpu];
		uint64_t time_enabled;

		if (xp_perf_read_extra(&event->ring, &time_enabled) && time_enabled != event->time_enabled) {
			event->time_enabled = time_enabled;
			continue;
		}
		drain(tasks, &event->ring);
		xp_perf_close(&event->ring);
		/* If it opens, the CPU has come back, and has run for a while with no event. */
		if (open_event(tasks, cpu)) {
			xp_doorbell_add_cpu(tasks->doorbell, cpu);
			event->has_arrived = true;
			tasks->has_missed = true;
		}
	}
}

bool xp_tasks_take_arrival(struct xp_tasks *tasks, unsigned int cpu)
{
	if (!tasks || cpu >= tasks->nr_cpus || !tasks->cpus[cpu].has_arrived)
		return false;
	tasks->cpus[cpu].has_arrived = false;
	return true;
}

/* Say which time has no reliable names, and begin afresh from /proc. */
static void recover_from_loss(struct xp_tasks *tasks, uint64_t from)
{
	const uint64_t now = xp_monotonic_ns() + tasks->clock_offset;

	xp_emit_notice(tasks->sink, XP_NOTICE(TASKS_LOST, .count = 1),
		       "Programs have no names for a short while, when a CPU was added or the recorder fell behind.");
	xp_emit_fact(tasks->sink,
		     &(struct xp_fact){.kind = XP_FACT_TASKS_LOST, .tasks_lost = {.from = from, .until = now}});
	xp_scan_processes(tasks->sink, &tasks->proc, now);
	tasks->sink->kernel_code.checked_at = from;
	xp_kernel_code_check(tasks->sink, now);
	tasks->has_missed = false;
}

/* A recording that is not a series would otherwise remember every process that it has ever seen. */
static void prune(struct xp_tasks *tasks, uint64_t now)
{
	enum { MIN_NEW_PROCESSES = 1000 };
	struct xp_processes *processes = &tasks->sink->host.processes;

	if (now - tasks->pruned_at < PRUNE_INTERVAL_NS ||
	    processes->items.count < tasks->nr_after_pruning + MIN_NEW_PROCESSES)
		return;
	xp_processes_forget_gone(processes);
	tasks->pruned_at = now;
	tasks->nr_after_pruning = processes->items.count;
}

void xp_tasks_collect(struct xp_tasks *tasks, uint64_t clock_offset)
{
	if (!tasks)
		return;

	const uint64_t began = xp_monotonic_ns();
	const uint64_t was_complete_until = tasks->complete_until;

	tasks->clock_offset = clock_offset;
	xp_kept_set_clock(tasks->sink->kept, clock_offset);
	xp_doorbell_answer(tasks->doorbell);
	for (size_t cpu = 0; cpu < tasks->nr_cpus; cpu++)
		drain(tasks, &tasks->cpus[cpu].ring);
	if (began - tasks->hotplug_checked_at >= HOTPLUG_CHECK_INTERVAL_NS) {
		if (!tasks->children_only)
			follow_hotplug(tasks);
		tasks->hotplug_checked_at = began;
		tasks->complete_until = began + clock_offset;
	}
	take_records(tasks);
	if (tasks->has_missed)
		recover_from_loss(tasks, was_complete_until);
	prune(tasks, began);
}

/* Emit the processes that there are, and say why if some cannot be seen. */
static void scan_whole_machine(struct xp_tasks *tasks)
{
	struct xp_sink *sink = tasks->sink;

	xp_scan_processes(sink, &tasks->proc, tasks->complete_until);
	if (tasks->proc.is_usable && !xp_has_first_pids())
		xp_emit_notice(sink, XP_NOTICE(NAMESPACE),
			       "The recorder is in a PID namespace, so processes outside that have no names. To name "
			       "them, record from outside it.");
	if (!tasks->proc.is_usable)
		xp_emit_notice(sink, XP_NOTICE(NAMESPACE),
			       "/proc is missing, or is that of another PID namespace, so programs that were running "
			       "already have no names. Mount a /proc for the recorder.");
	else if (access("/proc/1", F_OK))
		xp_emit_notice(sink, XP_NOTICE(PROCESSES_HIDDEN),
			       "/proc hides other users' processes (hidepid), so those that were running already have "
			       "no names. Record with CAP_SYS_PTRACE, or in that mount's group.");
}

/* The driver gives a sample the ids of the first namespace, which would be taken for those of other processes. */
static bool can_match_samples(struct xp_sink *sink)
{
	if (sink->host.source != XP_SOURCE_XEN || xp_has_first_pids())
		return true;
	xp_emit_notice(
		sink, XP_NOTICE(NAMESPACE),
		"The recorder is in a PID namespace, or has no /proc to tell it so. Samples cannot be matched with "
		"processes there, so this domain's programs have no names. Record from outside it.");
	return false;
}

struct xp_tasks *xp_tasks_open(struct xp_sink *sink, int epoll, uint64_t clock_offset, bool children_only,
			       uint32_t ring_pages)
{
	if (!can_match_samples(sink))
		return NULL;

	const size_t nr_cpus = xp_nr_cpus();
	struct xp_tasks *tasks = xp_alloc(sizeof(*tasks) + nr_cpus * sizeof(*tasks->cpus));

	if (!tasks)
		return NULL;
	tasks->sink = sink;
	tasks->epoll = epoll;
	tasks->proc = xp_look_at_proc();
	tasks->clock_offset = clock_offset;
	tasks->children_only = children_only;
	tasks->ring_size = ring_pages * XP_PAGE_SIZE;
	tasks->nr_cpus = nr_cpus;

	/* One scan of /proc, never brought up to date, would give later programs wrong names. */
	if (!open_event(tasks, 0)) {
		xp_emit_notice(sink, XP_NOTICE(TASKS_LOST),
			       "Programs have no names, because this kernel refused a perf event: %s.",
			       strerror(errno));
		free(tasks);
		return NULL;
	}
	for (unsigned int cpu = 1; cpu < nr_cpus; cpu++)
		open_event(tasks, cpu);
	tasks->hotplug_checked_at = xp_monotonic_ns();
	tasks->complete_until = tasks->hotplug_checked_at + clock_offset;
	tasks->doorbell = xp_doorbell_open(epoll, children_only, nr_cpus);
	if (!sink->kept)
		sink->kept = xp_kept_new(sink);
	xp_kept_set_clock(sink->kept, clock_offset);
	xp_kernel_code_check(sink, tasks->complete_until);
	if (children_only)
		return tasks;
	if (xp_follows_all(&sink->followed))
		scan_whole_machine(tasks);
	else
		xp_scan_processes(sink, &tasks->proc, tasks->complete_until);
	return tasks;
}

bool xp_tasks_attach(struct xp_tasks *tasks, const struct xp_pids *threads)
{
	if (!tasks)
		return true;
	for (unsigned int cpu = 0; cpu < tasks->nr_cpus; cpu++)
		if (!xp_perf_attach(&tasks->cpus[cpu].ring, tasks->cpus[cpu].attr, cpu, threads))
			return false;
	xp_scan_processes(tasks->sink, &tasks->proc, tasks->complete_until);
	return true;
}

/* The samples from before the last scan have all been unwound. */
void xp_tasks_forget(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	xp_processes_forget_before(&tasks->sink->host.processes, tasks->described_at);
	xp_kept_forget(tasks->sink->kept);
}

void xp_tasks_describe(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	tasks->described_at = xp_monotonic_ns() + tasks->clock_offset;
	xp_scan_processes(tasks->sink, &tasks->proc, tasks->described_at);
}

void xp_tasks_close(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	for (size_t cpu = 0; cpu < tasks->nr_cpus; cpu++)
		xp_perf_close(&tasks->cpus[cpu].ring);
	xp_doorbell_close(tasks->doorbell);
	xp_buffer_free(&tasks->copies);
	free(tasks->records.items);
	tasks->sink->kernel_code.is_followed = false;
	free(tasks);
}
