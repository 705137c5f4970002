/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Wakes the recorder when a program starts, so that it can get hold of the files before the program has gone.
 *
 * After one ring a timer takes over, which comes ever later while nothing new is mapped. So a host that forks all the
 * time costs a few dozen wake-ups a second, and one that does not costs none. Every function takes NULL.
 */
#ifndef XP_CAPTURE_DOORBELL_H
#define XP_CAPTURE_DOORBELL_H

#include "base/base.h"

struct xp_doorbell;

/* It joins the epoll set. NULL if that cannot be afforded. */
struct xp_doorbell *xp_doorbell_open(int epoll, bool children_only, size_t nr_cpus);
/* For a CPU that has come online. */
void xp_doorbell_add_cpu(struct xp_doorbell *bell, unsigned int cpu);
/* Before the changes to processes are read, and after. */
void xp_doorbell_answer(struct xp_doorbell *bell);
void xp_doorbell_plan(struct xp_doorbell *bell, bool has_changes, bool has_new_files);
void xp_doorbell_close(struct xp_doorbell *bell);

#endif
