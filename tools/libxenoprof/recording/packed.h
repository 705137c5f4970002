/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Inputs that are compressed, or in a tar or zip file. libarchive unpacks them, and is loaded only then. */
#ifndef XP_RECORDING_PACKED_H
#define XP_RECORDING_PACKED_H

#include "base/base.h"

/* How an open file is packed, such as "gzip" or "tar"; NULL if it is not. */
const char *xp_packing_of(int fd);
/*
 * Unpack it to the target, which becomes a file or a directory. Of one that is cut short it keeps what there is, with
 * a notice. name is for messages.
 */
bool xp_unpack_input(int fd, const char *name, const char *target, const struct xp_notifier *notifier,
		     struct xp_error *error);

#endif
