// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds each CPU's per-CPU data in a guest's own tables, for a source that cannot have that from a register. */
#include "capture/introspection/linux.h"

/* The APIC's id has 16 bits before Linux 6.7, and none of KVM's needs more. */
enum { APIC_ID_SIZE = 2 };

void xp_guest_list_cpus(struct xp_guest *guest, struct xp_buffer *cpus)
{
	const uint64_t *addresses = guest->addresses;
	const uint64_t count = xp_guest_word(guest, addresses[XP_AT_NR_CPUS], sizeof(uint32_t));

	for (uint64_t i = 0; addresses[XP_AT_APIC_ID] && i < MIN(count, XP_MAX_GUEST_CPUS); i++) {
		const uint64_t base =
			xp_guest_word(guest, addresses[XP_AT_PER_CPU_BASES] + i * sizeof(base), sizeof(base));
		uint16_t id;

		if (base && xp_space_read_kernel(&guest->space, base + addresses[XP_AT_APIC_ID], &id, APIC_ID_SIZE))
			xp_put(cpus, &(struct xp_guest_cpu){.apic_id = le16toh(id), .per_cpu_base = base},
			       sizeof(struct xp_guest_cpu));
	}
}
