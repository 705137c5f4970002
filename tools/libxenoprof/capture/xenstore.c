// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks xenstore about domains. */
#include <errno.h>
#include <xenstore.h>

#include "capture/xenstore.h"

bool xp_xenstore_open(struct xs_handle **store)
{
	errno = 0;
	*store = xs_open(0);
	if (!*store || !xs_watch(*store, "@introduceDomain", "") || !xs_watch(*store, "@releaseDomain", "")) {
		xp_mark_if_enomem();
		return false;
	}
	return true;
}

int xp_xenstore_fd(struct xs_handle *store)
{
	return store ? xs_fileno(store) : -1;
}

bool xp_xenstore_take_events(struct xs_handle *store)
{
	bool has_fired = false;

	if (!store)
		return false;
	for (char **event = xs_check_watch(store); event; event = xs_check_watch(store)) {
		free(event);
		has_fired = true;
	}
	return has_fired;
}

bool xp_xenstore_update_name(struct xs_handle *store, uint16_t id, char name[XP_DOMAIN_NAME_SIZE])
{
	char path[48];

	if (!store)
		return false;
	snprintf(path, sizeof(path), "/local/domain/%u/name", id);
	errno = 0;

	char *found = xs_read(store, XBT_NULL, path, NULL);

	/* A name is kept once known, since a domain's node goes before the domain does. */
	if (!found) {
		xp_mark_if_enomem();
		return false;
	}

	/* xl adds this to the name of a domain that is migrating here. */
	char *suffix = strstr(found, "--incoming");

	if (suffix)
		*suffix = 0;

	const bool changed = strncmp(found, name, XP_DOMAIN_NAME_SIZE - 1) != 0;

	if (changed)
		snprintf(name, XP_DOMAIN_NAME_SIZE, "%s", found);
	free(found);
	return changed;
}

uint64_t xp_xenstore_read_number(struct xs_handle *store, const char *path, uint64_t most)
{
	char *text = store ? xs_read(store, XBT_NULL, path, NULL) : NULL;
	uint64_t number;

	if (!text || !xp_parse_number(text, 10, most, &number))
		number = 0;
	free(text);
	return number;
}

char **xp_xenstore_list(struct xs_handle *store, const char *path, unsigned int *count)
{
	char **names = store ? xs_directory(store, XBT_NULL, path, count) : NULL;

	if (!names)
		*count = 0;
	return names;
}

void xp_xenstore_close(struct xs_handle *store)
{
	if (store)
		xs_close(store);
}
