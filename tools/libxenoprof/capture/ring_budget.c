// SPDX-License-Identifier: GPL-2.0-or-later
/* Works out the rings' budget, and the sizes that keep to it. */
#include <sys/resource.h>
#include <unistd.h>

#include "capture/cpu.h"
#include "capture/ring_budget.h"

#define MIB (UINT64_C(1) << 20)
#define DEFAULT_BYTES (64 * MIB)
#define UNLIMITED_BYTES (UINT64_C(1) << 50)

enum { DEFAULT_PERCENT = 2, TASKS_PART = 8, LEAST_TASK_PAGES = 8, MOST_TASK_PAGES = 128 };

static uint64_t total_bytes(const struct xp_capture_config *config, uint64_t memory)
{
	if (config->ring_mib)
		return MIN(config->ring_mib, UNLIMITED_BYTES / MIB) * MIB;
	/* Whoever gives the rings' sizes has chosen what they cost. */
	if (config->cpu_ring_samples || config->vcpu_ring_samples)
		return UNLIMITED_BYTES;
	return MIN(DEFAULT_BYTES, memory / 100 * DEFAULT_PERCENT);
}

uint32_t xp_fit_rings(size_t room, size_t count, uint32_t least, uint32_t most)
{
	uint32_t pages = most;

	while (pages > least && xp_rings_cost(count, pages) > room)
		pages /= 2;
	return pages;
}

/* Without privilege Linux allows the sum of these two, but all of a user's recorders share the first. */
static uint64_t lockable_bytes(void)
{
	struct xp_buffer text = {0};
	struct rlimit limit = {0};

	if (!geteuid() || !xp_put_path(&text, "/proc/sys/kernel/perf_event_mlock_kb", XP_PAGE_SIZE)) {
		xp_buffer_free(&text);
		return UNLIMITED_BYTES;
	}

	const uint64_t for_each_cpu = strtoull(xp_buffer_text(&text), NULL, 10) << 10;

	xp_buffer_free(&text);
	getrlimit(RLIMIT_MEMLOCK, &limit);
	return MAX(for_each_cpu * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN), limit.rlim_cur);
}

static struct xp_ring_budget share(uint64_t bytes, size_t nr_cpus)
{
	const size_t total = bytes / XP_PAGE_SIZE;
	const uint32_t task_pages = xp_fit_rings(total / TASKS_PART, nr_cpus, LEAST_TASK_PAGES, MOST_TASK_PAGES);

	return (struct xp_ring_budget){
		.task_pages = task_pages,
		.for_samples = total - MIN(total, xp_rings_cost(nr_cpus, task_pages)),
	};
}

struct xp_ring_budget xp_share_ring_budget(const struct xp_capture_config *config, uint64_t memory, size_t nr_cpus)
{
	return share(total_bytes(config, memory), nr_cpus);
}

struct xp_ring_budget xp_ring_budget(const struct xp_capture_config *config)
{
	const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();

	return share(MIN(total_bytes(config, memory), lockable_bytes()), xp_nr_cpus());
}
