/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What /proc tells of a process that uses KVM. */
#ifndef XP_SOURCE_KVM_PROCESS_H
#define XP_SOURCE_KVM_PROCESS_H

#include "base/proc.h"
#include "capture/config.h"

/* Its descriptors of KVM's. */
struct xp_kvm_files {
	bool is_readable; /* the process's descriptors can be listed */
	int descriptor;	  /* one of a machine or a vCPU, or -1 */
	unsigned int nr_machines;
	XP_VECTOR(uint32_t) vcpu_ids; /* rising; free them */
};

/* Whether this kernel has KVM, and no Xen beneath it. */
bool xp_has_kvm(void);
/* Whether any machine exists, as far as the counts of KVM's modules show. It costs next to nothing. */
bool xp_kvm_is_in_use(void);
struct xp_kvm_files xp_list_kvm_files(const struct xp_proc_entry *entry);
/* The numbers in /proc of all that have some. Free the items. */
struct xp_pids xp_list_kvm_processes(void);
bool xp_is_kvm_file(const struct xp_proc_entry *entry, int descriptor);
/* The name that QEMU was given, or else the process's. False if it has gone. */
bool xp_read_machine_name(const struct xp_proc_entry *entry, char name[XP_DOMAIN_NAME_SIZE]);
/* From a command line of QEMU's, whose words each end in a NUL. False if it gives no name. */
bool xp_parse_qemu_name(const char *words, size_t size, char name[XP_DOMAIN_NAME_SIZE]);
/* The number of the vCPU that a thread is named for, by QEMU or another monitor; or XP_NONE. */
uint32_t xp_vcpu_of_thread_name(const char *name);

#endif
