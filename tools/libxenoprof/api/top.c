// SPDX-License-Identifier: GPL-2.0-or-later
/* The screens of "xenoprof top". */
#include <poll.h>

#include "api/live.h"

struct top {
	struct xp_live *live;
	struct xp_report_options options;
};

struct xp_live *xp_top_open(const struct xp_record_options *options, const char *input, uint64_t window_ns,
			    struct xp_error *error)
{
	struct top *top = xp_alloc(sizeof(*top));

	top->options = (struct xp_report_options){.input = input, .format = XP_FORMAT_BRIEF, .max_rows = 1000};
	if (input)
		top->options.images = options->images;
	else
		top->live = xp_live_open(options, window_ns, error);
	if (input || top->live)
		return (struct xp_live *)top;
	free(top);
	return NULL;
}

bool xp_top_wait(struct xp_live *live, int fd, uint64_t until, struct xp_error *error)
{
	const struct top *top = (struct top *)live;

	if (top->live)
		return xp_live_wait(top->live, fd, (int)((until - MIN(until, xp_monotonic_ns())) / XP_NS_PER_MS),
				    error);
	poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
	return true;
}

bool xp_live_show(struct xp_live *live, struct xp_view view, struct xp_screen *screen, struct xp_error *error)
{
	struct top *top = (struct top *)live;
	char domain[16], *text;
	size_t size;

	snprintf(domain, sizeof(domain), "%u", view.domain);
	top->options.keys = view.keys;
	top->options.domains = view.domain == XP_NONE ? NULL : domain;
	xp_screen_free(screen);

	struct xp_report *report =
		top->live ? xp_live_report(top->live, &top->options, error) : xp_report_open(&top->options, error);

	if (!report)
		return false;

	FILE *out = open_memstream(&text, &size);
	const bool ok = xp_report_write(report, out, error);

	fclose(out);
	xp_put(&screen->summary, text, strcspn(text, "\n"));
	screen->table = xp_strdup(strchr(text, '\n') + 1);
	for (const struct xp_row_info *row; (row = xp_report_next_row(report));)
		*xp_push(&screen->domains) = row->domain;
	free(text);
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
	xp_live_close(((struct top *)live)->live);
	free(live);
}
