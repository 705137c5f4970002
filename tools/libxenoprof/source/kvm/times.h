/* SPDX-License-Identifier: GPL-2.0-or-later */
/* For the accounts: what Linux's scheduler says of each vCPU's thread, and of the host's own work on each CPU. */
#ifndef XP_SOURCE_KVM_TIMES_H
#define XP_SOURCE_KVM_TIMES_H

#include "capture/domains.h"
#include "source/kvm/machines.h"

/* For each CPU, the time for which it has been busy outside any guest. */
struct xp_host_times {
	uint64_t *items;
	size_t count, capacity;
};

void xp_read_host_times(struct xp_host_times *times);
/* How long a thread of that machine has run, and waited for a CPU. False, with both untouched, if it has gone. */
bool xp_read_thread_times(const struct xp_machines *machines, const struct xp_machine *machine, uint32_t tid,
			  uint64_t *ran, uint64_t *waited);
bool xp_read_vcpu_counters(const struct xp_machines *machines, struct xp_vcpu_place place,
			   struct xp_vcpu_counters *counters);
/* Emit the CPUs that each vCPU may use, where those have changed; or with is_new_file, all. */
void xp_emit_affinities(const struct xp_machines *machines, uint64_t time, bool is_new_file);

#endif
