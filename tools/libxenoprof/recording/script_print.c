// SPDX-License-Identifier: GPL-2.0-or-later
/* Prints the samples of recordings as text. */
#include <inttypes.h>

#include "recording/reader.h"
#include "recording/script.h"
#include "recording/session_dir.h"

static bool detect_several_events(void *context, const struct xp_fact *fact)
{
	bool *has_several_events = context;

	if (fact->kind == XP_FACT_EVENT && fact->event.id > 0)
		*has_several_events = true;
	return true;
}

static void print_batch(const struct xp_batch *batch, bool with_events, FILE *out)
{
	xp_each (sample, &batch->samples) {
		const struct xp_site *site = xp_batch_site(batch, sample->site);

		fprintf(out, "%" PRIu64 " %u %u %u %s", sample->time, sample->cpu, site->domain, sample->vcpu,
			xp_mode_names[site->mode]);
		for (unsigned int i = 0; i < site->nr_frames; i++)
			fprintf(out, " %" PRIx64, site->frames[i]);
		if (with_events)
			fprintf(out, " # event %u", site->event);
		fputc('\n', out);
	}
}

static bool print_samples(struct xp_reader *reader, bool with_events, FILE *out, struct xp_error *error)
{
	while (!ferror(out)) {
		const struct xp_batch *batch;

		if (!xp_reader_next(reader, XP_EVERY_CHUNK, &batch, error))
			return false;
		if (!batch)
			break;
		print_batch(batch, with_events, out);
	}
	return true;
}

static bool print_recording(const char *path, bool with_titles, FILE *out, const struct xp_notifier *notifier,
			    struct xp_error *error)
{
	bool has_several_events = false;
	const struct xp_reader_visitor visitor = {.fact = detect_several_events, .context = &has_several_events};
	struct xp_reader *reader = xp_reader_open(path, &visitor, notifier, error);

	if (!reader)
		return false;
	if (with_titles)
		fputs("# time_ns cpu domain vcpu mode addresses (hex)\n", out);

	const bool ok = print_samples(reader, has_several_events, out, error);

	xp_reader_close(reader);
	return ok;
}

bool xp_script_print(const char *input, FILE *out, const struct xp_notifier *notifier, struct xp_error *error)
{
	struct xp_paths paths = {0};
	bool ok = false;

	if (!xp_find_recordings(input, &paths, error))
		goto out;
	for (size_t i = 0; i < paths.names.count; i++)
		if (!print_recording(paths.names.items[i], i == 0, out, notifier, error))
			goto out;
	ok = true;
out:
	xp_paths_free(&paths);
	return ok;
}
