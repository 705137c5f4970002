// SPDX-License-Identifier: GPL-2.0-or-later
/* views FILE IMAGE: the seconds that "xenoprof top -i" takes to open a recording, and for each of its views. */
#include <err.h>

#include "base/base.h"

#define BY_FUNCTION "domain,image,symbol"

static struct xp_error error;
static uint64_t began;

static void say_time(const char *what)
{
	const uint64_t now = xp_monotonic_ns();

	printf("%f %s\n", (double)(now - began) / XP_NS_PER_SECOND, what);
	began = now;
}

/* Returns its first row. */
static const struct xp_row_info *show(struct xp_views *views, struct xp_report_options options, FILE *screen)
{
	options.max_rows = 1000;

	struct xp_report *report = xp_views_report(views, &options, &error);

	if (!report || !xp_report_write(report, screen, &error))
		errx(1, "%s", error.message);
	return xp_report_next_row(report);
}

int main(int argc, char **argv)
{
	static const char *const others[] = {"domain,process", "domain,image", "domain,vcpu"};
	FILE *screen = fopen("/dev/null", "w");
	char symbol[256];
	char domain[16];

	if (argc != 3 || !screen)
		errx(1, "usage: views FILE IMAGE");
	began = xp_monotonic_ns();

	struct xp_report_options input = {.input = argv[1], .images.kernels = (const char *const[]){argv[2], NULL}};
	struct xp_views *views = xp_views_open(&input, &error);

	if (!views)
		errx(1, "%s", error.message);
	say_time("opening");
	show(views, (struct xp_report_options){.keys = "domain"}, screen);
	show(views, (struct xp_report_options){.keys = BY_FUNCTION}, screen);
	say_time("domains");
	for (size_t i = 0; i < XP_COUNT(others); i++) {
		show(views, (struct xp_report_options){.keys = others[i]}, screen);
		say_time(others[i]);
	}

	const struct xp_row_info *hottest = show(views, (struct xp_report_options){.keys = BY_FUNCTION}, screen);

	snprintf(symbol, sizeof(symbol), "%s", hottest->symbol);
	snprintf(domain, sizeof(domain), "%u", hottest->domain);
	say_time("functions");
	show(views, (struct xp_report_options){.keys = BY_FUNCTION, .domains = domain, .callers = symbol}, screen);
	say_time("callers");

	/* A map has no code, so this fails; but only after it has read the samples. */
	input.domains = domain;
	xp_write_annotation(&input, symbol, screen, &error);
	say_time("annotation");
	xp_views_close(views);
	return 0;
}
