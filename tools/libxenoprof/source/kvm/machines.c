// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps the machines and their vCPUs, and emits which processes and threads work for each. */
#include "source/kvm/machines.h"
#include "source/kvm/times.h"

/* A guest that changes its system-call entry all the time would otherwise use up the ids. */
#define LEAST_LIFE_NS (2 * XP_NS_PER_SECOND)

/* Xen keeps the ids from DOMID_FIRST_RESERVED on for itself. KVM allows no more vCPUs than the second. */
enum { LAST_DOMAIN = 0x7fef, MAX_VCPUS = 4096, NUMBER_SHIFT = 16 };

static uint64_t look_up(const struct xp_interner *table, uint32_t id)
{
	const uint32_t index = xp_intern_find(table, &id, sizeof(id));

	return index == XP_NONE ? 0 : table->entries.items[index].value;
}

static void enter(struct xp_interner *table, uint32_t id, uint64_t value)
{
	const uint32_t index = xp_intern(table, &id, sizeof(id));

	if (index != XP_NONE)
		table->entries.items[index].value = value;
}

struct xp_machine *xp_machine_of_domain(const struct xp_machines *machines, uint16_t domain)
{
	return domain < machines->by_domain.count ? machines->by_domain.items[domain] : NULL;
}

/* Of a process's domains, from its latest. The first has all the time before it was found. */
static struct xp_machine *go_back_to(const struct xp_machines *machines, struct xp_machine *machine, uint64_t time)
{
	while (machine && machine->earlier && time < xp_machine_of_domain(machines, machine->earlier)->ended_at)
		machine = xp_machine_of_domain(machines, machine->earlier);
	return machine && time < machine->ended_at ? machine : NULL;
}

struct xp_machine *xp_machine_at(const struct xp_machines *machines, uint32_t pid, uint64_t time)
{
	return go_back_to(machines, xp_machine_of_domain(machines, (uint16_t)look_up(&machines->by_pid, pid)), time);
}

struct xp_vcpu_place xp_vcpu_of_thread(const struct xp_machines *machines, uint32_t tid, uint64_t time)
{
	const uint64_t value = look_up(&machines->by_tid, tid);
	const size_t number = value >> NUMBER_SHIFT;
	struct xp_machine *machine = go_back_to(machines, xp_machine_of_domain(machines, (uint16_t)value), time);

	if (!machine || number >= machine->vcpus.count || machine->vcpus.items[number].tid != tid)
		return (struct xp_vcpu_place){0};
	return (struct xp_vcpu_place){.machine = machine, .vcpu = &machine->vcpus.items[number]};
}

/* Of the process, or with a tid of that thread. */
static void emit_backend(const struct xp_machines *machines, const struct xp_machine *machine, uint32_t tid)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_BACKEND,
		.backend = {.time = machine->found_at,
			    .pid = machine->pid,
			    .domain = machine->domain,
			    .kind = tid ? XP_BACKEND_VCPU : XP_BACKEND_DEVICE_MODEL,
			    .tid = tid},
	};

	xp_emit_fact(machines->sink, &fact);
}

static void enter_thread(struct xp_machines *machines, struct xp_vcpu_place place)
{
	enter(&machines->by_tid, place.vcpu->tid,
	      (uint64_t)xp_vcpu_number(place) << NUMBER_SHIFT | place.machine->domain);
}

static void set_thread(struct xp_machines *machines, struct xp_vcpu_place place, uint32_t tid, uint64_t time)
{
	if (!tid || place.vcpu->tid == tid)
		return;
	place.vcpu->tid = tid;
	place.vcpu->tid_found_at = time;
	xp_read_thread_times(machines, place.machine, tid, &place.vcpu->ran_before, &place.vcpu->waited_before);
	enter_thread(machines, place);
	emit_backend(machines, place.machine, tid);
}

/* It and those before it are added if they are new. */
static struct xp_kvm_vcpu *vcpu_numbered(struct xp_machines *machines, struct xp_machine *machine, size_t number)
{
	while (machine->vcpus.count <= number) {
		struct xp_kvm_vcpu *vcpu = number < MAX_VCPUS ? xp_push(&machine->vcpus) : NULL;

		if (!vcpu)
			return NULL;
		vcpu->id = XP_NONE;
		machines->has_changed = true;
	}
	return &machine->vcpus.items[number];
}

/* Or else of the first that lacks an id and may be that thread's, or the count. */
static size_t number_for_id(const struct xp_machine *machine, uint32_t id, uint32_t tid)
{
	const struct xp_kvm_vcpu *vcpus = machine->vcpus.items;

	/* Mostly the two are the same. */
	if (id < machine->vcpus.count && vcpus[id].id == id)
		return id;
	for (size_t number = 0; number < machine->vcpus.count; number++)
		if (vcpus[number].id == id || (vcpus[number].id == XP_NONE && tid && vcpus[number].tid == tid))
			return number;
	for (size_t number = 0; number < machine->vcpus.count; number++)
		if (vcpus[number].id == XP_NONE && (!tid || !vcpus[number].tid))
			return number;
	return machine->vcpus.count;
}

struct xp_kvm_vcpu *xp_machine_add_vcpu(struct xp_machines *machines, struct xp_machine *machine, uint32_t id,
					uint32_t tid, uint64_t time)
{
	struct xp_kvm_vcpu *vcpu = vcpu_numbered(machines, machine, number_for_id(machine, id, tid));

	if (!vcpu)
		return NULL;
	vcpu->id = id;
	set_thread(machines, (struct xp_vcpu_place){.machine = machine, .vcpu = vcpu}, tid, time);
	return vcpu;
}

static size_t first_without_thread(const struct xp_machine *machine)
{
	size_t number = 0;

	while (number < machine->vcpus.count && machine->vcpus.items[number].tid)
		number++;
	return number;
}

struct xp_kvm_vcpu *xp_machine_add_thread(struct xp_machines *machines, struct xp_machine *machine, uint32_t number,
					  uint32_t tid, uint64_t time)
{
	struct xp_kvm_vcpu *vcpu =
		vcpu_numbered(machines, machine, number == XP_NONE ? first_without_thread(machine) : number);

	if (vcpu)
		set_thread(machines, (struct xp_vcpu_place){.machine = machine, .vcpu = vcpu}, tid, time);
	return vcpu;
}

/* Ids come round again only in a series, which forgets domains that have gone. 0 if all are taken. */
static uint16_t free_domain(const struct xp_machines *machines)
{
	uint16_t domain = machines->last_domain;

	for (unsigned int i = 0; i < LAST_DOMAIN; i++) {
		domain = domain % LAST_DOMAIN + 1;
		if (!xp_machine_of_domain(machines, domain))
			return domain;
	}
	return 0;
}

static struct xp_machine *add_domain(struct xp_machines *machines, uint32_t pid, uint64_t time)
{
	const uint16_t domain = free_domain(machines);
	struct xp_machine *earlier = xp_machine_of_domain(machines, (uint16_t)look_up(&machines->by_pid, pid));

	if (!domain || (domain >= machines->by_domain.count && !xp_resize(&machines->by_domain, domain + 1U)))
		return NULL;

	struct xp_machine *machine = xp_alloc(sizeof(*machine));

	if (!machine)
		return NULL;
	*machine = (struct xp_machine){
		.domain = domain,
		.earlier = earlier ? earlier->domain : 0,
		.pid = pid,
		.found_at = time,
		.ended_at = XP_FOREVER,
		.descriptor = -1,
		.arch = xp_arch_x86_64,
		.memory.pid = pid,
	};
	if (earlier)
		earlier->later = domain;
	machines->by_domain.items[domain] = machine;
	machines->last_domain = domain;
	machines->has_changed = true;
	enter(&machines->by_pid, pid, domain);
	emit_backend(machines, machine, 0);
	return machine;
}

struct xp_machine *xp_machines_add(struct xp_machines *machines, uint32_t pid, uint64_t time)
{
	struct xp_machine *machine = xp_machine_at(machines, pid, time);
	struct xp_proc_entry entry;

	if (machine || !pid)
		return machine;
	machine = add_domain(machines, pid, time);
	if (!machine || (xp_proc_find(&machines->proc, pid, &entry) && xp_read_machine_name(&entry, machine->name)))
		return machine;

	const char *name = xp_process_name(&machines->sink->host.processes, pid, time, &XP_ALWAYS);

	snprintf(machine->name, sizeof(machine->name), "%s", name ? name : "");
	return machine;
}

void xp_machine_end(struct xp_machines *machines, struct xp_machine *machine, uint64_t time)
{
	machine->ended_at = time;
	machines->has_changed = true;
}

static struct xp_machine *restart(struct xp_machines *machines, struct xp_machine *old, uint64_t time)
{
	struct xp_machine *machine = add_domain(machines, old->pid, time);

	if (!machine)
		return NULL;
	xp_machine_end(machines, old, time);
	memcpy(machine->name, old->name, sizeof(machine->name));
	machine->descriptor = old->descriptor;
	machine->is_restart = true;
	xp_each (before, &old->vcpus) {
		struct xp_kvm_vcpu *vcpu = xp_machine_add_thread(
			machines, machine, (uint32_t)(before - old->vcpus.items), before->tid, time);

		if (!vcpu)
			break;
		vcpu->id = before->id;
	}
	return machine;
}

/* A reset clears the entry. Only Linux's is known to stay as it is, and each other CPU has none until it is started. */
static bool shows_another_boot(const struct xp_machine *machine, const struct xp_kvm_state *state, bool is_first)
{
	if (machine->syscall_entry < xp_arch_x86_64.linux_code_start || state->syscall_entry == machine->syscall_entry)
		return false;
	return state->syscall_entry || is_first;
}

struct xp_machine *xp_machine_note_state(struct xp_machines *machines, struct xp_machine *machine,
					 const struct xp_kvm_state *state, uint64_t time)
{
	const bool is_first = !machine->vcpus.count || machine->vcpus.items[0].id == state->id;

	if (machine->is_several || (state->flags & XP_KVM_IS_HIDDEN))
		return machine;
	if (shows_another_boot(machine, state, is_first)) {
		struct xp_machine *later = xp_machine_of_domain(machines, machine->later);

		/* The boot was noticed before this sample left its ring. */
		if (later && later->is_restart)
			return later;
		if (!xp_machine_lives(machine) || (machine->is_restart && time < machine->found_at + LEAST_LIFE_NS))
			return NULL;
		machine = restart(machines, machine, time);
	}
	if (!machine || !is_first)
		return machine;
	if (!state->syscall_entry) {
		machine->was_booting = true;
	} else if (!machine->syscall_entry) {
		machine->syscall_entry = state->syscall_entry;
		machine->arch = state->flags & XP_KVM_FIVE_LEVELS ? xp_arch_x86_64_la57() : xp_arch_x86_64;
		machines->has_changed = true;
	}
	if (state->page_table)
		machine->page_table = state->page_table;
	return machine;
}

void xp_machines_describe(const struct xp_machines *machines)
{
	xp_each (slot, &machines->by_domain) {
		if (!*slot || !xp_machine_lives(*slot))
			continue;
		emit_backend(machines, *slot, 0);
		xp_each (vcpu, &(*slot)->vcpus)
			if (vcpu->tid)
				emit_backend(machines, *slot, vcpu->tid);
	}
}

static void free_machine(struct xp_machine *machine)
{
	if (!machine)
		return;
	xp_each (vcpu, &machine->vcpus)
		free(vcpu->cpus);
	free(machine->vcpus.items);
	xp_kvm_memory_free(&machine->memory);
	free(machine->orders);
	free(machine);
}

static void index_again(struct xp_machines *machines)
{
	xp_interner_clear(&machines->by_pid);
	xp_interner_clear(&machines->by_tid);
	xp_each (slot, &machines->by_domain) {
		if (!*slot || (*slot)->later)
			continue;
		enter(&machines->by_pid, (*slot)->pid, (*slot)->domain);
		xp_each (vcpu, &(*slot)->vcpus)
			if (vcpu->tid && (xp_machine_lives(*slot) || !look_up(&machines->by_tid, vcpu->tid)))
				enter_thread(machines, (struct xp_vcpu_place){.machine = *slot, .vcpu = vcpu});
	}
}

void xp_machines_forget(struct xp_machines *machines, uint16_t domain)
{
	struct xp_machine *machine = xp_machine_of_domain(machines, domain);

	if (!machine)
		return;
	if (machine->earlier)
		machines->by_domain.items[machine->earlier]->later = machine->later;
	if (machine->later)
		machines->by_domain.items[machine->later]->earlier = machine->earlier;
	free_machine(machine);
	machines->by_domain.items[domain] = NULL;
	index_again(machines);
}

void xp_machines_free(struct xp_machines *machines)
{
	xp_each (slot, &machines->by_domain)
		free_machine(*slot);
	free((void *)machines->by_domain.items);
	xp_interner_free(&machines->by_pid);
	xp_interner_free(&machines->by_tid);
}
