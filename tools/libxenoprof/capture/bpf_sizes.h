/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What only the bpf system call tells of the programs that are loaded. Without privilege it tells nothing. */
#ifndef XP_CAPTURE_BPF_SIZES_H
#define XP_CAPTURE_BPF_SIZES_H

#include "base/base.h"

/* Append their ids, as uint32_t. */
void xp_list_bpf_programs(struct xp_buffer *ids);
/* Fill an interner whose keys are the addresses of their functions, and whose values are the sizes. */
void xp_read_bpf_sizes(const struct xp_buffer *ids, struct xp_interner *sizes);

#endif
