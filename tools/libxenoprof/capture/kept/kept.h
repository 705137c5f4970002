/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeps in the recording the names of its own domain's code that a report might not find: the sampled functions of
 * programs, and of the code that they generate. Each file of a series gets its own.
 *
 * Every function takes NULL, and then does nothing.
 */
#ifndef XP_CAPTURE_KEPT_KEPT_H
#define XP_CAPTURE_KEPT_KEPT_H

#include "capture/sink.h"

struct xp_kept *xp_kept_new(struct xp_sink *sink);
/* A time in the recording is xp_monotonic_ns() + offset. */
void xp_kept_set_clock(struct xp_kept *kept, uint64_t offset);
/* After the host has taken in a task or mapping fact. */
void xp_kept_note_change(struct xp_kept *kept, const struct xp_fact *fact);
/* The same mapping, if it has been made just now. It takes over fd, which is its file or -1. */
void xp_kept_note_new_mapping(struct xp_kept *kept, const struct xp_fact *fact, int fd);
/* That process would not show its mappings. The user is told if it gets a sample. */
void xp_kept_note_hidden(struct xp_kept *kept, uint32_t pid);
void xp_kept_note_sample(struct xp_kept *kept, const struct xp_site *site, uint64_t time);

/* After each collection: write the names that have come, and let go of files. */
void xp_kept_serve(struct xp_kept *kept);
/* Ask for the names of the samples so far. */
void xp_kept_ask(struct xp_kept *kept);
/* Sampling has stopped: ask, and wait for the names. */
void xp_kept_finish(struct xp_kept *kept);

/* While the outgoing file waits for names, a descriptor that is readable when some have come; else -1. */
int xp_kept_awaited_fd(const struct xp_kept *kept);
void xp_kept_close_outgoing(struct xp_kept *kept);
/* After xp_processes_forget_before(). */
void xp_kept_forget(struct xp_kept *kept);
void xp_kept_free(struct xp_kept *kept);

#endif
