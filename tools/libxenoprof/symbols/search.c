// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps each thread's search. */
#include "symbols/search.h"

static __thread struct xp_search *current;

struct xp_search xp_search_for(const struct xp_images *images, struct xp_notifier notifier)
{
	return (struct xp_search){.is_confined = images->symfs && strcmp(images->symfs, "/") != 0,
				  .notifier = notifier};
}

void xp_search_enter(struct xp_search *search)
{
	if (!current)
		current = search;
}

void xp_search_leave(const struct xp_search *search)
{
	if (current == search)
		current = NULL;
}

void xp_search_end(struct xp_search *search)
{
	xp_search_leave(search);
	xp_debuginfod_close(&search->servers);
	xp_interner_free(&search->admitted);
}

bool xp_search_is_offline(void)
{
	return !current || current->is_offline;
}

void xp_search_set_offline(bool is_offline)
{
	if (current)
		current->is_offline = is_offline;
}

const struct xp_sysroot *xp_sysroot_of(const struct xp_sysroot *sysroot, const char *path)
{
	if (current && xp_intern_find(&current->admitted, path, strlen(path)) != XP_NONE)
		return NULL;
	return sysroot;
}

bool xp_may_search_machine(void)
{
	return current && !current->is_confined;
}

char *xp_search_servers(const char *build_id, enum xp_download what)
{
	if (xp_search_is_offline())
		return NULL;
	return xp_debuginfod_fetch(&current->servers, build_id, what, &current->notifier);
}

void xp_reject_download(const char *path)
{
	if (current)
		xp_notify(&current->notifier, XP_NOTICE(DEBUGINFOD_FAILED, .subject = path));
}

void xp_admit_file(const char *path)
{
	if (current)
		xp_intern(&current->admitted, path, strlen(path));
}
