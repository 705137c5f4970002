// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recording/xentrace.h"
#include "source/xentrace/tracer.h"
#include "capture/xenctrl.h"

#include <xen/trace.h>

#define LOCK_FILE "/run/xenoprof-exits.lock"
#define EVENT_MASK (TRC_SCHED_MIN | TRC_HVM_ENTRYEXIT | TRC_HVM_HANDLER | TRC_PV_ENTRY | TRC_PV_SUBCALL)

/* Pages for each CPU, and for all together. */
enum { MOST_PAGES = 512, LEAST_PAGES = 64, PAGE_ALLOWANCE = 16384, LISTEN_US = 150000, CHUNK_SIZE = 4 << 20 };

struct buffer {
	struct t_buf *shared; /* NULL if that CPU has none */
	uint32_t consumed;
};

struct xp_source {
	struct xp_sink *output;
	struct xp_xenctrl xc;
	int lock, lifeline;
	pid_t guard;
	size_t mapped_size;
	XP_VECTOR(struct buffer) buffers;
	struct xp_buffer records;
	uint64_t written_at;
};

static bool command(const struct xp_xenctrl *xc, struct xen_sysctl_tbuf_op *op)
{
	struct xen_sysctl call = {
		.cmd = XEN_SYSCTL_tbuf_op, .interface_version = XEN_SYSCTL_INTERFACE_VERSION, .u.tbuf_op = *op};
	const bool ok = !xc->sysctl(xc->handle, &call);

	*op = call.u.tbuf_op;
	return ok;
}

#define COMMAND(xc, name, ...) command(xc, &(struct xen_sysctl_tbuf_op){.cmd = XEN_SYSCTL_TBUFOP_##name, __VA_ARGS__})

/* A child that waits for its parent to close a pipe or die, and then cleans up. */
static bool post_guard(struct xp_source *tracer, uint32_t mask)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return false;
	tracer->guard = xp_fork_helper(ends[0]);
	if (!tracer->guard) {
		struct xp_xenctrl xc;
		struct xp_error unused;

		while (read(0, &(char){0}, 1) > 0)
			continue;
		_exit(!xp_xenctrl_open(&xc, &unused) || !COMMAND(&xc, disable) ||
		      !COMMAND(&xc, set_evt_mask, .evt_mask = mask));
	}
	close(ends[0]);
	tracer->lifeline = ends[1];
	return tracer->guard > 0;
}

static bool map_buffers(struct xp_source *tracer, const struct xen_sysctl_tbuf_op *found)
{
	const struct xp_xenctrl *xc = &tracer->xc;
	const struct t_info *info =
		xc->map_foreign_range(xc->handle, DOMID_XEN, (int)found->size, PROT_READ, found->buffer_mfn);
	xen_pfn_t *frames = info ? calloc(info->tbuf_size, sizeof(*frames)) : NULL;
	bool ok = frames && xp_resize(&tracer->buffers, xc->host.max_cpu_id + 1);

	for (size_t cpu = 0; ok && cpu < tracer->buffers.count; cpu++) {
		const uint32_t *list = (const uint32_t *)(const void *)info + info->mfn_offset[cpu];

		if (!info->mfn_offset[cpu])
			continue;
		for (size_t i = 0; i < info->tbuf_size; i++)
			frames[i] = list[i];
		tracer->mapped_size = info->tbuf_size * XP_PAGE_SIZE;
		tracer->buffers.items[cpu].shared =
			xc->map_foreign_pages(xc->handle, DOMID_XEN, PROT_READ | PROT_WRITE, frames, info->tbuf_size);
		ok = tracer->buffers.items[cpu].shared;
	}
	free(frames);
	if (info)
		munmap((void *)info, found->size);
	return ok;
}

static uint64_t sum_of_consumed(const struct xp_source *tracer)
{
	uint64_t sum = 0;

	xp_each (buffer, &tracer->buffers)
		sum += buffer->shared ? __atomic_load_n(&buffer->shared->cons, __ATOMIC_RELAXED) : 0;
	return sum;
}

/* Xen keeps no owner of its buffers, so a rival shows only by its name or by its reading. */
static bool has_no_rival(const struct xp_source *tracer, struct xp_error *error)
{
	const uint64_t consumed = sum_of_consumed(tracer);
	DIR *proc = opendir("/proc");
	bool alone = true;

	for (const struct dirent *entry; alone && proc && (entry = readdir(proc));) {
		struct xp_buffer name = {0};
		char path[sizeof(entry->d_name) + 16];

		snprintf(path, sizeof(path), "/proc/%s/comm", entry->d_name);
		if (xp_put_path(&name, path, 64) &&
		    (!strcmp(xp_buffer_text(&name), "xentrace\n") || !strcmp(xp_buffer_text(&name), "xenbaked\n")))
			alone = xp_fail(error, XP_ERROR_TODO,
					"process %s (%.8s) is using Xen's trace buffers, which have room for one "
					"reader. End it first.",
					entry->d_name, xp_buffer_text(&name));
		xp_buffer_free(&name);
	}
	if (proc)
		closedir(proc);
	if (alone && tracer->buffers.count)
		usleep(LISTEN_US);
	return alone &&
	       (consumed == sum_of_consumed(tracer) || xp_fail(error, XP_ERROR_TODO,
							       "another program is reading Xen's trace buffers, "
							       "which have room for one reader. End it first."));
}

static bool claim(struct xp_source *tracer, struct xp_error *error)
{
	const struct xp_xenctrl *xc = &tracer->xc;
	struct xen_sysctl_tbuf_op found = {.cmd = XEN_SYSCTL_TBUFOP_get_info};

	tracer->lock = open(LOCK_FILE, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (tracer->lock >= 0 && flock(tracer->lock, LOCK_EX | LOCK_NB))
		return xp_fail(
			error, XP_ERROR_TODO,
			"another xenoprof is using Xen's trace buffers, which have room for one reader. End it first.");
	if (!command(xc, &found))
		return xp_fail(error, XP_ERROR_TODO,
			       "this Xen has no trace buffers (%s); build it with CONFIG_TRACEBUFFER=y",
			       strerror(errno));

	const uint32_t mask = found.evt_mask,
		       pages = MAX(MIN(PAGE_ALLOWANCE / (xc->host.max_cpu_id + 1), MOST_PAGES), LEAST_PAGES);

	if (!found.buffer_mfn) {
		if (!has_no_rival(tracer, error))
			return false;
		if (!COMMAND(xc, set_size, .size = pages) || !command(xc, &found) || !found.buffer_mfn)
			return xp_fail(error, XP_ERROR_TODO,
				       "Xen cannot allocate trace buffers: %s. Free some of its memory, for example "
				       "with xl mem-set.",
				       strerror(errno));
	}
	if (!map_buffers(tracer, &found))
		return xp_fail(error, XP_ERROR_TODO, "cannot map Xen's trace buffers: %s", strerror(errno));
	if (!has_no_rival(tracer, error))
		return false;
	xp_notifyf(&tracer->output->notifier, XP_NOTICE(OTHER),
		   "Xen keeps its trace buffers, of %zu KiB for each CPU, until it reboots.",
		   tracer->mapped_size >> 10);
	return post_guard(tracer, mask) || xp_fail(error, XP_ERROR_TODO, "cannot start a helper: %s", strerror(errno));
}

static void xp_tracer_close(struct xp_source *tracer);

static struct xp_source *xp_tracer_open(const struct xp_capture_config *config, struct xp_sink *output,
					struct xp_error *error)
{
	struct xp_source *tracer = calloc(1, sizeof(*tracer));

	(void)config;
	if (!tracer) {
		(void)xp_no_memory(error);
		return NULL;
	}
	*tracer = (struct xp_source){.output = output, .lock = -1, .lifeline = -1};
	if (xp_xenctrl_open(&tracer->xc, error) && claim(tracer, error))
		return tracer;
	xp_tracer_close(tracer);
	return NULL;
}

static bool xp_tracer_start(struct xp_source *tracer, struct xp_error *error)
{
	COMMAND(&tracer->xc, disable);
	xp_each (buffer, &tracer->buffers)
		if (buffer->shared)
			buffer->shared->cons = buffer->consumed = buffer->shared->prod;
	return (COMMAND(&tracer->xc, set_evt_mask, .evt_mask = EVENT_MASK) && COMMAND(&tracer->xc, enable)) ||
	       xp_fail(error, XP_ERROR_TODO, "Xen refuses to trace: %s", strerror(errno));
}

static void write_out(struct xp_source *tracer)
{
	xp_write_chunk(tracer->output->writer, XP_CHUNK_TRACE, &tracer->records);
	tracer->records.size = 0;
	tracer->written_at = xp_monotonic_ns();
}

/* Indexes run to twice the size, and no record wraps. Hypercalls' arguments, which are a guest's data, stay behind. */
static void drain(struct xp_source *tracer, struct buffer *buffer)
{
	const uint32_t size = (uint32_t)(tracer->mapped_size - sizeof(struct t_buf));
	const uint32_t produced = __atomic_load_n(&buffer->shared->prod, __ATOMIC_ACQUIRE);
	const uint8_t *data = (const uint8_t *)(buffer->shared + 1);
	struct xp_buffer *out = &tracer->records;
	uint32_t window[] = {XP_TRC_CPU_CHANGE | 2U << 28, (uint32_t)(buffer - tracer->buffers.items), 0};
	const size_t start = out->size;

	if (buffer->shared->cons != buffer->consumed)
		xp_emit_notice(tracer->output, XP_NOTICE(OTHER),
			       "Another program read Xen's trace buffers meanwhile, so exits may be "
			       "missing or wrongly timed.");
	xp_put(out, window, sizeof(window));
	for (uint32_t at = buffer->consumed % (2 * size), left = (produced + 2 * size - at) % (2 * size); left;) {
		uint32_t record[10], header = (uint32_t)xp_load(data + at % size, 4);
		const uint32_t length = (uint32_t)xp_trace_size(header);

		if (length > left || at % size + length > size)
			break;
		if (xp_trace_is_useful(xp_trace_kind(header))) {
			memcpy(record, data + at % size, length);
			if (xp_trace_kind(header) >= XP_TRC_MSR_READ)
				record[0] =
					(header & ~(7U << 28)) |
					MIN(xp_trace_words(header),
					    (header & XP_TRC_WIDE) && xp_trace_kind(header) < XP_TRC_PV_HYPERCALL ? 2U
														  : 1U)
						<< 28;
			xp_put(out, record, xp_trace_size(record[0]));
		}
		at = (at + length) % (2 * size);
		left -= length;
	}
	buffer->consumed = produced;
	__atomic_store_n(&buffer->shared->cons, produced, __ATOMIC_RELEASE);

	if (out->failed)
		return;
	window[2] = (uint32_t)(out->size - start - sizeof(window));
	memcpy(out->data + start, window, sizeof(window));
	out->size = window[2] ? out->size : start;
}

static void xp_tracer_collect(struct xp_source *tracer)
{
	xp_each (buffer, &tracer->buffers) {
		if (buffer->shared && buffer->shared->prod != buffer->consumed)
			drain(tracer, buffer);
		if (tracer->records.size >= CHUNK_SIZE)
			write_out(tracer);
	}
	if (tracer->records.size && xp_monotonic_ns() - tracer->written_at >= XP_NS_PER_SECOND)
		write_out(tracer);
}

/* Even an empty chunk shows that there was a trace. */
static bool xp_tracer_stop(struct xp_source *tracer, struct xp_error *error)
{
	(void)error;
	COMMAND(&tracer->xc, disable);
	xp_tracer_collect(tracer);
	write_out(tracer);
	return true;
}

static void xp_tracer_close(struct xp_source *tracer)
{
	if (!tracer)
		return;
	if (tracer->lifeline >= 0)
		close(tracer->lifeline);
	if (tracer->guard > 0)
		TEMP_FAILURE_RETRY(waitpid(tracer->guard, NULL, 0));
	if (tracer->lock >= 0)
		close(tracer->lock);
	xp_each (buffer, &tracer->buffers)
		if (buffer->shared)
			munmap(buffer->shared, tracer->mapped_size);
	free(tracer->buffers.items);
	xp_buffer_free(&tracer->records);
	xp_xenctrl_close(&tracer->xc);
	free(tracer);
}

const struct xp_source_ops xp_xentrace_source = {
	.name = "xentrace",
	.collect_interval_ms = 20,
	.open = xp_tracer_open,
	.start = xp_tracer_start,
	.collect = xp_tracer_collect,
	.stop = xp_tracer_stop,
	.close = xp_tracer_close,
};
