// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the guests' memory to introspection, and tells the probe what to read of it at each sample. */
#include <errno.h>

#include "source/kvm/private.h"

/* Each reads 640 KiB. A guest that is booting makes that table soon after it has a system-call entry. */
enum { MAX_TABLE_SEARCHES = 10 };

bool xp_wants_memory(const struct xp_kvm *kvm, const struct xp_machine *machine)
{
	const struct xp_listed_domain *listed = xp_domain_list_find(&kvm->list, machine->domain);

	if (!xp_machine_lives(machine) || machine->is_several)
		return false;
	if (!listed || listed->state.role == XENOPROF_ROLE_UNLISTED)
		return false;
	return kvm->list.introspector || kvm->list.guest_stacks;
}

static bool may_yet_find_table(const struct xp_machine *machine)
{
	return !machine->kernel_table && machine->nr_table_searches < MAX_TABLE_SEARCHES &&
	       machine->syscall_entry >= machine->arch.linux_code_start;
}

uint64_t xp_choose_root(const struct xp_machine *machine)
{
	if (!machine->memory.ram.count)
		return 0;
	if (machine->kernel_table)
		return machine->kernel_table;
	/* An early page table lacks parts of the kernel. */
	return machine->was_booting && may_yet_find_table(machine) ? 0 : machine->page_table;
}

void xp_prepare_memory(const struct xp_kvm *kvm, struct xp_machine *machine)
{
	const uint64_t now = xp_monotonic_ns();

	if (machine->memory.refusal && machine->memory.refusal != ESRCH)
		xp_emit_notice(kvm->sink, XP_NOTICE(INTROSPECTION_FAILED, XP_OF_DOMAIN(machine->domain)),
			       "Domain %u's memory cannot be read, so its samples have no names from there and no "
			       "callers: %s. " XP_MEMORY_ADVICE,
			       machine->domain, strerror(machine->memory.refusal));
	if (!may_yet_find_table(machine) || now - machine->searched_at < XP_RESCAN_INTERVAL_NS / 2)
		return;
	machine->searched_at = now;
	machine->nr_table_searches++;
	machine->kernel_table = xp_find_kernel_table(&machine->memory, &machine->arch, machine->syscall_entry);
}

static void note_refusal(const struct xp_kvm *kvm, const struct xp_machine *machine)
{
	xp_emit_notice(kvm->sink, XP_NOTICE(KVM_GUESTS, XP_OF_DOMAIN(machine->domain)),
		       "Domain %u's samples have no process or callers: there is room for those of %d guests with %d "
		       "vCPUs (%s).",
		       machine->domain, XP_KVM_MAX_MACHINES, XP_KVM_MAX_VCPUS, strerror(errno));
}

static void set_per_cpu_base(const struct xp_kvm *kvm, const struct xp_machine *machine, struct xp_kvm_vcpu *vcpu,
			     uint64_t base)
{
	if (vcpu->per_cpu_base == base)
		return;
	vcpu->per_cpu_base = base;
	if (!xp_probe_set_per_cpu_base(kvm->probe, (struct xp_kvm_vcpu_key){machine->pid, vcpu->id}, base))
		note_refusal(kvm, machine);
}

static void withdraw_orders(const struct xp_kvm *kvm, struct xp_machine *machine)
{
	if (!machine || !machine->orders)
		return;
	xp_probe_set_orders(kvm->probe, machine->pid, NULL);
	xp_each (vcpu, &machine->vcpus)
		set_per_cpu_base(kvm, machine, vcpu, 0);
	free(machine->orders);
	machine->orders = NULL;
}

static void fill_orders(const struct xp_kvm *kvm, const struct xp_machine *machine, struct xp_kvm_orders *orders)
{
	*orders = (struct xp_kvm_orders){
		.kernel_table = machine->kernel_table,
		.wants_stacks = kvm->list.guest_stacks && kvm->sampler->depth,
		.nr_slots = (uint32_t)MIN(machine->memory.ram.count, XP_KVM_MAX_SLOTS),
		.list_id = machine->reads.id,
		.nr_reads = machine->reads.count,
	};
	for (uint32_t i = 0; i < orders->nr_slots; i++)
		orders->slots[i] = machine->memory.ram.items[i];
	memcpy(orders->reads, machine->reads.reads, sizeof(orders->reads));
}

void xp_update_orders(const struct xp_kvm *kvm, struct xp_machine *machine)
{
	struct xp_kvm_orders orders;

	if (!kvm->probe || !xp_wants_memory(kvm, machine)) {
		withdraw_orders(kvm, machine);
		return;
	}
	/* The probe knows a machine by its process, which an earlier domain may have had too. */
	withdraw_orders(kvm, xp_machine_of_domain(&kvm->machines, machine->earlier));
	fill_orders(kvm, machine, &orders);
	if (machine->orders && !memcmp(machine->orders, &orders, sizeof(orders)))
		return;
	if (!machine->orders)
		machine->orders = xp_alloc(sizeof(orders));
	if (!machine->orders)
		return;
	*machine->orders = orders;
	if (!xp_probe_set_orders(kvm->probe, machine->pid, &orders))
		note_refusal(kvm, machine);
}

static bool set_reads(void *context, uint16_t domain, const struct xp_read_list *list)
{
	const struct xp_kvm *kvm = context;
	struct xp_machine *machine = xp_machine_of_domain(&kvm->machines, domain);

	if (!machine)
		return false;
	machine->reads = *list;
	xp_update_orders(kvm, machine);
	return true;
}

/* After a new boot the same memory is another domain's. */
static void read_frames(void *context, uint16_t domain, const uint64_t *frames, size_t count, uint8_t *pages,
			bool *readable)
{
	const struct xp_kvm *kvm = context;
	const struct xp_machine *machine = xp_machine_of_domain(&kvm->machines, domain);

	if (machine && xp_wants_memory(kvm, machine))
		xp_kvm_read_frames(&machine->memory, frames, count, pages, readable);
}

static const struct xp_arch *arch_of(void *context, uint16_t domain)
{
	const struct xp_kvm *kvm = context;

	return &xp_machine_of_domain(&kvm->machines, domain)->arch;
}

static void take_cpu(void *context, uint16_t domain, const struct xp_guest_cpu *cpu)
{
	const struct xp_kvm *kvm = context;
	struct xp_machine *machine = xp_machine_of_domain(&kvm->machines, domain);

	if (!machine || !xp_wants_memory(kvm, machine))
		return;
	xp_update_orders(kvm, machine);
	xp_each (vcpu, &machine->vcpus)
		if (vcpu->id == cpu->id && !vcpu->per_cpu_base)
			set_per_cpu_base(kvm, machine, vcpu, cpu->per_cpu_base);
}

struct xp_introspector *xp_kvm_open_introspector(struct xp_kvm *kvm, struct xp_error *error)
{
	const struct xp_read_setter setter = {.set = set_reads, .context = kvm};
	const struct xp_guest_access access = {
		.read_frames = read_frames,
		.arch_of = arch_of,
		.take_cpu = xp_probe_has_registers() ? NULL : take_cpu,
		.context = kvm,
	};

	return xp_introspector_open(kvm->sink, kvm->sampler->unwinder, setter, access, kvm->sampler->epoll, error);
}
