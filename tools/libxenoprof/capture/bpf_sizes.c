// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks the kernel about each BPF program. */
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "capture/bpf_sizes.h"

/* BPF_MAX_SUBPROGS, and the one that the kernel may add. */
enum { MAX_FUNCTIONS = 257 };

void xp_list_bpf_programs(struct xp_buffer *ids)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	while (!syscall(SYS_bpf, BPF_PROG_GET_NEXT_ID, &attr, sizeof(attr))) {
		xp_put(ids, &attr.next_id, sizeof(attr.next_id));
		attr.start_id = attr.next_id;
	}
}

static void add_functions(int program, struct xp_interner *sizes)
{
	uint64_t addresses[MAX_FUNCTIONS] = {0};
	uint32_t lengths[MAX_FUNCTIONS] = {0};
	struct bpf_prog_info info;
	union bpf_attr attr;

	memset(&info, 0, sizeof(info));
	info.nr_jited_ksyms = MAX_FUNCTIONS;
	info.jited_ksyms = (uintptr_t)addresses;
	info.nr_jited_func_lens = MAX_FUNCTIONS;
	info.jited_func_lens = (uintptr_t)lengths;
	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = (uint32_t)program;
	attr.info.info_len = sizeof(info);
	attr.info.info = (uintptr_t)&info;
	if (syscall(SYS_bpf, BPF_OBJ_GET_INFO_BY_FD, &attr, sizeof(attr)))
		return;
	for (size_t i = 0; i < MAX_FUNCTIONS && addresses[i]; i++) {
		const uint32_t index = xp_intern(sizes, &addresses[i], sizeof(*addresses));

		if (index != XP_NONE)
			sizes->entries.items[index].value = lengths[i];
	}
}

void xp_read_bpf_sizes(const struct xp_buffer *ids, struct xp_interner *sizes)
{
	for (size_t at = 0; at < ids->size; at += sizeof(uint32_t)) {
		union bpf_attr attr;

		memset(&attr, 0, sizeof(attr));
		memcpy(&attr.prog_id, ids->data + at, sizeof(attr.prog_id));

		const int program = (int)syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr));

		if (program < 0)
			continue;
		add_functions(program, sizes);
		close(program);
	}
}
