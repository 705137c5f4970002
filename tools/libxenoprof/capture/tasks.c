// SPDX-License-Identifier: GPL-2.0-or-later
/* Forks, execs and mappings as they happen, from a perf event on each CPU that counts nothing. */
#include <errno.h>
#include <unistd.h>

#include "capture/local.h"

enum { DATA_SIZE = 512 << 10 };
#define CPU_CHECK_INTERVAL_NS (XP_NS_PER_SECOND / 5)

struct watch {
	struct xp_perf_ring ring;
	uint64_t time_enabled;
};

struct xp_tasks {
	struct xp_sink *output;
	int epoll;
	uint64_t offset;
	uint64_t sound_until; /* nothing was missed up to this time */
	uint64_t cpus_checked_at, described_at;
	bool missed, children_only;
	size_t nr_cpus;
	struct watch cpus[];
};

struct comm_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	char name[];
};

struct fork_record {
	struct perf_event_header header;
	uint32_t pid, parent_pid;
};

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

static bool open_watch(const struct xp_tasks *tasks, struct watch *watch)
{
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
	const unsigned int cpu = (unsigned int)(watch - tasks->cpus);

	watch->time_enabled = 0;
	if (xp_perf_open(&watch->ring, attr, tasks->children_only, cpu, DATA_SIZE, tasks->epoll))
		return true;
	/* Kernels before 5.12 give no build-ids. */
	attr.build_id = 0;
	return errno == EINVAL && xp_perf_open(&watch->ring, attr, tasks->children_only, cpu, DATA_SIZE, tasks->epoll);
}

static void emit_mapping(struct xp_tasks *tasks, const struct mmap_record *record, uint64_t time)
{
	char identity[XP_IDENTITY_SIZE];
	const struct xp_fact fact = {
		.kind = XP_FACT_MAPPING,
		.mapping = {time, record->pid, record->start, record->start + record->size, record->offset},
		.texts = {strcmp(record->path, "//anon") != 0 ? record->path : "[anon]", identity},
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
		xp_format_hex(identity, record->build_id, MIN(record->build_id_size, sizeof(record->build_id)));
	else
		xp_identify_mapping(&fact, record->inode, identity);
	xp_emit_fact(tasks->output, &fact);
}

static void emit_record(void *context, const struct perf_event_header *header)
{
	struct xp_tasks *tasks = context;
	const uint64_t time =
		xp_load((const uint8_t *)header + header->size - sizeof(time), sizeof(time)) + tasks->offset;
	const struct comm_record *comm = (const void *)header;
	const struct fork_record *fork = (const void *)header;
	const bool exec = header->misc & PERF_RECORD_MISC_COMM_EXEC;

	if (header->type == PERF_RECORD_MMAP2)
		emit_mapping(tasks, (const void *)header, time);
	else if (header->type == PERF_RECORD_COMM && (exec || comm->pid == comm->tid))
		xp_emit_fact(tasks->output,
			     &(struct xp_fact){.kind = XP_FACT_TASK,
					       .texts = {comm->name},
					       .task = {time, comm->pid, exec ? XP_TASK_EXECED : XP_TASK_RENAMED, 0}});
	else if (header->type == PERF_RECORD_FORK && fork->pid != fork->parent_pid)
		xp_emit_fact(tasks->output,
			     &(struct xp_fact){.kind = XP_FACT_TASK,
					       .texts = {""},
					       .task = {time, fork->pid, XP_TASK_FORKED, fork->parent_pid}});
}

static void drain(struct xp_tasks *tasks, struct watch *watch)
{
	/* The kernel tells of a loss only with its next record; a ring this full may have had one. */
	tasks->missed |= xp_perf_mark(&watch->ring) + 2 * (uint64_t)PATH_MAX > watch->ring.size;
	xp_perf_drain(&watch->ring, emit_record, tasks);
}

/* An event dies with its CPU, and shows it only by a clock that stands still. */
static void follow_hotplug(struct xp_tasks *tasks)
{
	for (struct watch *watch = tasks->cpus; watch < tasks->cpus + tasks->nr_cpus; watch++) {
		uint64_t values[2];

		if (watch->ring.page && read(watch->ring.fd, values, sizeof(values)) == sizeof(values) &&
		    values[1] != watch->time_enabled) {
			watch->time_enabled = values[1];
			continue;
		}
		if (watch->ring.page)
			drain(tasks, watch);
		xp_perf_close(&watch->ring);
		tasks->missed |= open_watch(tasks, watch);
	}
}

void xp_tasks_collect(struct xp_tasks *tasks, uint64_t offset)
{
	const uint64_t began = xp_monotonic_ns(), sound_until = tasks->sound_until;

	tasks->offset = offset;
	for (size_t cpu = 0; cpu < tasks->nr_cpus; cpu++)
		if (tasks->cpus[cpu].ring.page)
			drain(tasks, &tasks->cpus[cpu]);
	if (began - tasks->cpus_checked_at >= CPU_CHECK_INTERVAL_NS) {
		if (!tasks->children_only)
			follow_hotplug(tasks);
		tasks->cpus_checked_at = began;
		tasks->sound_until = began + offset;
	}
	if (!tasks->missed)
		return;

	const uint64_t now = xp_monotonic_ns() + offset;

	xp_emit_notice(tasks->output, XP_NOTICE(OTHER),
		       "Programs have no names for a short while, when a CPU was added or the recorder fell behind.");
	xp_emit_fact(tasks->output, &(struct xp_fact){.kind = XP_FACT_TASKS_LOST, .tasks_lost = {sound_until, now}});
	xp_scan_processes(tasks->output, now);
	tasks->missed = false;
}

struct xp_tasks *xp_tasks_open(struct xp_sink *output, int epoll, uint64_t offset, bool children_only)
{
	const size_t nr_cpus = (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1);
	struct xp_tasks *tasks = calloc(1, sizeof(*tasks) + nr_cpus * sizeof(*tasks->cpus));

	output->out_of_memory |= !tasks;
	if (!tasks)
		return NULL;
	tasks->output = output;
	tasks->epoll = epoll;
	tasks->offset = offset;
	tasks->children_only = children_only;
	tasks->nr_cpus = nr_cpus;

	/* One look at /proc, never brought up to date, would give later programs wrong names. */
	if (!open_watch(tasks, &tasks->cpus[0])) {
		xp_emit_notice(output, XP_NOTICE(OTHER),
			       "Programs have no names, because this kernel refused a perf event: %s.",
			       strerror(errno));
		free(tasks);
		return NULL;
	}
	for (size_t cpu = 1; cpu < nr_cpus; cpu++)
		open_watch(tasks, &tasks->cpus[cpu]);
	tasks->cpus_checked_at = xp_monotonic_ns();
	tasks->sound_until = tasks->cpus_checked_at + offset;
	if (!children_only)
		xp_scan_processes(output, tasks->sound_until);
	return tasks;
}

/* The samples since the last such look have all been unwound, so what came before it is of no more use. */
void xp_tasks_describe(struct xp_tasks *tasks)
{
	if (!tasks)
		return;
	xp_processes_forget_before(&tasks->output->host.processes, tasks->described_at);
	tasks->described_at = xp_monotonic_ns() + tasks->offset;
	xp_scan_processes(tasks->output, tasks->described_at);
}

void xp_tasks_close(struct xp_tasks *tasks)
{
	for (size_t cpu = 0; tasks && cpu < tasks->nr_cpus; cpu++)
		xp_perf_close(&tasks->cpus[cpu].ring);
	free(tasks);
}
