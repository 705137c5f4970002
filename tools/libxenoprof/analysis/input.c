// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the recordings of a query, and opens each with a resolver. */
#include <unistd.h>

#include "analysis/input.h"

static bool has(const char *directory, const char *name, char path[PATH_MAX])
{
	return xp_join_path(path, directory, name, NULL) && !access(path, F_OK);
}

bool xp_find_in_archive(const char *directory, char input[PATH_MAX])
{
	if (has(directory, XP_ARCHIVE_SESSION_DIR "/samples", input))
		return has(directory, XP_ARCHIVE_SESSION_DIR, input);
	return has(directory, XP_ARCHIVE_MARK, input) && has(directory, XP_ARCHIVE_RECORDING, input);
}

void xp_query_enter_archive(struct xp_query *query, char inside[PATH_MAX])
{
	if (!xp_find_in_archive(query->input, inside))
		return;
	if (!query->images.symfs)
		query->images.symfs = query->input;
	query->input = inside;
}

bool xp_input_open(struct xp_input *input, const struct xp_query *query, struct xp_error *error)
{
	input->origin = XP_FOREVER;
	if (!xp_domain_filter_parse(&input->domains, query->domains))
		return xp_no_memory(error);
	if (!xp_find_recordings(query->input, &input->paths, error))
		return false;
	if (!xp_overrides_load(&input->overrides, &query->images, error))
		return false;
	for (char *const *other = query->other_inputs; other && *other; other++)
		if (!xp_find_recordings(*other, &input->paths, error))
			return false;
	return true;
}

void xp_input_close_recording(struct xp_input *input)
{
	xp_resolver_free(input->resolver);
	xp_reader_close(input->reader);
	xp_host_free(&input->host);
	input->resolver = NULL;
	input->reader = NULL;
}

bool xp_input_open_recording(struct xp_input *input, const struct xp_query *query, size_t index, struct xp_error *error)
{
	const struct xp_reader_visitor visitor = xp_host_visitor(&input->host);

	xp_input_close_recording(input);
	input->reader = xp_reader_open(input->paths.names.items[index], &visitor, &query->notifier, error);
	if (!input->reader)
		return false;
	input->resolver = xp_resolver_new(&input->host, &input->overrides, query->notifier);
	if (!input->resolver || xp_out_of_memory())
		return xp_no_memory(error);

	if (input->origin == XP_FOREVER)
		input->origin = xp_reader_summary(input->reader)->first_time;
	input->filter = (struct xp_chunk_filter){
		.from = query->from ? xp_saturating_sum(input->origin, query->from) : 0,
		.until = xp_saturating_sum(input->origin, query->until),
		.domains = UINT64_MAX,
	};
	return true;
}

bool xp_input_skip_recording(struct xp_input *input, const struct xp_query *query, size_t index,
			     const struct xp_error *cause, struct xp_error *error)
{
	input->nr_skipped++;
	if (xp_out_of_memory() || query->hooks.recording || input->nr_skipped == input->paths.names.count) {
		if (error)
			*error = *cause;
		return false;
	}
	xp_notify(&query->notifier,
		  XP_NOTICE(INPUT_SKIPPED, .subject = input->paths.names.items[index], .found = cause->message));
	return true;
}

void xp_input_close(struct xp_input *input)
{
	xp_input_close_recording(input);
	xp_paths_free(&input->paths);
	xp_overrides_free(&input->overrides);
	xp_domain_filter_free(&input->domains);
}
