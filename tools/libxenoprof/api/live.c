// SPDX-License-Identifier: GPL-2.0-or-later
/* A live session. It records into files that have no names, so that none is left behind however it ends. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "api/options.h"
#include "symbols/search.h"
#include "recording/recording.h"

/* A new file bounds the memory, but starts the window afresh, so it comes seldom. */
enum { WINDOWS_PER_FILE = 20 };

#define DEFAULT_WINDOW_NS (5 * XP_NS_PER_SECOND)

/* A recorder, and the file in memory that it writes. */
struct xp_live {
	struct xp_recorder *recorder;
	uint64_t window_ns;
	int file;
	char path[sizeof(XP_DESCRIPTOR_PATH "2147483647")];
	uint64_t file_began;
};

static bool next_file(struct xp_live *live, struct xp_error *error)
{
	if (live->file >= 0)
		close(live->file);
	live->file = memfd_create("xenoprof", MFD_CLOEXEC);
	if (live->file < 0)
		return xp_fail_errno(error, "cannot make a file in memory: %s", strerror(errno));
	snprintf(live->path, sizeof(live->path), XP_DESCRIPTOR_PATH "%d", live->file);
	return true;
}

static bool start(struct xp_live *live, struct xp_record_options options, struct xp_error *error)
{
	if (!next_file(live, error))
		return false;
	options.output = live->path;
	options.rotate_ns = 0;
	options.keep = 0;
	options.keep_bytes = 0;
	options.push_url = NULL;
	options.labels = NULL;
	options.push_token_file = NULL;
	options.push_tenant = NULL;
	options.push_ca_file = NULL;
	live->recorder = xp_recorder_open(&options, error);
	if (!live->recorder)
		return false;
	if (!xp_recorder_start(live->recorder, error))
		return false;
	live->file_began = xp_monotonic_ns();
	return true;
}

struct xp_live *xp_live_open_sized(const struct xp_record_options *given, uint64_t window_ns, struct xp_error *error,
				   size_t size)
{
	struct xp_record_options options;

	if (!xp_take_record_options(&options, given, size, error))
		return NULL;

	struct xp_live *live = xp_alloc(sizeof(*live));

	if (!live) {
		xp_check_memory(false, error);
		return NULL;
	}
	live->file = -1;
	live->window_ns = window_ns ? window_ns : DEFAULT_WINDOW_NS;
	if (!xp_check_memory(start(live, options, error), error)) {
		xp_live_close(live);
		return NULL;
	}
	return live;
}

static bool rotate_if_due(struct xp_live *live, struct xp_error *error)
{
	if ((xp_monotonic_ns() - live->file_began) / WINDOWS_PER_FILE <= live->window_ns)
		return true;
	if (!next_file(live, error))
		return false;
	if (!xp_recorder_rotate(live->recorder, live->path, error))
		return false;
	live->file_began = xp_monotonic_ns();
	return true;
}

bool xp_live_wait(struct xp_live *live, int fd, int timeout_ms, struct xp_error *error)
{
	const uint64_t end = timeout_ms < 0 ? XP_FOREVER : xp_monotonic_ns() + (uint64_t)timeout_ms * XP_NS_PER_MS;
	struct pollfd event = {.fd = fd, .events = POLLIN};

	if (!xp_check_memory(rotate_if_due(live, error), error))
		return false;
	do {
		const uint64_t left_ns = end - MIN(end, xp_monotonic_ns());
		const int left_ms = left_ns ? (int)MIN(left_ns / XP_NS_PER_MS + 1, INT_MAX) : 0;

		if (!xp_recorder_step(live->recorder, fd, left_ms, error))
			return false;
	} while (xp_monotonic_ns() < end && !poll(&event, 1, 0));
	return true;
}

/* One reading of the last seconds. */
struct window {
	struct xp_report_options options;
	char time[48];
	struct xp_search search;
};

/* On success the thread is in its search, which is to be ended. */
static bool open_window(struct window *window, struct xp_live *live, const struct xp_report_options *given, size_t size,
			struct xp_error *error)
{
	const uint64_t age = xp_monotonic_ns() - live->file_began;

	if (!xp_take_report_options(&window->options, given, size, error))
		return false;
	if (!xp_recorder_flush(live->recorder, error))
		return false;

	window->options.input = live->path;
	window->options.time = NULL;
	if (age > live->window_ns) {
		/* With an exponent, since a decimal point depends on the locale. */
		snprintf(window->time, sizeof(window->time), "%" PRIu64 "e-3,", (age - live->window_ns) / XP_NS_PER_MS);
		window->options.time = window->time;
	}

	/* The rings would overflow while a server was waited for. */
	window->search = xp_search_for(&window->options.images, (struct xp_notifier){0});
	window->search.is_offline = true;
	xp_search_enter(&window->search);
	return true;
}

struct xp_report *xp_live_report_sized(struct xp_live *live, const struct xp_report_options *given,
				       struct xp_error *error, size_t size)
{
	struct window window;

	if (!open_window(&window, live, given, size, error))
		return NULL;

	struct xp_report *report = xp_report_open(&window.options, error);

	xp_search_end(&window.search);
	return report;
}

bool xp_live_annotate_sized(struct xp_live *live, const struct xp_report_options *given, const char *symbol, FILE *out,
			    struct xp_error *error, size_t size)
{
	struct window window;

	if (!open_window(&window, live, given, size, error))
		return false;

	const bool ok = xp_write_annotation(&window.options, symbol, out, error);

	xp_search_end(&window.search);
	return ok;
}

void xp_live_close(struct xp_live *live)
{
	if (!live)
		return;
	xp_recorder_close(live->recorder);
	if (live->file >= 0)
		close(live->file);
	free(live);
}
