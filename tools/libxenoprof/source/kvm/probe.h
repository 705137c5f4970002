/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The recorder's side of the probe in bpf/. Nothing of it stays in the kernel once its descriptors are closed. */
#ifndef XP_SOURCE_KVM_PROBE_H
#define XP_SOURCE_KVM_PROBE_H

#include "base/base.h"
#include "source/kvm/bpf/shared.h"

/* The last lets libbpf read the BTF of modules. */
#define XP_PROBE_CAPABILITIES "CAP_SYS_PTRACE and CAP_SYS_ADMIN"

struct xp_probe;

/* Whether it can have a guest's stack pointer and page table on this CPU. */
bool xp_probe_has_registers(void);
/* What can be told without loading it. The error's sentence can follow "because". */
bool xp_probe_may_load(struct xp_error *error);
/* NULL on failure, with such a sentence. */
struct xp_probe *xp_probe_load(struct xp_error *error);
/* Have it see the samples of a perf event, which has that number in the recording. Returns a descriptor, or -1. */
int xp_probe_attach(const struct xp_probe *probe, int event_fd, unsigned int event);
/* These three set errno. The first takes an event of the type PERF_COUNT_SW_BPF_OUTPUT. */
bool xp_probe_set_ring(const struct xp_probe *probe, uint32_t cpu, int event_fd);
/* Orders of NULL, and a base of 0, remove those that there are. */
bool xp_probe_set_orders(const struct xp_probe *probe, uint32_t pid, const struct xp_kvm_orders *orders);
bool xp_probe_set_per_cpu_base(const struct xp_probe *probe, struct xp_kvm_vcpu_key vcpu, uint64_t base);
/* Replace the buffer's bytes with a struct xp_kvm_item for each vCPU and slot of that process. */
bool xp_probe_list(const struct xp_probe *probe, uint32_t pid, struct xp_buffer *items);
void xp_probe_close(struct xp_probe *probe);

#endif
