/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The part of the linux source that sees KVM's guests. Its calls are those of a source, and each but the first takes
 * NULL. Until there is a guest it only listens for one, and loads nothing into the kernel.
 */
#ifndef XP_SOURCE_KVM_KVM_H
#define XP_SOURCE_KVM_KVM_H

#include "capture/source.h"
#include "source/perf/sampler.h"

struct xp_kvm;

/* Before the sampler is opened, which it may make sample the whole machine, and leave it room for rings. */
struct xp_kvm *xp_kvm_new(struct xp_sampler *sampler, struct xp_capture_config *config, struct xp_error *error);
/* And afterwards. */
bool xp_kvm_open(struct xp_kvm *kvm, const struct xp_capture_config *config, struct xp_error *error);
bool xp_kvm_add_domains(struct xp_kvm *kvm, const struct xp_domain_config *domains, struct xp_error *error);
/* The sampler starts between these two. */
void xp_kvm_prepare(struct xp_kvm *kvm);
bool xp_kvm_start(struct xp_kvm *kvm, struct xp_error *error);
/* And it collects between these two. */
void xp_kvm_notice_arrivals(struct xp_kvm *kvm);
void xp_kvm_collect(struct xp_kvm *kvm);
/* And stops between these two. */
void xp_kvm_stop_tracing(struct xp_kvm *kvm);
void xp_kvm_stop(struct xp_kvm *kvm);
void xp_kvm_sync(struct xp_kvm *kvm);
void xp_kvm_describe(struct xp_kvm *kvm);
void xp_kvm_forget(struct xp_kvm *kvm);
void xp_kvm_mark(struct xp_kvm *kvm);
void xp_kvm_cut(struct xp_kvm *kvm);
bool xp_kvm_is_catching_up(const struct xp_kvm *kvm);
void xp_kvm_account(struct xp_kvm *kvm, enum xp_account_step step, uint64_t time);
void xp_kvm_get_cost(const struct xp_kvm *kvm, struct xp_cost *cost);
/* The guests' samples that were lost on that CPU. */
uint64_t xp_kvm_lost(const struct xp_kvm *kvm, unsigned int cpu);
void xp_kvm_write_status(struct xp_kvm *kvm, FILE *out);
void xp_kvm_close(struct xp_kvm *kvm);

#endif
