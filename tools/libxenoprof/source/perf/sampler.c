// SPDX-License-Identifier: GPL-2.0-or-later
/* Samples from perf_event. The kernel unwinds its own stack, and we unwind a copy of the program's. */
#include <asm/perf_regs.h>
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "source/perf/sampler.h"

enum { RING_SIZE = 512 << 10, STACK_RING_SIZE = 8 << 20, USER_STACK_BYTES = 8192 };

struct sample_record {
	struct perf_event_header header;
	uint64_t pc;
	uint32_t pid, tid;
	uint64_t time;
	uint64_t
		stacks[]; /* the kernel's chain; the user's ABI, fp, sp and pc; its stack's size, bytes and true size */
};

struct drain {
	struct xp_sampler *sampler;
	struct xp_sampler_cpu *cpu;
	uint8_t event;
};

struct user_stack {
	uint64_t address, size;
	const uint64_t *words;
};

static bool read_user_word(void *context, uint64_t address, uint64_t *word)
{
	const struct user_stack *stack = context;
	const uint64_t offset = address - stack->address;

	if (stack->size < sizeof(*word) || offset > stack->size - sizeof(*word))
		return false;
	*word = xp_load((const uint8_t *)stack->words + offset, sizeof(*word));
	return true;
}

/* The chain begins with a mark of its context, and then the PC again. */
static void add_callers(struct xp_sampler *sampler, const struct sample_record *record, struct xp_site *site)
{
	const uint64_t length = record->stacks[0], *chain = &record->stacks[1], *user = chain + length;
	const bool in_user = site->mode == XENOPROF_MODE_USER;

	for (uint64_t i = 2; i < length && site->nr_frames <= sampler->depth; i++)
		xp_site_add(site, XENOPROF_MODE_KERNEL, chain[i]);
	if (site->nr_frames > sampler->depth) {
		site->flags |= XP_STACK_CUT;
		return;
	}
	if (user[0] == PERF_SAMPLE_REGS_ABI_NONE)
		return;

	const struct xp_registers registers = {.fp = user[1], .sp = user[2], .pc = user[3], .interrupted = true};
	struct user_stack stack = {registers.sp, user[4] ? user[5 + user[4] / sizeof(*user)] : 0, &user[5]};

	if (!in_user)
		xp_site_add(site, XENOPROF_MODE_USER, registers.pc + 1);
	if (user[0] == PERF_SAMPLE_REGS_ABI_64)
		xp_unwind_from(sampler->unwinder, &registers,
			       &(struct xp_windows){.read = read_user_word, .context = &stack}, record->time, site);
	else
		site->flags |= XP_STACK_CUT;
}

/* The idle task also serves interrupts, and that is work. */
static bool is_idling(const struct xp_sampler *sampler, uint64_t pc)
{
	const struct xp_symbol *symbol = sampler->kernel ? xp_symtab_find(sampler->kernel, pc) : NULL;
	const char *name = symbol ? xp_symtab_string(sampler->kernel, symbol->name) : "";

	return !sampler->kernel || strstr(name, "idle") || strstr(name, "halt") || strstr(name, "xen_hypercall");
}

static void take_sample(const struct drain *drain, const struct sample_record *record)
{
	struct xp_sampler *sampler = drain->sampler;
	const unsigned int context = record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool in_guest = context == PERF_RECORD_MISC_GUEST_KERNEL || context == PERF_RECORD_MISC_GUEST_USER;
	const bool in_user = context == PERF_RECORD_MISC_USER || context == PERF_RECORD_MISC_GUEST_USER;
	const bool idle = !record->pid && !in_user && is_idling(sampler, record->pc);
	const struct xp_sample sample = {record->time, drain->cpu->physical,
					 (uint16_t)(drain->cpu - sampler->cpus.items), 0};
	struct xp_site site;

	if (idle && sampler->without_idle)
		return;
	memset(&site, 0, XP_SITE_HEAD);
	site.domain = idle ? XENOPROF_DOMID_IDLE : 0;
	site.mode = idle ? XENOPROF_MODE_IDLE : in_user ? XENOPROF_MODE_USER : XENOPROF_MODE_KERNEL;
	site.event = drain->event;
	site.flags = XP_HAS_TASK | (in_guest ? XP_NO_ADDRESS : 0);
	site.pid = record->pid;
	site.tid = record->tid;
	xp_site_add(&site, site.mode, in_guest || idle ? 0 : record->pc);
	if (in_guest)
		xp_emit_notice(sampler->output, XP_NOTICE(OTHER),
			       "Time inside KVM guests is counted for their processes, without addresses.");
	else if (sampler->depth && !idle)
		add_callers(sampler, record, &site);
	xp_emit_sample(sampler->output, &sample, &site);
	sampler->samples++;
}

static void take_record(void *context, const struct perf_event_header *header)
{
	const struct drain *drain = context;
	const uint64_t *words = (const void *)(header + 1);
	uint64_t *throttled_at = &drain->cpu->throttled_at[drain->event];

	if (header->type == PERF_RECORD_SAMPLE) {
		take_sample(drain, (const void *)header);
	} else if (header->type == PERF_RECORD_LOST && !drain->sampler->events.attrs[drain->event].read_format) {
		drain->cpu->lost[drain->event] += words[1];
	} else if (header->type == PERF_RECORD_THROTTLE) {
		*throttled_at = words[0];
	} else if (header->type == PERF_RECORD_UNTHROTTLE && *throttled_at) {
		drain->cpu->throttled_ns += words[0] - MIN(*throttled_at, words[0]);
		*throttled_at = 0;
	}
}

/* Mappings are read after the mark and before the drain, so no sample is ahead of its mapping. */
void xp_sampler_collect(struct xp_sampler *sampler)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			xp_perf_mark(&cpu->rings[event]);
	if (sampler->tasks)
		xp_tasks_collect(sampler->tasks, 0);
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++) {
			struct xp_perf_ring *ring = &cpu->rings[event];
			uint64_t values[2];

			xp_perf_drain(ring, take_record, &(struct drain){sampler, cpu, (uint8_t)event});
			if (ring->page && sampler->events.attrs[event].read_format &&
			    read(ring->fd, values, sizeof(values)) == sizeof(values))
				cpu->lost[event] = values[1];
		}

	const uint64_t now = xp_monotonic_ns();

	if (sampler->sampling && now - sampler->surveyed_at >= XP_NS_PER_SECOND) {
		sampler->surveyed_at = now;
		xp_track_modules(sampler->output, &sampler->symbols, now);
	}
}

static void switch_rings(const struct xp_sampler *sampler, unsigned long request)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			if (cpu->rings[event].page)
				ioctl(cpu->rings[event].fd, request, 0);
}

/* A CPU that is offline has no ring. */
static bool open_rings(struct xp_sampler *sampler, struct xp_error *error)
{
	const size_t size = sampler->depth ? STACK_RING_SIZE : RING_SIZE;

	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++) {
			struct perf_event_attr *attr = &sampler->events.attrs[event];
			struct xp_perf_ring *ring = &cpu->rings[event];
			const unsigned int number = (unsigned int)(cpu - sampler->cpus.items);
			/* Without privilege all rings share an allowance of some megabytes. */
			const size_t fair = geteuid() ? MIN(size, RING_SIZE) : size;

			if (ring->page ||
			    xp_perf_open(ring, *attr, sampler->children_only, number, fair, sampler->epoll) ||
			    errno == ENODEV)
				continue;
			/* Before 6.0, losses are told only in the ring. */
			attr->read_format = 0;
			if (!xp_perf_open(ring, *attr, sampler->children_only, number, fair, sampler->epoll) &&
			    errno != ENODEV)
				return xp_fail(error, XP_ERROR_TODO,
					       "cannot sample CPU %u: %s. Raise ulimit -l and -n, or run as root.",
					       number, strerror(errno));
		}
	return true;
}

bool xp_sampler_start(struct xp_sampler *sampler, struct xp_error *error)
{
	sampler->tasks = xp_tasks_open(sampler->output, sampler->epoll, 0, sampler->children_only);
	if (!open_rings(sampler, error)) {
		xp_tasks_close(sampler->tasks);
		sampler->tasks = NULL;
		return false;
	}
	sampler->started_at = xp_monotonic_ns();
	sampler->sampling = true;
	xp_emit_fact(sampler->output, &(struct xp_fact){.kind = XP_FACT_STARTED, .started = {sampler->started_at}});
	if (!sampler->children_only && !sampler->is_muted)
		switch_rings(sampler, PERF_EVENT_IOC_ENABLE);
	return true;
}

void xp_sampler_stop(struct xp_sampler *sampler)
{
	switch_rings(sampler, PERF_EVENT_IOC_DISABLE);
	sampler->sampling_ns += xp_monotonic_ns() - sampler->started_at;
	sampler->surveyed_at = 0;
	xp_sampler_collect(sampler);
	xp_tasks_close(sampler->tasks);
	sampler->tasks = NULL;
	sampler->sampling = false;
}

struct xp_counts xp_sampler_counts(const struct xp_sampler *sampler, unsigned int cpu)
{
	struct xp_counts counts = {
		.cpu = cpu,
		.stored = cpu < sampler->output->written.count ? sampler->output->written.items[cpu] : 0,
		.sampling_ns = sampler->sampling_ns + (sampler->sampling ? xp_monotonic_ns() - sampler->started_at : 0),
	};

	if (cpu < sampler->cpus.count) {
		counts.throttled_ns = sampler->cpus.items[cpu].throttled_ns;
		for (unsigned int event = 0; event < sampler->events.count; event++)
			counts.lost += sampler->cpus.items[cpu].lost[event];
	}
	counts.taken = counts.stored + counts.lost;
	return counts;
}

static void complete_attr(struct perf_event_attr *attr, unsigned int depth)
{
	attr->disabled = 1;
	attr->read_format = PERF_FORMAT_LOST;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (!depth)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->sample_regs_user = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP | 1U << PERF_REG_X86_IP;
	attr->sample_stack_user = USER_STACK_BYTES;
}

bool xp_sampler_open(struct xp_sampler *sampler, const struct xp_capture_config *options, struct xp_error *error)
{
	struct xp_symtab *given = NULL;

	sampler->children_only = options->children_only;
	sampler->depth = options->depth;
	if (!xp_choose_perf_events(options, sampler->output, &sampler->events, error) ||
	    (options->own_kernel && !(given = xp_symtab_load(XP_SYMTAB_KERNEL_FILE, NULL, options->own_kernel, error))))
		return false;
	for (unsigned int event = 0; event < sampler->events.count; event++)
		complete_attr(&sampler->events.attrs[event], sampler->depth);
	xp_emit_own_symbols(sampler->output, given, &sampler->symbols);
	sampler->kernel = xp_host_symtab(&sampler->output->host, XP_SYMTAB_KERNEL_LIVE);

	if (!xp_resize(&sampler->cpus, (size_t)MAX(sysconf(_SC_NPROCESSORS_CONF), 1)) ||
	    (sampler->depth && !(sampler->unwinder = xp_unwinder_new(
					 &sampler->output->host, xp_sink_notifier(sampler->output), 0, NULL, NULL))))
		return xp_no_memory(error);
	xp_each (cpu, &sampler->cpus)
		cpu->physical = (uint16_t)(cpu - sampler->cpus.items);
	return true;
}

void xp_sampler_close(struct xp_sampler *sampler)
{
	xp_each (cpu, &sampler->cpus)
		for (unsigned int event = 0; event < sampler->events.count; event++)
			xp_perf_close(&cpu->rings[event]);
	free(sampler->cpus.items);
	xp_tasks_close(sampler->tasks);
	xp_unwinder_free(sampler->unwinder);
	xp_buffer_free(&sampler->symbols.modules);
}
