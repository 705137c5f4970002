/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The task that a sample fell in: the reads that find it, and what their findings mean.
 *
 * The exact list needs the kernel's symbols and BTF, which take a while to read. So a first list comes before it, which
 * needs only a glance at the kernel's code. That copies much of the task, to be understood later.
 */
#ifndef XP_CAPTURE_INTROSPECTION_TASK_H
#define XP_CAPTURE_INTROSPECTION_TASK_H

#include "capture/introspection/linux.h"
#include "capture/introspection/read_list.h"

/* What tells a process, while it runs one program under one name, from any other. It has no padding. */
struct xp_process_key {
	uint64_t pid, start_time, exec_id, mm;
	char name[XP_TASK_NAME_SIZE]; /* "" if it is not known */
};

/* A task as it was at a sample. The addresses are the guest's. */
struct xp_guest_task {
	struct xp_process_key process;
	uint64_t address, leader, parent;
	uint64_t tid, nr_switches;
	char thread_name[XP_TASK_NAME_SIZE];
	bool is_in_exec; /* the first list tells only this of an exec that is under way */

	/* Of its address space, if it has one and that could be read. */
	bool knows_space;
	uint64_t page_table; /* physical */
	uint64_t code_start, code_end, stack_start, vdso;
	uint64_t program; /* the inode */

	/* Only from the exact list of a polled guest. */
	bool was_read_whole;   /* it was current at the first read and at the last */
	uint64_t kernel_stack; /* its lowest address */
	uint64_t thread_pointer, nr_cpu_switches;
};

/* The two lists of a guest. */
struct xp_task_lists {
	struct xp_read_list first, exact;
};

/* It is left empty if the code shows nothing. page_table is any that the guest has in use. */
void xp_make_first_list(struct xp_guest *guest, uint64_t syscall_entry, uint64_t page_table, struct xp_read_list *list);
/* Once xp_guest_check_tasks() has passed. */
void xp_make_exact_list(const struct xp_guest *guest, bool is_polled, struct xp_read_list *list);
/* False if the findings show no task. */
bool xp_decode_task(struct xp_guest *guest, const struct xp_task_lists *lists, const struct xenoprof_findings *findings,
		    struct xp_guest_task *task);
/* False if it is known to have another page table than this one, which a vCPU had. That is 0 if it is not known. */
bool xp_task_has_table(const struct xp_guest *guest, const struct xp_guest_task *task, uint64_t page_table);
/* Whether its process still has the same address space. */
bool xp_task_lives(struct xp_guest *guest, const struct xp_guest_task *task);

#endif
