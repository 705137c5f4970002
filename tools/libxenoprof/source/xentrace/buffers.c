// SPDX-License-Identifier: GPL-2.0-or-later
/* Claims and maps Xen's trace buffers. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/poll_set.h"
#include "source/xentrace/buffers.h"

#define LOCK_FILE "/run/xenoprof-exits.lock"

/* Pages for each CPU, and for all together. */
enum { MIN_CPU_PAGES = 64, MAX_CPU_PAGES = 512, TOTAL_PAGES = 16384 };
/* How long to watch for another reader. */
enum { WATCH_US = 150000 };

/* Xen's answer replaces *op. */
static bool tbuf_call(const struct xp_xenctrl *xc, struct xen_sysctl_tbuf_op *op)
{
	struct xen_sysctl call = {.cmd = XEN_SYSCTL_tbuf_op, .u.tbuf_op = *op};
	const int result = xc->sysctl(xc->handle, &call);

	*op = call.u.tbuf_op;
	return result == 0;
}

static bool set_tracing(const struct xp_xenctrl *xc, bool on)
{
	return tbuf_call(
		xc, &(struct xen_sysctl_tbuf_op){.cmd = on ? XEN_SYSCTL_TBUFOP_enable : XEN_SYSCTL_TBUFOP_disable});
}

static bool set_event_mask(const struct xp_xenctrl *xc, uint32_t mask)
{
	return tbuf_call(xc, &(struct xen_sysctl_tbuf_op){.cmd = XEN_SYSCTL_TBUFOP_set_evt_mask, .evt_mask = mask});
}

/* An earlier "xentrace -c" leaves its choice of CPUs behind, and Xen gives no way to read it. */
static bool trace_every_cpu(const struct xp_xenctrl *xc)
{
	const size_t size = xc->host.max_cpu_id / CHAR_BIT + 1;
	uint8_t *cpus = xp_alloc(size);

	if (!cpus)
		return false;
	memset(cpus, UINT8_MAX, size);

	const bool ok = !xc->tbuf_set_cpu_mask(xc->handle, cpus);

	free(cpus);
	return ok;
}

/* In the child: wait for the parent to close the socket or die, and then put Xen back as it was. */
static bool run_watchdog(uint32_t event_mask)
{
	struct xp_xenctrl xc;
	char byte;

	while (read(STDIN_FILENO, &byte, sizeof(byte)) > 0)
		continue;
	if (!xp_xenctrl_open(&xc, NULL))
		return false;
	if (!set_tracing(&xc, false))
		return false;
	return set_event_mask(&xc, event_mask);
}

static bool spawn_watchdog(struct xp_trace_buffers *buffers, uint32_t event_mask)
{
	buffers->watchdog = xp_fork_helper(SOCK_STREAM, &buffers->watchdog_socket);
	if (!buffers->watchdog)
		_exit(run_watchdog(event_mask) ? EXIT_SUCCESS : EXIT_FAILURE);
	return buffers->watchdog > 0;
}

/* Xen lists each CPU's frames at an offset from its struct t_info, in words of 32 bits. */
static struct t_buf *map_cpu(const struct xp_xenctrl *xc, const struct t_info *info, size_t cpu)
{
	const void *start = info;
	const uint32_t *list = (const uint32_t *)start + info->mfn_offset[cpu];
	xen_pfn_t *frames = xp_alloc_array(info->tbuf_size, sizeof(*frames));

	if (!frames)
		return NULL;
	for (size_t i = 0; i < info->tbuf_size; i++)
		frames[i] = list[i];

	struct t_buf *shared =
		xc->map_foreign_pages(xc->handle, DOMID_XEN, PROT_READ | PROT_WRITE, frames, info->tbuf_size);

	free(frames);
	return shared;
}

static bool map_cpus(struct xp_trace_buffers *buffers, const struct t_info *info)
{
	if (!xp_resize(&buffers->cpus, buffers->xc.host.max_cpu_id + 1))
		return false;
	buffers->mapped_size = info->tbuf_size * XP_PAGE_SIZE;
	for (size_t cpu = 0; cpu < buffers->cpus.count; cpu++) {
		if (!info->mfn_offset[cpu])
			continue;
		buffers->cpus.items[cpu].shared = map_cpu(&buffers->xc, info, cpu);
		if (!buffers->cpus.items[cpu].shared)
			return false;
	}
	return true;
}

static bool map_buffers(struct xp_trace_buffers *buffers, const struct xen_sysctl_tbuf_op *state)
{
	const struct xp_xenctrl *xc = &buffers->xc;
	struct t_info *info =
		xc->map_foreign_range(xc->handle, DOMID_XEN, (int)state->size, PROT_READ, state->buffer_mfn);

	if (!info)
		return false;

	const bool ok = map_cpus(buffers, info);

	munmap(info, state->size);
	return ok;
}

static bool check_process(pid_t pid, struct xp_error *error)
{
	struct xp_buffer comm = {0};
	char path[sizeof("/proc/2147483647/comm")];

	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	xp_put_path(&comm, path, 64);

	const char *name = xp_buffer_text(&comm);
	const bool is_reader = !strcmp(name, "xentrace\n") || !strcmp(name, "xenbaked\n");

	if (is_reader)
		xp_set_error(error, XP_ERROR_BUSY,
			     "process %d (%.8s) is using Xen's trace buffers, which have room for one reader. End it "
			     "first.",
			     pid, name);
	xp_buffer_free(&comm);
	return !is_reader;
}

/* Xen keeps no owner of its buffers, so another reader shows only by its name, or by its reading. */
static bool check_process_names(struct xp_error *error)
{
	const struct xp_pids pids = xp_list_processes();
	bool ok = true;

	for (size_t i = 0; ok && i < pids.count; i++)
		ok = check_process(pids.items[i], error);
	free(pids.items);
	return ok;
}

static uint64_t sum_of_consumed(const struct xp_trace_buffers *buffers)
{
	uint64_t sum = 0;

	xp_each (buffer, &buffers->cpus)
		if (buffer->shared)
			sum += __atomic_load_n(&buffer->shared->cons, __ATOMIC_RELAXED);
	return sum;
}

static bool check_no_other_reader(const struct xp_trace_buffers *buffers, struct xp_error *error)
{
	const uint64_t consumed = sum_of_consumed(buffers);

	if (!check_process_names(error))
		return false;
	usleep(WATCH_US);
	if (consumed != sum_of_consumed(buffers))
		return xp_fail(error, XP_ERROR_BUSY,
			       "another program is reading Xen's trace buffers, which have room for one reader. End it "
			       "first.");
	return true;
}

/* Their size can be set only once in Xen's life. *state is brought up to date. */
static bool allocate_buffers(const struct xp_xenctrl *xc, struct xen_sysctl_tbuf_op *state, struct xp_error *error)
{
	const uint32_t share = TOTAL_PAGES / (xc->host.max_cpu_id + 1);
	struct xen_sysctl_tbuf_op set_size = {
		.cmd = XEN_SYSCTL_TBUFOP_set_size,
		.size = MAX(MIN(share, MAX_CPU_PAGES), MIN_CPU_PAGES),
	};

	if (!check_process_names(error))
		return false;
	if (!tbuf_call(xc, &set_size) || !tbuf_call(xc, state) || !state->buffer_mfn)
		return xp_fail(error, XP_ERROR_SYSTEM,
			       "Xen cannot allocate trace buffers: %s. Free some of its memory, for example with xl "
			       "mem-set.",
			       strerror(errno));
	return true;
}

bool xp_trace_buffers_open(struct xp_trace_buffers *buffers, struct xp_error *error)
{
	struct xen_sysctl_tbuf_op state = {.cmd = XEN_SYSCTL_TBUFOP_get_info};

	*buffers = (struct xp_trace_buffers){.lock = -1, .watchdog_socket = -1};
	if (!xp_xenctrl_open(&buffers->xc, error))
		return false;
	buffers->lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (buffers->lock >= 0 && flock(buffers->lock, LOCK_EX | LOCK_NB))
		return xp_fail(
			error, XP_ERROR_BUSY,
			"another xenoprof is using Xen's trace buffers, which have room for one reader. End it first.");
	if (!tbuf_call(&buffers->xc, &state))
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "this Xen has no trace buffers (%s); build it with CONFIG_TRACEBUFFER=y",
			       strerror(errno));

	const uint32_t original_mask = state.evt_mask;

	if (!state.buffer_mfn && !allocate_buffers(&buffers->xc, &state, error))
		return false;
	if (!map_buffers(buffers, &state))
		return xp_fail_errno(error, "cannot map Xen's trace buffers: %s", strerror(errno));
	if (!check_no_other_reader(buffers, error))
		return false;
	if (!spawn_watchdog(buffers, original_mask))
		return xp_fail_errno(error, "cannot start a helper: %s", strerror(errno));
	return true;
}

bool xp_trace_buffers_enable(struct xp_trace_buffers *buffers, uint32_t event_mask, struct xp_error *error)
{
	xp_trace_buffers_disable(buffers);
	xp_each (buffer, &buffers->cpus) {
		if (!buffer->shared)
			continue;
		*buffer = (struct xp_trace_buffer){.shared = buffer->shared, .consumed = buffer->shared->prod};
		buffer->shared->cons = buffer->consumed;
	}
	if (!trace_every_cpu(&buffers->xc) || !set_event_mask(&buffers->xc, event_mask) ||
	    !set_tracing(&buffers->xc, true))
		return xp_fail_errno(error, "Xen refuses to trace: %s", strerror(errno));
	return true;
}

void xp_trace_buffers_disable(const struct xp_trace_buffers *buffers)
{
	set_tracing(&buffers->xc, false);
}

void xp_trace_buffers_close(struct xp_trace_buffers *buffers)
{
	xp_close_fd(buffers->watchdog_socket);
	if (buffers->watchdog > 0)
		TEMP_FAILURE_RETRY(waitpid(buffers->watchdog, NULL, 0));
	xp_close_fd(buffers->lock);
	xp_each (buffer, &buffers->cpus)
		if (buffer->shared)
			munmap(buffer->shared, buffers->mapped_size);
	free(buffers->cpus.items);
	xp_xenctrl_close(&buffers->xc);
}
