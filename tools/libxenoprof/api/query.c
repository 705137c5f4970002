// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of a report to a query, and on to a profile. */
#include "api/report.h"
#include "oprofile/input.h"
#include "output/notices.h"

bool xp_reading_open(struct xp_reading *reading, const struct xp_report_options *options, struct xp_error *error)
{
	reading->query = (struct xp_query){
		.inputs = &reading->inputs,
		.domains = options->domains,
		.images = options->images,
		.notifier = xp_notices_notifier(&reading->notices),
		.progress = options->progress,
	};
	reading->inputs.notifier = reading->query.notifier;
	if (options->time && !xp_time_range_parse(&reading->query.time, options->time, error))
		return false;
	if (!xp_inputs_add(&reading->inputs, options->input, error))
		return false;
	for (const char *const *input = options->more_inputs; input && *input; input++)
		if (!xp_inputs_add(&reading->inputs, *input, error))
			return false;
	return true;
}

void xp_reading_close(struct xp_reading *reading)
{
	xp_inputs_close(&reading->inputs);
	xp_notices_free(&reading->notices);
}

bool xp_load_for_format(struct xp_reading *reading, const struct xp_report_options *options, struct xp_profile *profile,
			struct xp_key_list *keys, struct xp_timeline *timeline, struct xp_error *error)
{
	const struct xp_report_format *format = xp_report_format(options->format);

	if (!format)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "this libxenoprof does not have that format");
	if (options->keys && format->has_fixed_keys)
		return xp_fail_option(error, XP_OPTION_KEYS, "that format has a shape of its own; leave %s out",
				      xp_option_name(XP_OPTION_KEYS));
	if (!xp_key_list_parse(keys, options->keys ? options->keys : format->default_keys, error))
		return false;
	if (!xp_reading_open(reading, options, error))
		return false;

	struct xp_query query = reading->query;

	query.keys = keys->bits;
	if (format->needs_stacks)
		query.keys |= XP_KEY_BIT(XP_KEY_STACK);
	query.marks_unknown_ids = true;
	query.unknown_by_mode = format->unknown_by_mode;
	query.wrong_build_by_address = !format->needs_stacks;
	if (format->timeline_hooks)
		query.hooks = format->timeline_hooks(timeline);
	if (!xp_load_input(profile, &query, &(struct xp_legacy_options){0}, error))
		return false;

	/* Samples of different events are never added together. */
	if (profile->events.count > 1 && format->has_fixed_keys)
		xp_notices_add(&reading->notices,
			       XP_NOTICE(EVENTS_OMITTED, .subject = profile->events.items[0].event.name));
	else if (profile->events.count > 1)
		xp_key_list_add(keys, XP_KEY_EVENT);
	return true;
}

void xp_tell_report_notices(const struct xp_report_options *options, const struct xp_notices *notices, bool are_shown)
{
	struct xp_note_list notes = {0};

	if (options->notices.notice)
		xp_tell_notices(notices, NULL, &(struct xp_listeners){.whole = options->notices});
	if (are_shown)
		return;
	xp_make_notes(&notes, notices, options->notes);
	xp_tell_notes(&notes, &options->listener);
	xp_notes_free(&notes);
}
