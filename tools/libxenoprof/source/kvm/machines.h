/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * KVM's virtual machines, as domains. KVM has no ids for them, so they are numbered from 1 as they are found.
 * A machine whose Linux boots again goes on as a new domain, as under Xen, since its kernel then lies elsewhere.
 */
#ifndef XP_SOURCE_KVM_MACHINES_H
#define XP_SOURCE_KVM_MACHINES_H

#include "capture/introspection/read_list.h"
#include "capture/sink.h"
#include "recording/vcpu_events.h"
#include "source/kvm/memory.h"
#include "source/kvm/process.h"

/* What the trace has shown so far of a vCPU's thread. */
struct xp_traced_thread {
	bool is_seen; /* without it, the rest is not known */
	enum xp_runstate state;
	uint32_t cpu; /* where it last ran */
	bool in_exit;
	bool has_early_detail;
	struct xp_vcpu_event early_detail; /* of an exit that has yet to be traced */
};

/* A vCPU. Its number is its place among the machine's, as in QEMU and in the guest. */
struct xp_kvm_vcpu {
	uint32_t id;  /* KVM's, which is its APIC's; or XP_NONE */
	uint32_t tid; /* or 0 */
	uint64_t tid_found_at;
	uint64_t ran_before, waited_before; /* its thread's times until then */
	uint64_t per_cpu_base;		    /* that the probe has been given, or 0 */
	char *cpus;			    /* its affinity, as it was emitted; or NULL */
	bool is_pinned;
	struct xp_traced_thread traced;
};

/* One domain. */
struct xp_machine {
	uint16_t domain;
	uint16_t earlier, later; /* the domains that the same pid has had before and after it, or 0 */
	uint32_t pid;
	char name[XP_DOMAIN_NAME_SIZE];
	uint64_t found_at, ended_at; /* the second is XP_FOREVER while it lives */
	uint64_t looked_at, listed_at;
	int descriptor;	 /* one of its process's that is KVM's, or -1 */
	bool is_several; /* its process has several machines, whose samples cannot be told apart */
	bool is_restart; /* of the earlier domain */
	XP_VECTOR(struct xp_kvm_vcpu) vcpus;

	/* From the probe. */
	uint64_t syscall_entry, page_table;
	struct xp_arch arch; /* with its kind of paging */
	bool was_hidden;     /* some of its samples were */
	bool was_booting;    /* it has been seen with no system-call entry */

	/* Only for one whose memory is read. */
	struct xp_kvm_memory memory;
	uint64_t kernel_table;
	uint64_t searched_at;
	unsigned int nr_table_searches;
	struct xp_read_list reads;
	struct xp_kvm_orders *orders; /* that the probe has, or NULL */
};

/* Set the first two fields, and leave the rest zero. */
struct xp_machines {
	struct xp_sink *sink;
	struct xp_proc proc;
	XP_VECTOR(struct xp_machine *) by_domain; /* NULL for an id that is free */
	struct xp_interner by_pid, by_tid; /* each value is the latest such domain, and a vCPU's number above that */
	uint16_t last_domain;		   /* 0 until there has been a machine */
	bool has_changed;		   /* for the domain list to see, and clear */
};

/* A vCPU, and whose it is. Both are NULL if there is none. */
struct xp_vcpu_place {
	struct xp_machine *machine;
	struct xp_kvm_vcpu *vcpu;
	bool is_in_doubt; /* for a sample: it is of another boot than that domain's */
};

static inline bool xp_machine_lives(const struct xp_machine *machine)
{
	return machine->ended_at == XP_FOREVER;
}

static inline uint16_t xp_vcpu_number(struct xp_vcpu_place place)
{
	return (uint16_t)(place.vcpu - place.machine->vcpus.items);
}

/* These three give NULL if there is none. */
struct xp_machine *xp_machine_of_domain(const struct xp_machines *machines, uint16_t domain);
struct xp_machine *xp_machine_at(const struct xp_machines *machines, uint32_t pid, uint64_t time);
/* The one that the process had then, which is new if none is known. */
struct xp_machine *xp_machines_add(struct xp_machines *machines, uint32_t pid, uint64_t time);
struct xp_vcpu_place xp_vcpu_of_thread(const struct xp_machines *machines, uint32_t tid, uint64_t time);
/* The vCPU with that id, which is added if it is new; and is run by that thread, unless that is 0. */
struct xp_kvm_vcpu *xp_machine_add_vcpu(struct xp_machines *machines, struct xp_machine *machine, uint32_t id,
					uint32_t tid, uint64_t time);
/* Likewise, by its number; for XP_NONE, the first that has no thread. */
struct xp_kvm_vcpu *xp_machine_add_thread(struct xp_machines *machines, struct xp_machine *machine, uint32_t number,
					  uint32_t tid, uint64_t time);
/*
 * Take in a vCPU's state at some time. Returns the domain that it belongs to, which is a new one if the state shows
 * another boot; or NULL if it belongs to none.
 */
struct xp_machine *xp_machine_note_state(struct xp_machines *machines, struct xp_machine *machine,
					 const struct xp_kvm_state *state, uint64_t time);
void xp_machine_end(struct xp_machines *machines, struct xp_machine *machine, uint64_t time);
/* Emit again which processes and threads work for which domain, for a new file. */
void xp_machines_describe(const struct xp_machines *machines);
void xp_machines_forget(struct xp_machines *machines, uint16_t domain);
void xp_machines_free(struct xp_machines *machines);

#endif
