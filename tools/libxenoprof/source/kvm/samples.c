// SPDX-License-Identifier: GPL-2.0-or-later
/* Guests' samples: the rings that the probe writes, and the way from a record to a site. */
#include <errno.h>
#include <sys/epoll.h>

#include "capture/poll_set.h"
#include "source/kvm/private.h"

enum { LEAST_RING_PAGES = 16, RING_PAGES = 512, STACK_RING_PAGES = 2048 };
enum { MAX_BACKLOG_SIZE = 128 << 20 };

/* A sample that has its domain. In the backlog its record follows, with all that follows that. */
struct placed {
	struct xp_sample sample;
	uint64_t pc;
	uint16_t domain;
	uint8_t event;
	bool is_hidden;
};

/* The drain of one ring. */
struct drain {
	struct xp_kvm *kvm;
	uint16_t cpu;
};

static size_t size_of(const struct xp_kvm_record *record)
{
	return sizeof(*record) + record->windows_size + record->findings_size;
}

static const uint8_t *windows_end(const struct xp_kvm_record *record)
{
	return (const uint8_t *)(record + 1) + record->windows_size;
}

static enum xp_cut why_no_stacks(const struct xp_kvm *kvm, const struct xp_kvm_record *record)
{
	if (!kvm->list.guest_stacks)
		return XP_CUT_NOT_READ;
	if (!record || !(record->state.flags & XP_KVM_HAS_REGISTERS))
		return XP_CUT_NO_REGISTERS;
	return record->state.flags & XP_KVM_LONG_MODE ? XP_CUT_UNREADABLE : XP_CUT_32BIT;
}

static struct xp_stack_rest unwind_kernel(const struct xp_kvm *kvm, const struct xp_kvm_record *record,
					  struct xp_site *site)
{
	if (!record || !record->has_stacks) {
		xp_site_cut(site, why_no_stacks(kvm, record));
		return (struct xp_stack_rest){0};
	}

	const struct xp_windows windows = {.first = (const uint8_t *)(record + 1), .end = windows_end(record)};
	const struct xp_registers registers = {
		.pc = site->frames[0],
		.sp = record->state.sp,
		.fp = record->state.fp,
		.interrupted = true,
		.is_32bit = record->state.flags & XP_KVM_NOT_64BIT,
	};

	return xp_unwind_kernel_from(kvm->sampler->unwinder, &registers, &windows, site);
}

/* The mode is told by the address, since Linux 6.1 gives that of the vCPU's last preemption. record may be NULL. */
static void emit(const struct xp_kvm *kvm, const struct placed *placed, const struct xp_kvm_record *record)
{
	struct xp_listed_domain *domain = xp_domain_list_find(&kvm->list, placed->domain);
	const bool is_shown = domain && domain->state.role != XENOPROF_ROLE_UNLISTED && !placed->is_hidden;
	struct xp_sample_clues clues = {0};
	struct xp_site site;

	memset(&site, 0, XP_SITE_HEAD);
	site.domain = placed->domain;
	site.mode = (int64_t)placed->pc < 0 ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
	site.event = placed->event;
	xp_site_add(&site, site.mode, is_shown ? placed->pc : 0);
	if (domain)
		domain->samples++;
	if (!is_shown) {
		site.flags |= XP_NO_ADDRESS;
		xp_emit_sample(kvm->sink, &placed->sample, &site);
		return;
	}

	site.page_table = record ? record->state.page_table : 0;
	if (record && record->findings_size)
		clues.findings = (const void *)windows_end(record);
	if (kvm->sampler->depth)
		clues.rest = unwind_kernel(kvm, record, &site);
	if (kvm->list.introspector)
		xp_introspector_take(kvm->list.introspector, &placed->sample, &site, &clues);
	else
		xp_emit_without_task(kvm->sink, kvm->sampler->unwinder, &placed->sample, &site, &clues.rest);
}

static bool lacks_tables(const struct xp_kvm *kvm, const struct placed *placed, const struct xp_kvm_record *record)
{
	return record && record->has_stacks && xp_unwinder_expects_guest_orc(kvm->sampler->unwinder, placed->domain);
}

void xp_take_kvm_backlog(struct xp_kvm *kvm, bool all)
{
	const struct xp_buffer waiting = kvm->backlog;
	size_t kept = 0;

	for (size_t at = 0; at < waiting.size && !waiting.failed;) {
		const struct placed *placed = (const void *)(waiting.data + at);
		const struct xp_kvm_record *record = (const void *)(placed + 1);
		const size_t size = sizeof(*placed) + size_of(record);

		if (!all && lacks_tables(kvm, placed, record)) {
			memmove(waiting.data + kept, placed, size);
			kept += size;
		} else {
			emit(kvm, placed, record);
		}
		at += size;
	}
	kvm->backlog.size = kept;
	if (!kept)
		xp_buffer_free(&kvm->backlog);
}

static void note_hidden(const struct xp_kvm *kvm, struct xp_machine *machine)
{
	machine->was_hidden = true;
	xp_emit_notice(kvm->sink, XP_NOTICE(KVM_GUESTS, XP_OF_DOMAIN(machine->domain)),
		       "Domain %u ran guests of its own, or has encrypted registers. Those samples have no addresses.",
		       machine->domain);
}

/* False if its machine cannot be told. */
static bool take(struct xp_kvm *kvm, const struct xp_perf_sample *sample, uint16_t cpu, uint8_t event,
		 const struct xp_kvm_record *record)
{
	const struct xp_vcpu_place place = xp_place_sample(kvm, sample, record);
	const bool is_hidden = record && (record->state.flags & XP_KVM_IS_HIDDEN);

	if (!place.machine)
		return false;

	const struct placed placed = {
		.sample = {.time = sample->time, .cpu = cpu, .vcpu = xp_vcpu_number(place)},
		.pc = sample->ip,
		.domain = place.machine->domain,
		.event = event,
		.is_hidden = is_hidden || place.machine->is_several || place.is_in_doubt,
	};

	if (is_hidden && !place.machine->was_hidden)
		note_hidden(kvm, place.machine);
	if (lacks_tables(kvm, &placed, record) && kvm->backlog.size < MAX_BACKLOG_SIZE) {
		xp_put(&kvm->backlog, &placed, sizeof(placed));
		xp_put(&kvm->backlog, record, size_of(record));
	} else {
		emit(kvm, &placed, record);
	}
	return true;
}

bool xp_take_bare_sample(void *context, const struct xp_perf_sample *sample, uint16_t cpu, uint8_t event)
{
	return take(context, sample, cpu, event, NULL);
}

/* The first word of the rest has the size of the raw data, and the probe's padding. */
static void take_record(void *context, const struct perf_event_header *header)
{
	const struct drain *drain = context;
	const struct xp_perf_sample *sample = (const void *)header;
	const struct xp_kvm_record *record = (const void *)(sample->rest + 1);

	if (header->type != PERF_RECORD_SAMPLE || !xp_is_followed(&drain->kvm->sink->followed, sample->pid))
		return;
	if (!take(drain->kvm, sample, drain->cpu, (uint8_t)record->event, record))
		drain->kvm->cpus.items[drain->cpu].lost_earlier++;
}

static void drain_cpu(struct xp_kvm *kvm, unsigned int number)
{
	struct xp_probed_cpu *cpu = &kvm->cpus.items[number];

	xp_perf_mark(&cpu->ring);
	xp_perf_drain(&cpu->ring, take_record, &(struct drain){.kvm = kvm, .cpu = (uint16_t)number});
	xp_perf_read_extra(&cpu->ring, &cpu->lost);
}

void xp_drain_probe(struct xp_kvm *kvm)
{
	for (unsigned int cpu = 0; cpu < kvm->cpus.count; cpu++)
		drain_cpu(kvm, cpu);
}

/* The probe keeps the ring's event open, and the epoll set would then be told of its end for ever. */
static void unprobe_cpu(const struct xp_kvm *kvm, struct xp_probed_cpu *cpu)
{
	if (cpu->ring.page)
		epoll_ctl(kvm->sampler->epoll, EPOLL_CTL_DEL, cpu->ring.fd, NULL);
	xp_each (link, &cpu->links)
		xp_close_fd(*link);
	free(cpu->links.items);
	xp_perf_close(&cpu->ring);
	*cpu = (struct xp_probed_cpu){.lost_earlier = cpu->lost_earlier + cpu->lost};
}

/* Sets errno. */
static bool link_cpu(struct xp_kvm *kvm, unsigned int number)
{
	const struct xp_sampler *sampler = kvm->sampler;
	const uint32_t most = sampler->depth ? STACK_RING_PAGES : RING_PAGES;
	const size_t size = xp_fit_rings(kvm->spare_pages, sampler->cpus.count, LEAST_RING_PAGES, most) * XP_PAGE_SIZE;
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_BPF_OUTPUT,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.read_format = PERF_FORMAT_LOST,
	};
	struct xp_probed_cpu *cpu = &kvm->cpus.items[number];

	if (!xp_perf_open(&cpu->ring, attr, false, number, size, sampler->epoll))
		return errno == ENODEV;
	if (!xp_probe_set_ring(kvm->probe, number, cpu->ring.fd))
		return false;
	for (unsigned int event = 0; event < sampler->events.count; event++) {
		int *link = xp_push(&cpu->links);

		if (!link)
			return false;
		*link = xp_probe_attach(kvm->probe, sampler->cpus.items[number].rings[event].fd, event);
		if (*link < 0)
			return false;
	}
	return true;
}

/* The events that a command inherits are copies, which a probe that comes later does not reach. */
void xp_probe_cpu(struct xp_kvm *kvm, unsigned int cpu)
{
	const struct xp_sampler *sampler = kvm->sampler;

	if (!kvm->probe || sampler->children_only || !sampler->cpus.items[cpu].rings[0].page)
		return;
	if (!xp_resize(&kvm->cpus, sampler->cpus.count))
		return;
	drain_cpu(kvm, cpu);
	unprobe_cpu(kvm, &kvm->cpus.items[cpu]);
	if (link_cpu(kvm, cpu))
		return;
	xp_emit_notice(kvm->sink, XP_NOTICE(KVM_GUESTS),
		       "On some CPUs, guests' samples have only their PC, because our BPF program could not be "
		       "attached: %s.",
		       strerror(errno));
	unprobe_cpu(kvm, &kvm->cpus.items[cpu]);
}

void xp_unprobe_cpus(struct xp_kvm *kvm)
{
	xp_each (cpu, &kvm->cpus)
		unprobe_cpu(kvm, cpu);
	free(kvm->cpus.items);
}
