// SPDX-License-Identifier: GPL-2.0-or-later
/* Demangles through libbfd. For C++ and Rust it allocates with realloc(), and never with xmalloc(), which exits. */
#define PACKAGE "xenoprof" /* bfd.h insists on it */
#include <bfd.h>
#include <errno.h>
#include <libiberty/demangle.h>

#include "base/memory.h"
#include "symbols/demangle.h"

char *xp_demangle(const char *name)
{
	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R'))
		return NULL;
	errno = 0;

	char *demangled = bfd_demangle(NULL, name, DMGL_PARAMS | DMGL_ANSI);

	/* When Rust's demangler runs out of memory the one for C++ has its turn, and may give another name. */
	if (errno == ENOMEM) {
		xp_mark_out_of_memory();
		free(demangled);
		return NULL;
	}
	return demangled;
}
