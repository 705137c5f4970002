// SPDX-License-Identifier: GPL-2.0-or-later
/* Forks, execs and mappings as they happen, from a perf event on each CPU that counts nothing. */
#include <errno.h>

#include "capture/cpu.h"
#include "capture/perf_ring.h"
#include "capture/proc_scan.h"
#include "capture/tasks.h"

#define HOTPLUG_CHECK_INTERVAL_NS (XP_NS_PER_SECOND / 5)
/* More than the longest record, which is that of a mapping with its path. */
#define RECORD_ROOM (2 * (uint64_t)PATH_MAX)

/* The event of one CPU. */
struct task_event {
	struct xp_perf_ring ring;
	uint64_t time_enabled; /* at the last check for hotplug */
	bool has_arrived;
};

/* The events of all CPUs, and how far their records are known to be complete. */
struct xp_tasks {
	struct xp_sink *sink;
	int epoll;
	bool children_only;
	uint64_t clock_offset;
	uint64_t complete_until; /* nothing was missed up to this time */
	bool has_missed;	 /* something may have been since */
	uint64_t hotplug_checked_at;
	uint64_t described_at;
	size_t ring_size, nr_cpus;
	struct task_event cpus[];
};

/* PERF_RECORD_COMM. This and the next two end in their time. */
struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

/* The start of PERF_RECORD_FORK. */
struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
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
	};

	event->time_enabled = 0;
	if (xp_perf_open(&event->ring, attr, tasks->children_only, cpu, tasks->ring_size, tasks->epoll))
		return true;
	if (errno != EINVAL)
		return false;
	/* Kernels before 5.12 give no build-ids. */
	attr.build_id = 0;
	return xp_perf_open(&event->ring, attr, tasks->children_only, cpu, tasks->ring_size, tasks->epoll);
}

static void take_mmap(struct xp_tasks *tasks, const struct mmap_record *record, uint64_t time)
{
	char identity[XP_IDENTITY_SIZE];
	const bool is_anonymous = !strcmp(record->path, "//anon");
	const struct xp_fact fact = {
		.kind = XP_FACT_MAPPING,
		.mapping = {.time = time,
			    .pid = record->pid,
			    .start = record->start,
			    .end = record->start + record->size,
			    .offset = record->offset},
		.texts = {is_anonymous ? XP_ANONYMOUS_MAPPING : record->path, identity},
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		xp_format_hex(identity, record->build_id, MIN(record->build_id_size, sizeof(record->build_id)));
	else
		xp_identify_mapping(&fact, record->inode, identity);
	xp_emit_fact(tasks->sink, &fact);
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
}

static void take_fork(struct xp_tasks *tasks, const struct fork_record *record, uint64_t time)
{
	const bool is_thread = record->pid == record->parent_pid;
	const struct xp_fact fact = {
		.kind = XP_FACT_TASK,
		.task = {.time = time, .pid = record->pid, .change = XP_TASK_FORKED, .parent = record->parent_pid},
		.texts = {""},
	};

	if (!is_thread)
		xp_emit_fact(tasks->sink, &fact);
}

static void take_record(void *context, const struct perf_event_header *header)
{
	struct xp_tasks *tasks = context;
	const uint8_t *end = (const uint8_t *)header + header->size;
	const uint64_t time = xp_load(end - sizeof(uint64_t), sizeof(uint64_t)) + tasks->clock_offset;

	if (header->type == PERF_RECORD_MMAP2)
		take_mmap(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_COMM)
		take_comm(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_FORK)
		take_fork(tasks, (const void *)header, time);
}

static void drain(struct xp_tasks *tasks, struct xp_perf_ring *ring)
{
	if (!ring->page)
		return;
	/* The kernel tells of a loss only with its next record; a ring this full may have had one. */
	if (xp_perf_mark(ring) + RECORD_ROOM > ring->size)
		tasks->has_missed = true;
	xp_perf_drain(ring, take_record, tasks);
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
	xp_scan_processes(tasks->sink, now);
	tasks->has_missed = false;
}

void xp_tasks_collect(struct xp_tasks *tasks, uint64_t clock_offset)
{
	if (!tasks)
		return;

	const uint64_t began = xp_monotonic_ns();
	const uint64_t was_complete_until = tasks->complete_until;

	tasks->clock_offset = clock_offset;
	for (size_t cpu = 0; cpu < tasks->nr_cpus; cpu++)
		drain(tasks, &tasks->cpus[cpu].ring);
	if (began - tasks->hotplug_checked_at >= HOTPLUG_CHECK_INTERVAL_NS) {
		if (!tasks->children_only)
			follow_hotplug(tasks);
		tasks->hotplug_checked_at = began;
		tasks->complete_until = began + clock_offset;
	}
	if (tasks->has_missed)
		recover_from_loss(tasks, was_complete_until);
}

struct xp_tasks *xp_tasks_open(struct xp_sink *sink, int epoll, uint64_t clock_offset, bool children_only,
			       uint32_t ring_pages)
{
	const size_t nr_cpus = xp_nr_cpus();
	struct xp_tasks *tasks = xp_alloc(sizeof(*tasks) + nr_cpus * sizeof(*tasks->cpus));

	if (!tasks)
		return NULL;
	tasks->sink = sink;
	tasks->epoll = epoll;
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
	if (!children_only)
		xp_scan_processes(sink, tasks->complete_until);
	return tasks;
}

/* The samples from before the last scan have all been unwound. */
void xp_tasks_forget(struct xp_tasks *tasks)
{
	if (tasks)
		xp_processes_forget_before(&tasks->sink->host.processes, tasks->described_at);
}

void xp_tasks_describe(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	tasks->described_at = xp_monotonic_ns() + tasks->clock_offset;
	xp_scan_processes(tasks->sink, tasks->described_at);
}

void xp_tasks_close(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	for (size_t cpu = 0; cpu < tasks->nr_cpus; cpu++)
		xp_perf_close(&tasks->cpus[cpu].ring);
	free(tasks);
}
