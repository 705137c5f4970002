// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads a library, and finds its functions. */
#include <dlfcn.h>
#include <errno.h>

#include "base/dynamic.h"

static const char *explain_failure(void)
{
	xp_mark_if_enomem();

	const char *reason = dlerror();

	/* It allocates its text, and sets errno to the cause. */
	xp_mark_if_enomem();
	return reason ? reason : "it cannot be loaded";
}

const char *xp_load_library(const char *file, const struct xp_import *imports, size_t count)
{
	errno = 0;

	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);

	if (!library)
		return explain_failure();
	for (size_t i = 0; i < count; i++) {
		void *address = dlsym(library, imports[i].symbol);

		if (!address)
			return explain_failure();
		memcpy(imports[i].pointer, &address, sizeof(address));
	}
	return NULL;
}
