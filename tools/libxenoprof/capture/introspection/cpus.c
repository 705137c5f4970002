// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds each CPU's per-CPU data in a guest's own tables, for a source that cannot have that from a register. */
#include <elf.h>

#include "capture/introspection/linux.h"

/* The APIC's id has 16 bits before Linux 6.7, and none of KVM's needs more. */
enum { APIC_ID_SIZE = 2 };

/* Linux brings up the vCPUs of an Arm guest in their order. */
static bool find_id(struct xp_guest *guest, uint64_t number, struct xp_guest_cpu *cpu)
{
	const uint64_t variable = guest->addresses[XP_AT_APIC_ID];
	uint16_t id;

	cpu->id = number;
	if (guest->space.arch->abi.elf_machine == EM_AARCH64)
		return true;
	if (!variable || !xp_space_read_kernel(&guest->space, cpu->per_cpu_base + variable, &id, APIC_ID_SIZE))
		return false;
	cpu->id = le16toh(id);
	return true;
}

void xp_guest_list_cpus(struct xp_guest *guest, struct xp_buffer *cpus)
{
	const uint64_t *addresses = guest->addresses;
	const uint64_t count = xp_guest_word(guest, addresses[XP_AT_NR_CPUS], sizeof(uint32_t));

	for (uint64_t i = 0; i < MIN(count, XP_MAX_GUEST_CPUS); i++) {
		const uint64_t place = addresses[XP_AT_PER_CPU_BASES] + i * sizeof(uint64_t);
		struct xp_guest_cpu cpu = {.per_cpu_base = xp_guest_word(guest, place, sizeof(uint64_t))};

		if (cpu.per_cpu_base && find_id(guest, i, &cpu))
			xp_put(cpus, &cpu, sizeof(cpu));
	}
}
