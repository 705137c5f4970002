// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads /proc/stat, and each thread's schedstat, stat and affinity. See proc(5). */
#include <ctype.h>
#include <sched.h>
#include <unistd.h>

#include "host/cpu_list.h"
#include "source/kvm/times.h"

/* The columns of a CPU's line. Its time in guests is counted in the first two as well. */
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, IRQ, SOFTIRQ, STEAL, GUEST, GUEST_NICE, NR_COLUMNS };
/* Of a thread's stat, counted from the field after its name. */
enum { LAST_CPU_FIELD = 36 };
enum { MAX_STAT_SIZE = 4 << 20, MAX_MASK_CPUS = 8192, NAME_SIZE = 48 };

static void take_cpu_line(struct xp_host_times *times, char *rest)
{
	const unsigned long cpu = strtoul(rest, &rest, 10);
	uint64_t ticks[NR_COLUMNS];

	for (size_t column = 0; column < NR_COLUMNS; column++)
		ticks[column] = strtoull(rest, &rest, 10);
	if (cpu >= XP_MAX_CPUS || (cpu >= times->count && !xp_resize(times, cpu + 1)))
		return;

	const uint64_t busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
	const uint64_t own = busy - MIN(busy, ticks[GUEST] + ticks[GUEST_NICE]);

	/* Each column is rounded by itself, so the difference may seem to shrink. */
	times->items[cpu] = MAX(times->items[cpu], own * (XP_NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK)));
}

void xp_read_host_times(struct xp_host_times *times)
{
	const size_t length = strlen("cpu");
	struct xp_buffer text = {0};
	char *rest = xp_put_path(&text, "/proc/stat", MAX_STAT_SIZE) ? (char *)text.data : NULL;

	for (char *line = rest ? xp_next_line(&rest) : NULL; line; line = xp_next_line(&rest))
		if (xp_starts_with(line, "cpu") && isdigit((unsigned char)line[length]))
			take_cpu_line(times, line + length);
	xp_buffer_free(&text);
}

static bool read_thread_file(const struct xp_machines *machines, const struct xp_machine *machine, uint32_t tid,
			     const char *file, struct xp_buffer *text)
{
	const struct xp_proc_entry entry = xp_proc_entry_at(machine->pid);
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "task/%u/%s", tid, file);
	/* Another namespace's /proc has other numbers. */
	return tid && machines->proc.is_usable && !machines->proc.depth && xp_proc_read(&entry, name, text) &&
	       text->size;
}

bool xp_read_thread_times(const struct xp_machines *machines, const struct xp_machine *machine, uint32_t tid,
			  uint64_t *ran, uint64_t *waited)
{
	struct xp_buffer text = {0};
	const bool is_read = read_thread_file(machines, machine, tid, "schedstat", &text);
	char *rest;

	if (is_read) {
		*ran = strtoull(xp_buffer_text(&text), &rest, 10);
		*waited = strtoull(rest, NULL, 10);
	}
	xp_buffer_free(&text);
	return is_read;
}

static uint32_t read_last_cpu(const struct xp_machines *machines, struct xp_vcpu_place place)
{
	struct xp_buffer text = {0};
	const bool is_read = read_thread_file(machines, place.machine, place.vcpu->tid, "stat", &text);
	/* The name may have any character in it. */
	const char *field = is_read ? strrchr(xp_buffer_text(&text), ')') : NULL;

	for (int i = 0; field && i <= LAST_CPU_FIELD; i++)
		field = strchr(field + 1, ' ');

	const uint32_t cpu = field ? (uint32_t)strtoul(field, NULL, 10) : 0;

	xp_buffer_free(&text);
	return cpu;
}

bool xp_read_vcpu_counters(const struct xp_machines *machines, struct xp_vcpu_place place,
			   struct xp_vcpu_counters *counters)
{
	uint64_t ran, waited;

	if (!xp_machine_lives(place.machine) ||
	    !xp_read_thread_times(machines, place.machine, place.vcpu->tid, &ran, &waited))
		return false;
	*counters = (struct xp_vcpu_counters){
		/* 0 would say that it has never started, and a paused guest would have no account. */
		.running = MAX(ran - MIN(ran, place.vcpu->ran_before), 1),
		.runnable = waited - MIN(waited, place.vcpu->waited_before),
		.flags = XP_TIMES_HAS_WAITS,
		.cpu = read_last_cpu(machines, place),
		.is_up = true,
	};
	return true;
}

/* Returns whether it has changed. */
static bool update_affinity(struct xp_kvm_vcpu *vcpu, long nr_online, struct xp_buffer *text)
{
	cpu_set_t mask[MAX_MASK_CPUS / CPU_SETSIZE];

	if (!vcpu->tid || sched_getaffinity((pid_t)vcpu->tid, sizeof(mask), mask))
		return false;
	text->size = 0;
	xp_put_cpu_list(text, (const uint8_t *)mask, sizeof(mask));
	if (vcpu->cpus && !strcmp(vcpu->cpus, xp_buffer_text(text)))
		return false;
	free(vcpu->cpus);
	vcpu->cpus = xp_strdup(xp_buffer_text(text));
	vcpu->is_pinned = CPU_COUNT_S(sizeof(mask), mask) < nr_online;
	return true;
}

static void emit_affinity(struct xp_sink *sink, struct xp_vcpu_place place, uint64_t time)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_AFFINITY,
		.affinity = {.time = time,
			     .domain = place.machine->domain,
			     .vcpu = xp_vcpu_number(place),
			     .is_pinned = place.vcpu->is_pinned},
		.texts = {place.vcpu->cpus},
	};

	if (place.vcpu->cpus)
		xp_emit_fact(sink, &fact);
}

void xp_emit_affinities(const struct xp_machines *machines, uint64_t time, bool is_new_file)
{
	const long nr_online = sysconf(_SC_NPROCESSORS_ONLN);
	struct xp_buffer text = {0};

	xp_each (slot, &machines->by_domain) {
		if (!*slot || !xp_machine_lives(*slot))
			continue;
		xp_each (vcpu, &(*slot)->vcpus)
			if (update_affinity(vcpu, nr_online, &text) || is_new_file)
				emit_affinity(machines->sink, (struct xp_vcpu_place){.machine = *slot, .vcpu = vcpu},
					      time);
	}
	xp_buffer_free(&text);
}
