// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of "xenoprof report" to a query, and on to a format. */
#include <errno.h>

#include "report/profile.h"

const char *const xp_key_names[] = {"domain", "vcpu", "cpu", "mode", "process", "image", "symbol", "event"};

static void add_key(struct xp_report *report, struct xp_query *query, enum xp_key key)
{
	if (!(query->keys & XP_KEY_BIT(key)))
		report->keys[report->nr_keys++] = key;
	query->keys |= XP_KEY_BIT(key);
}

static bool parse_keys(struct xp_report *report, const char *text, struct xp_query *query, struct xp_error *error)
{
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	xp_each (word, &list.words) {
		unsigned int key = 0;

		while (key < XP_COUNT(xp_key_names) && strcmp(*word, xp_key_names[key]) != 0)
			key++;
		if (key < XP_COUNT(xp_key_names))
			add_key(report, query, key);
		else
			ok = xp_fail(error,
				     "cannot report by '%s'. The keys are domain, vcpu, cpu, mode, process, image, "
				     "symbol and event.",
				     *word);
	}
	xp_list_free(&list);
	return ok && (report->nr_keys || xp_fail(error, "--by needs at least one key, such as domain or symbol"));
}

static bool parse_time(const char *text, struct xp_query *query, struct xp_error *error)
{
	const char *comma = strchr(text, ',');
	char from[64];

	snprintf(from, sizeof(from), "%.*s", comma ? (int)(comma - text) : 0, text);
	if (!comma || (*from && !xp_parse_seconds(from, &query->from)) ||
	    (comma[1] && !xp_parse_seconds(comma + 1, &query->until)))
		return xp_fail(error, "'%s' is not FROM,TO in seconds from the start; for example, --time 1.5,3", text);
	return query->from < query->until || xp_fail(error, "the range '%s' ends before it begins", text);
}

static bool load(struct xp_report *report, const struct xp_report_options *options, struct xp_error *error)
{
	const bool folded = options->format == XP_FORMAT_FOLDED;
	struct xp_query query = {
		.input = options->input,
		.domains = options->domains && strcmp(options->domains, "all") != 0 ? options->domains : NULL,
		.until = XP_FOREVER,
		.images = options->images,
		.unknown_by_mode = options->format == XP_FORMAT_TABLE,
	};

	if (!parse_keys(report,
			options->keys ? options->keys
			: folded      ? "domain,process"
				      : "domain,image,symbol",
			&query, error) ||
	    (options->time && !parse_time(options->time, &query, error)))
		return false;
	if (folded)
		query.keys |= XP_KEY_BIT(XP_KEY_STACK);
	if (!xp_profile_load(&report->profile, &query, error))
		return false;

	/* Samples of different events are never added together. */
	if (report->profile.events.count > 1)
		add_key(report, &query, XP_KEY_EVENT);
	return true;
}

struct xp_report *xp_report_open(const struct xp_report_options *options, struct xp_error *error)
{
	struct xp_report *report = calloc(1, sizeof(*report));

	if (!report) {
		(void)xp_no_memory(error);
		return NULL;
	}
	report->format = options->format;
	report->max_rows = options->max_rows ? options->max_rows : UINT_MAX;
	report->listener = options->listener;
	if (load(report, options, error))
		return report;
	xp_report_close(report);
	return NULL;
}

bool xp_report_write(const struct xp_report *report, FILE *out, struct xp_error *error)
{
	static bool (*const writers[])(const struct xp_report *, FILE *) = {
		[XP_FORMAT_TABLE] = xp_write_table,
		[XP_FORMAT_JSON] = xp_write_json,
		[XP_FORMAT_FOLDED] = xp_write_folded,
	};

	if (!writers[report->format](report, out))
		return xp_no_memory(error);
	return (!fflush(out) && !ferror(out)) || xp_fail(error, "cannot write the report: %s", strerror(errno));
}

void xp_report_close(struct xp_report *report)
{
	if (report)
		xp_profile_free(&report->profile);
	free(report);
}
