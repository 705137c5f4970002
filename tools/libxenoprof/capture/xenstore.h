/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xen knows domains only by id. Their names, and word of their coming and going, come from xenstore. */
#ifndef XP_CAPTURE_XENSTORE_H
#define XP_CAPTURE_XENSTORE_H

#include "capture/config.h"

struct xs_handle;

/* Connect, and watch for domains. False if either fails; *store may be NULL then, which is harmless below. */
bool xp_xenstore_open(struct xs_handle **store);
/* Readable when a domain has come or gone; -1 without xenstore. */
int xp_xenstore_fd(struct xs_handle *store);
/* Whether a domain has come or gone since the last call. */
bool xp_xenstore_take_events(struct xs_handle *store);
/* Bring a domain's name up to date, and return whether it has changed. */
bool xp_xenstore_update_name(struct xs_handle *store, uint16_t id, char name[XP_DOMAIN_NAME_SIZE]);
/* 0 if the node is not there, or has anything but a number up to most. */
uint64_t xp_xenstore_read_number(struct xs_handle *store, const char *path, uint64_t most);
/* The names of a node's children, in one block that the caller frees. */
char **xp_xenstore_list(struct xs_handle *store, const char *path, unsigned int *count);
void xp_xenstore_close(struct xs_handle *store);

#endif
