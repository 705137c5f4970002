// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of a report to a query, and on to a profile. */
#include "api/report.h"
#include "oprofile/input.h"
#include "output/notices.h"

/* An empty text leaves the time as it is. */
static bool parse_bound(const char *text, uint64_t *ns)
{
	return !*text || xp_parse_seconds(text, ns);
}

static bool parse_time(const char *text, struct xp_query *query, struct xp_error *error)
{
	const size_t length = strcspn(text, ",");
	char from[64];

	snprintf(from, sizeof(from), "%.*s", (int)length, text);
	if (text[length] != ',' || !parse_bound(from, &query->from) || !parse_bound(text + length + 1, &query->until))
		return xp_fail_option(error, XP_OPTION_TIME,
				      "'%s' is not FROM,TO in seconds from the start; for example, %s 1.5,3", text,
				      xp_option_name(XP_OPTION_TIME));
	if (query->from >= query->until)
		return xp_fail_option(error, XP_OPTION_TIME, "the range '%s' ends before it begins", text);
	return true;
}

bool xp_query_from_options(struct xp_query *query, const struct xp_report_options *options, struct xp_error *error)
{
	*query = (struct xp_query){
		.input = options->input,
		.domains = options->domains,
		.until = XP_FOREVER,
		.images = options->images,
		.progress = options->progress,
	};
	if (!options->time)
		return true;
	return parse_time(options->time, query, error);
}

bool xp_load_for_format(const struct xp_report_options *options, struct xp_profile *profile, struct xp_key_list *keys,
			struct xp_timeline *timeline, struct xp_notices *notices, struct xp_error *error)
{
	const struct xp_report_format *format = xp_report_format(options->format);
	struct xp_query query;

	if (!format)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "this libxenoprof does not have that format");
	if (options->keys && format->has_fixed_keys)
		return xp_fail_option(error, XP_OPTION_KEYS, "that format has a shape of its own; leave %s out",
				      xp_option_name(XP_OPTION_KEYS));
	if (!xp_key_list_parse(keys, options->keys ? options->keys : format->default_keys, error))
		return false;
	if (!xp_query_from_options(&query, options, error))
		return false;

	query.keys = keys->bits;
	if (format->needs_stacks)
		query.keys |= XP_KEY_BIT(XP_KEY_STACK);
	query.unknown_by_mode = format->unknown_by_mode;
	query.wrong_build_by_address = !format->needs_stacks;
	query.notifier = xp_notices_notifier(notices);
	if (format->timeline_hooks)
		query.hooks = format->timeline_hooks(timeline);
	if (!xp_load_input(profile, &query, &(struct xp_legacy_options){0}, error))
		return false;

	/* Samples of different events are never added together. */
	if (profile->events.count > 1 && format->has_fixed_keys)
		xp_notices_add(notices, XP_NOTICE(EVENTS_OMITTED, .subject = profile->events.items[0].event.name));
	else if (profile->events.count > 1)
		xp_key_list_add(keys, XP_KEY_EVENT);
	return true;
}

void xp_tell_report_notices(const struct xp_report_options *options, const struct xp_notices *notices, bool are_shown)
{
	struct xp_listeners listeners = {.whole = options->notices};

	if (!are_shown)
		listeners.text = options->listener;
	xp_tell_notices(notices, NULL, &listeners);
}
