/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks, processes, namespaces and interruptions. */
#ifndef XP_BASE_SYSTEM_H
#define XP_BASE_SYSTEM_H

#include <sys/types.h>
#include <time.h>

#include "base/vector.h"

/* Ids of processes. */
struct xp_pids {
	pid_t *items;
	size_t count, capacity;
};

/* CLOCK_MONOTONIC_RAW as the kernel has it, and so as perf_event gives it, even in a time namespace. */
uint64_t xp_monotonic_ns(void);
/* The wall clock, since 1970. */
uint64_t xp_unix_ns(void);
uint64_t xp_timespec_ns(struct timespec time);
/* Whether xp_interrupt() has been called. */
bool xp_is_interrupted(void);
/* Whether /proc shows that this process is in the PID namespace that Linux began with, which has every process. */
bool xp_has_first_pids(void);
bool xp_is_in_user_namespace(void);
/* Whether it is root of the whole machine. */
bool xp_is_root(void);
bool xp_process_exists(uint32_t pid);
/* How many descriptors this process may have. */
size_t xp_descriptor_limit(void);
/* A number in a descriptor's /proc/self/fdinfo, such as "mnt_id"; -1 if it has none. */
long xp_descriptor_info(int fd, const char *name);
/* The names in a directory that are ids; none if it cannot be read. Free the items. */
struct xp_pids xp_list_ids(const char *directory);
/* Those of /proc. */
struct xp_pids xp_list_processes(void);

#endif
