/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps a command from writing over what it reads.
 *
 * Which files a command reads is known only as it goes: a report opens whichever programs were sampled. So an output
 * puts the file that it would destroy under guard, and whatever opens an input tells the guard. It is the thread's own.
 */
#ifndef XP_BASE_GUARD_H
#define XP_BASE_GUARD_H

#include <sys/stat.h>

#include "base/common.h"

void xp_guard_file(const struct stat *file);
/* For each file that is opened in order to be read. A descriptor of -1 is harmless, and errno stays as it is. */
void xp_guard_note_input(int fd);
/* Lift the guard. Returns whether any file under it has been an input. */
bool xp_guard_end(void);

#endif
