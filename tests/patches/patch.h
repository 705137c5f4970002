/* SPDX-License-Identifier: GPL-2.0-only */
/* What the live patches of the tests share. make_patches.py builds them. */
#ifndef TESTS_PATCH_H
#define TESTS_PATCH_H

#include <xen/sched.h>

#include <xen/livepatch.h>
#include <xen/livepatch_payload.h>

#define REPLACE(function, replacement) \
	struct livepatch_func __section(".livepatch.funcs") __aligned(8) replace_##function = { \
		.version = LIVEPATCH_PAYLOAD_VERSION, \
		.name = #function, \
		.new_addr = (replacement), \
		.old_size = ARCH_PATCH_INSN_SIZE, \
	}

#endif
