// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the samples of recordings as text. */
#include <inttypes.h>

#include "analysis/input.h"
#include "output/script.h"

static void print_batch(const struct xp_input *input, const struct xp_batch *batch, FILE *out)
{
	xp_each (sample, &batch->samples) {
		if (!xp_is_in_time(input->placing.filter, sample->time))
			continue;

		const struct xp_site *site = xp_batch_site(batch, sample->site);

		fprintf(out, "%" PRIu64 " %u %u %u %s", sample->time, sample->cpu, site->domain, sample->vcpu,
			xp_mode_names[site->mode]);
		for (unsigned int i = 0; i < site->nr_frames; i++)
			fprintf(out, " %" PRIx64, site->frames[i]);
		if (input->host.nr_events > 1)
			fprintf(out, " # event %u", site->event);
		fputc('\n', out);
	}
}

static bool print_recording(const struct xp_input *input, FILE *out, struct xp_error *error)
{
	while (!ferror(out)) {
		const struct xp_batch *batch;

		if (!xp_reader_next(input->reader, input->placing.filter, &batch, error))
			return false;
		if (!batch)
			break;
		print_batch(input, batch, out);
	}
	return true;
}

static bool print_input(struct xp_input *input, const struct xp_query *query, FILE *out, struct xp_error *error)
{
	if (!xp_input_open(input, query, error))
		return false;
	if (!xp_input_next(input, query, error))
		return false;
	fputs("# time_ns cpu domain vcpu mode addresses (hex)\n", out);
	while (input->reader && !ferror(out)) {
		if (!print_recording(input, out, error))
			return false;
		if (!xp_input_next(input, query, error))
			return false;
	}
	return true;
}

bool xp_script_print(const struct xp_query *query, FILE *out, struct xp_error *error)
{
	struct xp_input input = {0};
	const bool ok = print_input(&input, query, out, error);

	xp_input_close(&input);
	return ok;
}
