// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out which machines and vCPUs there are: from the probe, or else from /proc. It feeds the domain list. */
#include "source/kvm/private.h"

/* For so long a new machine may still be making its vCPUs, and is looked at that often. */
#define YOUTH_NS (2 * XP_NS_PER_SECOND)
#define YOUNG_INTERVAL_NS (50 * XP_NS_PER_MS)
/* To list a process's descriptors takes a call for each. */
#define LISTING_INTERVAL_NS (10 * XP_NS_PER_SECOND)
/* A machine that has ended stays in the list until its last samples have left the rings. */
#define LINGERING_NS XP_NS_PER_SECOND

static bool is_young(const struct xp_machine *machine, uint64_t now)
{
	return now - machine->found_at < YOUTH_NS;
}

static void note_several(const struct xp_kvm *kvm, struct xp_machine *machine)
{
	machine->is_several = true;
	xp_emit_notice(kvm->sink, XP_NOTICE(KVM_GUESTS, XP_OF_DOMAIN(machine->domain)),
		       "Domain %u is a process with several machines, so its samples have no addresses.",
		       machine->domain);
}

static void add_named_threads(struct xp_kvm *kvm, struct xp_machine *machine, const struct xp_proc_entry *entry,
			      uint64_t now)
{
	const struct xp_pids threads = xp_proc_threads(entry);
	struct xp_buffer name = {0};

	xp_each (thread, &threads) {
		const struct xp_proc_entry thread_entry = xp_proc_entry_at((uint32_t)*thread);
		const uint32_t number = xp_proc_read(&thread_entry, "comm", &name)
						? xp_vcpu_of_thread_name(xp_buffer_text(&name))
						: XP_NONE;

		if (number != XP_NONE)
			xp_machine_add_thread(&kvm->machines, machine, number,
					      xp_proc_own_thread_id(&kvm->machines.proc, (uint32_t)*thread), now);
	}
	xp_buffer_free(&name);
	free(threads.items);
}

/* False if it has no machine. */
static bool look_in_proc(struct xp_kvm *kvm, struct xp_machine *machine, const struct xp_proc_entry *entry,
			 uint64_t now)
{
	const struct xp_kvm_files files = xp_list_kvm_files(entry);
	/* A machine is announced before it has a descriptor. */
	const bool is_coming = machine->descriptor < 0 && is_young(machine, now);

	machine->listed_at = now;
	machine->descriptor = files.descriptor;
	if (files.nr_machines > 1)
		note_several(kvm, machine);
	xp_each (id, &files.vcpu_ids)
		xp_machine_add_vcpu(&kvm->machines, machine, *id, 0, now);
	if (!kvm->probe)
		add_named_threads(kvm, machine, entry, now);
	free(files.vcpu_ids.items);
	return files.descriptor >= 0 || !files.is_readable || is_coming;
}

static bool is_still_there(struct xp_kvm *kvm, struct xp_machine *machine, uint64_t now)
{
	struct xp_proc_entry entry;

	if (!xp_proc_find(&kvm->machines.proc, machine->pid, &entry))
		return !kvm->machines.proc.is_usable && xp_process_exists(machine->pid);

	const bool is_listing_due =
		!kvm->probe && (is_young(machine, now) || now - machine->listed_at >= LISTING_INTERVAL_NS);

	if (!is_listing_due && machine->descriptor >= 0 && xp_is_kvm_file(&entry, machine->descriptor))
		return true;
	return look_in_proc(kvm, machine, &entry, now);
}

static void ask_probe(struct xp_kvm *kvm, struct xp_machine *machine, uint64_t now)
{
	if (!xp_probe_list(kvm->probe, machine->pid, &kvm->items))
		return;

	const struct xp_kvm_item *items = (const void *)kvm->items.data;
	const size_t count = kvm->items.size / sizeof(*items);

	for (size_t i = 0; machine && i < count; i++) {
		if (items[i].kind != XP_KVM_ITEM_VCPU)
			continue;
		if (items[i].machine != items[0].machine)
			note_several(kvm, machine);
		xp_machine_add_vcpu(&kvm->machines, machine, items[i].state.id, items[i].tid, now);
		machine = xp_machine_note_state(&kvm->machines, machine, &items[i].state, now);
	}
	if (!machine || !xp_wants_memory(kvm, machine))
		return;
	xp_kvm_memory_update(&machine->memory, &kvm->items);
	xp_prepare_memory(kvm, machine);
}

static void look(struct xp_kvm *kvm, struct xp_machine *machine, uint64_t now)
{
	machine->looked_at = now;
	if (!is_still_there(kvm, machine, now))
		xp_machine_end(&kvm->machines, machine, now);
	else if (kvm->probe)
		ask_probe(kvm, machine, now);
}

void xp_find_machines(struct xp_kvm *kvm)
{
	const struct xp_pids processes = xp_list_kvm_processes();

	xp_each (number, &processes)
		if (kvm->machines.proc.is_usable)
			xp_machines_add(&kvm->machines, xp_proc_own_id(&kvm->machines.proc, (uint32_t)*number),
					xp_monotonic_ns());
	free(processes.items);
}

void xp_probe_if_needed(struct xp_kvm *kvm)
{
	struct xp_error why;

	if (!kvm->machines.last_domain || kvm->has_tried_probe)
		return;
	kvm->has_tried_probe = true;
	kvm->probe = xp_probe_load(&why);
	if (!kvm->probe && !xp_out_of_memory())
		xp_emit_notice(
			kvm->sink, XP_NOTICE(KVM_GUESTS),
			"Guests' samples have only their PC, with no process, stack or offset for KASLR, because %s.",
			why.message);
	for (unsigned int cpu = 0; cpu < kvm->sampler->cpus.count; cpu++)
		xp_probe_cpu(kvm, cpu);
}

static bool is_due(const struct xp_machine *machine, uint64_t now)
{
	return !machine->looked_at || (is_young(machine, now) && now - machine->looked_at >= YOUNG_INTERVAL_NS);
}

void xp_take_census(struct xp_kvm *kvm, bool looks_at_all)
{
	struct xp_machines *machines = &kvm->machines;

	xp_probe_if_needed(kvm);
	/* A look needs to know which domains were asked for. */
	if (machines->has_changed)
		xp_domain_list_update(&kvm->list, false);

	const uint64_t now = xp_monotonic_ns();

	/* By number, since a look may add a domain. */
	for (size_t domain = 0; domain < machines->by_domain.count; domain++) {
		struct xp_machine *machine = machines->by_domain.items[domain];

		if (machine && xp_machine_lives(machine) && (looks_at_all || is_due(machine, now))) {
			look(kvm, machine, now);
			machines->has_changed = true;
		}
	}
	if (!machines->has_changed && !looks_at_all)
		return;
	machines->has_changed = false;
	xp_domain_list_update(&kvm->list, false);
	xp_each (slot, &machines->by_domain)
		if (*slot)
			xp_update_orders(kvm, *slot);
}

/* Without the probe, only a thread's name tells its vCPU. */
static struct xp_kvm_vcpu *find_bare_vcpu(struct xp_kvm *kvm, struct xp_machine *machine,
					  const struct xp_perf_sample *sample)
{
	struct xp_vcpu_place place = xp_vcpu_of_thread(&kvm->machines, sample->tid, sample->time);

	if (!place.vcpu && xp_machine_lives(machine)) {
		machine->listed_at = 0;
		look(kvm, machine, xp_monotonic_ns());
		place = xp_vcpu_of_thread(&kvm->machines, sample->tid, sample->time);
	}
	if (place.machine == machine)
		return place.vcpu;
	return xp_machine_add_thread(&kvm->machines, machine, XP_NONE, sample->tid, sample->time);
}

struct xp_vcpu_place xp_place_sample(struct xp_kvm *kvm, const struct xp_perf_sample *sample,
				     const struct xp_kvm_record *record)
{
	struct xp_machines *machines = &kvm->machines;
	struct xp_machine *machine = xp_machines_add(machines, sample->pid, sample->time);
	struct xp_kvm_vcpu *vcpu = NULL;

	if (machine && !machine->looked_at)
		xp_take_census(kvm, false);

	struct xp_machine *booted =
		machine && record ? xp_machine_note_state(machines, machine, &record->state, sample->time) : machine;

	machine = booted ? booted : machine;
	if (machine && record)
		vcpu = xp_machine_add_vcpu(machines, machine, record->state.id, sample->tid, sample->time);
	else if (machine)
		vcpu = find_bare_vcpu(kvm, machine, sample);
	if (machines->has_changed)
		xp_domain_list_update(&kvm->list, false);
	machines->has_changed = false;
	return (struct xp_vcpu_place){.machine = vcpu ? machine : NULL, .vcpu = vcpu, .is_in_doubt = !booted};
}

/* The host is domain 0, and its CPUs are that one's vCPUs. */
static bool next_domain(void *context, struct xenoprof_domain *domain)
{
	const struct xp_kvm *kvm = context;
	const uint64_t now = xp_monotonic_ns();
	const struct xp_machine *machine = NULL;

	for (size_t id = domain->domid; id && !machine; id++) {
		if (id >= kvm->machines.by_domain.count)
			return false;
		machine = kvm->machines.by_domain.items[id];
		if (machine && now >= xp_saturating_sum(machine->ended_at, LINGERING_NS) &&
		    xp_domain_list_find(&kvm->list, machine->domain))
			machine = NULL;
	}

	const uint16_t id = machine ? machine->domain : 0;
	const struct xp_listed_domain *listed = xp_domain_list_find(&kvm->list, id);

	*domain = (struct xenoprof_domain){
		.domid = id,
		.role = listed ? listed->state.role : XENOPROF_ROLE_UNLISTED,
		.nr_vcpus = (uint32_t)(machine ? machine->vcpus.count : kvm->sampler->cpus.count),
	};
	if (!machine)
		return true;
	/* A type tells a report that the system-call entry would be known if there were one. */
	domain->type = kvm->probe ? XENOPROF_TYPE_HVM : 0;
	domain->syscall_entry = machine->syscall_entry;
	domain->root = xp_choose_root(machine);
	return true;
}

static const char *domain_name(void *context, uint16_t id)
{
	const struct xp_kvm *kvm = context;
	const struct xp_machine *machine = xp_machine_of_domain(&kvm->machines, id);

	return machine ? machine->name : XP_LINUX_DOMAIN_NAME;
}

static void forget_domain(void *context, uint16_t id)
{
	struct xp_kvm *kvm = context;

	xp_machines_forget(&kvm->machines, id);
}

static bool read_counters(void *context, uint16_t id, uint32_t number, struct xp_vcpu_counters *counters)
{
	const struct xp_kvm *kvm = context;
	struct xp_machine *machine = xp_machine_of_domain(&kvm->machines, id);

	if (machine && number < machine->vcpus.count)
		return xp_read_vcpu_counters(
			&kvm->machines,
			(struct xp_vcpu_place){.machine = machine, .vcpu = &machine->vcpus.items[number]}, counters);
	if (id || number >= kvm->host_times.count)
		return false;
	*counters = (struct xp_vcpu_counters){.running = kvm->host_times.items[number], .cpu = number, .is_up = true};
	return true;
}

const struct xp_domain_ops xp_kvm_domain_ops = {
	.next = next_domain,
	.name = domain_name,
	.forget = forget_domain,
	.read_counters = read_counters,
};
