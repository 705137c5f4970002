/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Opening a path as if a directory were the root. Linux can do that itself only from 5.6 on, and XCP-ng has 4.19. */
#ifndef XP_SYMBOLS_CONFINED_H
#define XP_SYMBOLS_CONFINED_H

/* As openat(), but no "..", link or mount of /proc leads out of the root. */
int xp_open_confined(int root, const char *path, int flags);

#endif
