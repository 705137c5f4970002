// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints each sample of a recording with its call stack, and the notices that matter to the figures.
 *
 *   cc stacks.c $(pkg-config --cflags --libs xenoprof) -o stacks && ./stacks xenoprof.data [DOMAINS]
 */
#include <xenoprof.h>

static void print_notice(void *context, const struct xp_notice *notice)
{
	(void)context;
	if (notice->severity == XP_SEVERITY_FIGURES)
		fprintf(stderr, "%s: %s\n", notice->kind, notice->text);
}

static bool print_stack(struct xp_samples *samples, struct xp_error *error)
{
	const struct xp_frame_info *frame;

	while (xp_samples_next_frame(samples, &frame, error)) {
		if (!frame)
			return true;
		if (frame->is_gap)
			puts("    ...");
		else
			printf("    %s (%s)\n", frame->symbol ? frame->symbol : "?", frame->image ? frame->image : "?");
	}
	return false;
}

static bool print_samples(struct xp_samples *samples, struct xp_error *error)
{
	const struct xp_sample_info *sample;

	while (xp_samples_next(samples, &sample, error)) {
		if (!sample)
			return true;
		if (sample->mode == XP_MODE_IDLE)
			continue;
		printf("%.6f s, CPU %u, domain %u\n", (double)sample->time_ns / 1e9, sample->cpu, sample->domain);
		if (!print_stack(samples, error))
			return false;
	}
	return false;
}

int main(int argc, char **argv)
{
	const struct xp_report_options options = {
		.input = argc > 1 ? argv[1] : NULL,
		.domains = argc > 2 ? argv[2] : NULL,
		.notices.notice = print_notice,
	};
	struct xp_error error;
	struct xp_samples *samples = xp_samples_open(&options, &error);
	const bool ok = samples && print_samples(samples, &error);

	xp_samples_close(samples);
	if (!ok)
		fprintf(stderr, "%s\n", error.message);
	return ok ? 0 : 1;
}
