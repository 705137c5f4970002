// SPDX-License-Identifier: GPL-2.0-or-later
/* It records into files that have no names, so none is left behind however it ends. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "output/formats.h"
#include "api/live.h"

enum { MAX_ROWS = 1000, WINDOWS_PER_FILE = 20 };

struct xp_live {
	struct xp_recorder *recorder;
	struct xp_images images;
	const char *input;
	int file;
	char path[32];
	uint64_t window, began;
};

static bool next_file(struct xp_live *live, struct xp_error *error)
{
	if (live->file >= 0)
		close(live->file);
	live->file = memfd_create("xenoprof", MFD_CLOEXEC);
	snprintf(live->path, sizeof(live->path), XP_DESCRIPTOR_PATH "%d", live->file);
	return live->file >= 0 || xp_fail(error, XP_ERROR_TODO, "cannot make a file in memory: %s", strerror(errno));
}

struct xp_live *xp_top_open(const struct xp_record_options *options, const char *input, uint64_t window_ns,
			    struct xp_error *error)
{
	struct xp_live *live = malloc(sizeof(*live));
	struct xp_record_options own = *options;

	if (!live) {
		(void)xp_no_memory(error);
		return NULL;
	}
	*live = (struct xp_live){.images = input ? options->images : (struct xp_images){0},
				 .input = input,
				 .file = -1,
				 .window = window_ns};
	own.output = live->path;
	if (input || (next_file(live, error) && (live->recorder = xp_recorder_open(&own, error)) &&
		      xp_recorder_start(live->recorder, error))) {
		live->began = xp_monotonic_ns();
		return live;
	}
	xp_top_close(live);
	return NULL;
}

bool xp_top_wait(struct xp_live *live, int fd, uint64_t until, struct xp_error *error)
{
	struct pollfd event = {.fd = fd, .events = POLLIN};

	if (!live->recorder) {
		poll(&event, 1, -1);
		return true;
	}
	if (xp_monotonic_ns() - live->began > WINDOWS_PER_FILE * live->window) {
		if (!next_file(live, error) || !xp_recorder_rotate(live->recorder, live->path, error))
			return false;
		live->began = xp_monotonic_ns();
	}
	for (uint64_t now; (now = xp_monotonic_ns()) < until && !poll(&event, 1, 0);)
		if (!xp_recorder_step(live->recorder, fd, (int)MIN((until - now) / XP_NS_PER_MS + 1, INT_MAX), error))
			return false;
	return true;
}

static void fill(struct xp_screen *screen, struct xp_report *report)
{
	struct xp_profile *profile = &report->profile;
	const struct xp_profile_event none = {0}, *event = profile->events.count ? profile->events.items : &none;
	const bool by_domain = report->nr_keys == 1 && report->keys[0] == XP_KEY_DOMAIN;
	struct xp_grid grid = {.profile = profile};
	struct xp_buffer text = {0};
	size_t size;

	xp_put_format(&screen->summary,
		      "Source %s, event %s: %" PRIu64 " busy samples, %" PRIu64 " idle; %" PRIu64 " lost",
		      xp_profile_string(profile, profile->source), event->event.name, event->busy, event->idle,
		      profile->total.lost);
	xp_grid_column(&grid, "", "Share", XP_PERCENT);
	xp_grid_column(&grid, "", "Samples", XP_NUMBER);
	for (unsigned int mode = 0; by_domain && mode < XENOPROF_MODE_IDLE; mode++)
		xp_grid_column(&grid, "", (const char *const[]){"User", "Kernel", "Xen"}[mode], XP_PERCENT);
	for (unsigned int i = 0; i < report->nr_keys; i++) {
		xp_grid_key_column(&grid, report->keys[i]);
		grid.columns[grid.nr_columns - 1].type = XP_TEXT;
	}
	for (size_t i = 0; i < MIN(profile->rows.count, MAX_ROWS) && !profile->rows.items[i].key.of[XP_KEY_EVENT] &&
			   xp_push(&screen->domains);
	     i++) {
		const struct xp_row *row = &profile->rows.items[i];

		screen->domains.items[i] = row->key.of[XP_KEY_DOMAIN];
		xp_grid_real(&grid, xp_percent(row->samples, event->busy));
		xp_grid_number(&grid, row->samples);
		for (unsigned int mode = 0; by_domain && mode < XENOPROF_MODE_IDLE; mode++)
			xp_grid_real(&grid,
				     xp_percent(xp_profile_domain(profile, row->key.of[XP_KEY_DOMAIN])->samples[mode],
						row->samples));
		for (unsigned int key = 0; key < report->nr_keys; key++) {
			text.size = 0;
			xp_put_key(&text, profile, row, report->keys[key]);
			xp_grid_text(&grid, xp_buffer_text(&text));
		}
	}

	FILE *out = open_memstream(&screen->table, &size);

	if (out)
		xp_grid_write_table(&grid, MAX_ROWS, out);
	profile->out_of_memory |= !out || fclose(out);
	free(grid.values.items);
	xp_buffer_free(&text);
}

bool xp_live_show(struct xp_live *live, struct xp_view view, struct xp_screen *screen, struct xp_error *error)
{
	char domain[16], time[48];
	const uint64_t age = xp_monotonic_ns() - live->began;
	const struct xp_report_options options = {
		.input = live->input ? live->input : live->path,
		.keys = view.keys,
		.domains = view.domain == XP_NONE ? NULL : domain,
		.time = live->input || age <= live->window ? NULL : time,
		.images = live->images,
	};

	snprintf(domain, sizeof(domain), "%u", view.domain);
	snprintf(time, sizeof(time), "%" PRIu64 "e-3,", (age - MIN(age, live->window)) / XP_NS_PER_MS);
	xp_screen_free(screen);

	struct xp_report *report =
		!live->recorder || xp_recorder_flush(live->recorder, error) ? xp_report_open(&options, error) : NULL;

	if (report)
		fill(screen, report);

	const bool ok = report && (!report->profile.out_of_memory || xp_no_memory(error));

	xp_report_close(report);
	return ok;
}

void xp_screen_free(struct xp_screen *screen)
{
	xp_buffer_free(&screen->summary);
	free(screen->table);
	free(screen->domains.items);
	*screen = (struct xp_screen){0};
}

void xp_top_close(struct xp_live *live)
{
	if (!live)
		return;
	xp_recorder_close(live->recorder);
	if (live->file >= 0)
		close(live->file);
	free(live);
}
