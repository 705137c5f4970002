// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens the recordings of a query in turn, each with a resolver. */
#include "analysis/input.h"

/* An archive's images are all within it, unless the user has named another place. */
static bool load_overrides(struct xp_input *input, const struct xp_query *query, const char *root,
			   struct xp_error *error)
{
	struct xp_images images = query->images;
	struct xp_error cause;

	xp_overrides_free(&input->overrides);
	input->root = root;
	if (images.symfs || !root)
		return xp_overrides_load(&input->overrides, &images, error);

	images.symfs = root;
	if (xp_overrides_load(&input->overrides, &images, &cause))
		return true;

	/* But the files that the user gives need not be. */
	xp_overrides_free(&input->overrides);
	if (!xp_overrides_load(&input->overrides, &query->images, error))
		return false;
	return xp_sysroot_open(NULL, root, &input->overrides.sysroot, error);
}

bool xp_input_enter(struct xp_input *input, const struct xp_query *query, const struct xp_part *part,
		    struct xp_error *error)
{
	const bool is_same_root =
		part->root && input->root ? !strcmp(part->root, input->root) : part->root == input->root;

	input->part = part;
	return is_same_root || load_overrides(input, query, part->root, error);
}

bool xp_input_open(struct xp_input *input, const struct xp_query *query, struct xp_error *error)
{
	xp_each (part, &query->inputs->parts)
		if (part->is_legacy)
			return xp_fail(error, XP_ERROR_UNSUPPORTED,
				       "%s has OProfile's sample files, which keep only sums; read it as a report, "
				       "and apart from recordings",
				       part->recording.name);
	if (!xp_domain_filter_parse(&input->domains, query->domains))
		return xp_no_memory(error);
	if (!xp_select_parts(&input->selection, query->inputs, &query->time, &query->notifier, error))
		return false;
	if (query->hooks.run && query->inputs->parts.count > 1 && !input->selection.has_origin)
		xp_selection_find_origin(&input->selection);
	input->origin = input->selection.has_origin ? input->selection.origin.time : XP_FOREVER;
	return load_overrides(input, query, input->selection.parts.items[0]->root, error);
}

void xp_input_close_recording(struct xp_input *input)
{
	xp_resolver_free(input->resolver);
	xp_reader_close(input->reader);
	xp_host_free(&input->host);
	input->resolver = NULL;
	input->reader = NULL;
}

static bool open_recording(struct xp_input *input, const struct xp_query *query, struct xp_error *error)
{
	struct xp_reader_visitor visitor = xp_host_visitor(&input->host);

	if (query->names_nothing)
		visitor.symbols = NULL;
	input->reader = xp_reader_open_part(&input->part->recording, &visitor, &query->notifier, error);
	if (!input->reader)
		return false;
	input->resolver = xp_resolver_new(&input->host, &input->overrides, query->notifier);
	if (!input->resolver || xp_out_of_memory())
		return xp_no_memory(error);
	return xp_selection_place(&input->selection, input->part, xp_reader_summary(input->reader), &input->placing,
				  error);
}

static bool skip_recording(struct xp_input *input, const struct xp_query *query, const struct xp_error *cause,
			   struct xp_error *error)
{
	if (!query->hooks.recording)
		return xp_selection_skip(&input->selection, input->part, cause, error);
	if (error)
		*error = *cause;
	return false;
}

bool xp_input_next(struct xp_input *input, const struct xp_query *query, struct xp_error *error)
{
	for (;;) {
		struct xp_error cause;

		xp_input_close_recording(input);

		const struct xp_part *part = xp_selection_next(&input->selection);

		if (!part)
			return true;
		if (!xp_input_enter(input, query, part, error))
			return false;
		if (!open_recording(input, query, &cause)) {
			if (!skip_recording(input, query, &cause, error))
				return false;
		} else if (xp_selection_take(&input->selection, xp_reader_summary(input->reader), &input->placing)) {
			break;
		}
	}
	if (input->origin == XP_FOREVER)
		input->origin = input->placing.start_in_run;
	/* Whoever takes whole recordings needs the names of all their samples. */
	if (query->hooks.recording)
		input->placing.filter = XP_EVERY_CHUNK;
	return true;
}

void xp_input_close(struct xp_input *input)
{
	xp_input_close_recording(input);
	xp_selection_free(&input->selection);
	xp_overrides_free(&input->overrides);
	xp_domain_filter_free(&input->domains);
}
