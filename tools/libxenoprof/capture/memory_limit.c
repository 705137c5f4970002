// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a hostile file or guest from taking the machine's memory. */
#include <sys/resource.h>
#include <unistd.h>

#include "base/proc.h"
#include "capture/memory_limit.h"

/* Of the fields of /proc/PID/statm, from 0. It counts the pages that RLIMIT_DATA bounds, and the stack's. */
enum { DATA_FIELD = 5 };
enum { SHARE_OF_MEMORY = 4 };

static rlim_t data_pages(const char *statm)
{
	rlim_t pages = 0;

	for (unsigned int field = 0; field <= DATA_FIELD; field++) {
		char *end;

		pages = strtoull(statm, &end, 10);
		statm = end;
	}
	return pages;
}

void xp_limit_own_memory(void)
{
	struct xp_buffer statm = {0};

	if (xp_proc_read(&(struct xp_proc_entry){"/proc/self"}, "statm", &statm)) {
		const rlim_t more = (rlim_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_MEMORY;
		const rlim_t most = (data_pages(xp_buffer_text(&statm)) + more) * (rlim_t)getpagesize();

		setrlimit(RLIMIT_DATA, &(struct rlimit){.rlim_cur = most, .rlim_max = most});
	}
	xp_buffer_free(&statm);
}
