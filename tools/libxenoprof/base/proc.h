/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The way from a process's id to its files in /proc, which may have been mounted for another PID namespace. */
#ifndef XP_BASE_PROC_H
#define XP_BASE_PROC_H

#include "base/buffer.h"
#include "base/system.h"

/* What /proc is to this process. */
struct xp_proc {
	bool is_usable;	    /* it is there, and its ids can be matched with ours */
	unsigned int depth; /* how many PID namespaces further out than ours its own is */
};

/* The directory of a process or thread. */
struct xp_proc_entry {
	char path[32];
};

struct xp_proc xp_look_at_proc(void);
/* Our id for the process that /proc has under that number; 0 if we have none. */
uint32_t xp_proc_own_id(const struct xp_proc *proc, uint32_t number);
struct xp_proc_entry xp_proc_entry_at(uint32_t number);
/* The numbers that /proc has for the threads of a process. Free the items. */
struct xp_pids xp_proc_threads(const struct xp_proc_entry *entry);
/* Our id for such a thread of a process that is one of ours, or 0. */
uint32_t xp_proc_own_thread_id(const struct xp_proc *proc, uint32_t number);
/* If the first thread has exited, move to one that still has the process's memory and root. False if there is none. */
bool xp_proc_find_live_thread(struct xp_proc_entry *entry);
/* Such a thread of the process that has our id pid. */
bool xp_proc_find(const struct xp_proc *proc, uint32_t pid, struct xp_proc_entry *entry);
/* Replace the text with that of one of its files. Sets errno. */
bool xp_proc_read(const struct xp_proc_entry *entry, const char *name, struct xp_buffer *text);
/* The numbers on a line of a status file, such as "NSpid". Returns how many there are, up to most. */
size_t xp_proc_status_numbers(const struct xp_buffer *status, const char *name, uint32_t *numbers, size_t most);
/* The number in /proc of a thread's process; 0 if it has gone. */
uint32_t xp_proc_process_of(const struct xp_proc_entry *thread);
/* Its root directory, as O_PATH; or -1. */
int xp_proc_open_root(const struct xp_proc_entry *entry);
/* Takes over a descriptor with O_PATH, or -1. Returns one to read from if that is of a regular file, and else -1. */
int xp_reopen_regular(int fd);

/* Linux nests PID namespaces 32 deep. */
enum { XP_MAX_PID_LEVELS = 33 };

#endif
