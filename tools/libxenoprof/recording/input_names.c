// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds what the name of an input stands for: standard input, a path, or the files of a series. */
#include <errno.h>
#include <unistd.h>

#include "recording/input_item.h"

/* Names with consecutive numbers stand or fall together, so that a long series takes one look, or none. */
static bool belongs_to_series(const char *base, const struct xp_series_name *names, size_t count)
{
	const struct xp_series_name *last = &names[count - 1];

	if (xp_is_padded_number(names->number) && (count > 1 || *last->suffix))
		return true;
	return xp_series_kinship(base, last->number) != XP_FOREIGN_FILE;
}

static bool add_series_files(struct xp_inputs *inputs, struct xp_input_item series, const struct xp_series_name *names,
			     size_t count, struct xp_error *error)
{
	const bool belongs = belongs_to_series(series.path, names, count);

	for (size_t i = 0; i < count; i++) {
		char path[PATH_MAX];
		const struct xp_input_item file = {.path = path, .name = path, .run = series.run};

		/* A compressor that is at work leaves both for a while. */
		if (i && names[i].number == names[i - 1].number)
			continue;
		if (!xp_series_path(series.path, names[i], path, error))
			return false;
		if (!belongs)
			xp_notifyf(&inputs->notifier, XP_NOTICE(INPUT_UNUSED, .subject = path),
				   "%s is no part of the series %s, and is left out.", path, series.name);
		else if (!(*names[i].suffix ? xp_inputs_add_item : xp_inputs_add_unopened)(inputs, file, error))
			return false;
	}
	return true;
}

static bool add_series(struct xp_inputs *inputs, struct xp_input_item series, const struct xp_series_names *names,
		       struct xp_error *error)
{
	const size_t nr_before = inputs->parts.count;

	for (size_t first = 0; first < names->all.count;) {
		const size_t count = xp_series_run_length(names, first);

		if (!add_series_files(inputs, series, &names->all.items[first], count, error))
			return false;
		first += count;
	}
	/* Its files may all be there already, from an earlier input. */
	if (names->all.count && nr_before)
		return true;
	if (inputs->parts.count == nr_before)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "there is no recording at %s. Make one with 'xenoprof record' or 'opcontrol --start', "
			       "or name another.",
			       series.name);
	return true;
}

static void notify_of_hidden_series(const struct xp_inputs *inputs, const char *input,
				    const struct xp_series_names *names)
{
	if (names->all.count && xp_series_kinship(input, names->all.items[0].number) == XP_OWN_FILE)
		xp_notifyf(&inputs->notifier, XP_NOTICE(INPUT_UNUSED, .subject = input),
			   "%s was read, and not the series of that name. For the series, move it away.", input);
}

bool xp_inputs_add(struct xp_inputs *inputs, const char *input, struct xp_error *error)
{
	struct xp_input_item item = {.path = input, .name = input, .run = inputs->nr_runs++};

	if (!strcmp(input, XP_STANDARD_STREAM)) {
		item.path = XP_DESCRIPTOR_PATH "0";
		item.name = "standard input";
		return xp_inputs_add_item(inputs, item, error);
	}

	const struct xp_series_names *names = xp_series_find(&inputs->series, input);

	if (access(input, F_OK) && errno == ENOENT)
		return add_series(inputs, item, names, error);
	notify_of_hidden_series(inputs, input, names);
	return xp_inputs_add_item(inputs, item, error);
}
