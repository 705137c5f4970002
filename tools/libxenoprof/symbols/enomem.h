/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Catches allocations that fail inside libelf, libdw and libbfd. */
#ifndef XP_SYMBOLS_ENOMEM_H
#define XP_SYMBOLS_ENOMEM_H

#include <errno.h>

#include "base/memory.h"

/*
 * Make a call, and mark the thread if an allocation failed during it. Gives the call's result.
 *
 * These libraries often report a failed allocation as a missing section, or go on without it. So the result does
 * not tell, but the errno that malloc() leaves does.
 */
#define XP_MARK_ENOMEM(call) \
	({ \
		errno = 0; \
		__auto_type call_result = (call); \
		xp_mark_if_enomem(); \
		call_result; \
	})

#endif
