// SPDX-License-Identifier: GPL-2.0-or-later
/* From the options of "xenoprof report" to a query, and on to a format. */
#include <errno.h>

#include "api/options.h"
#include "output/formats.h"

static const struct format {
	void (*write)(struct xp_report *report, FILE *out);
	const char *keys; /* by default */
	bool takes_keys, has_stacks, shows_notices;
} formats[] = {
	[XP_FORMAT_TABLE] = {xp_write_table, "domain,image,symbol", true, false, true},
	[XP_FORMAT_JSON] = {xp_write_json, "domain,image,symbol", true, false, true},
	[XP_FORMAT_CSV] = {xp_write_csv, "domain,image,symbol", true, false, false},
	[XP_FORMAT_FOLDED] = {xp_write_folded, "domain,process", true, true, false},
	[XP_FORMAT_PPROF] = {xp_write_pprof, "domain,vcpu,mode,process", true, true, false},
	[XP_FORMAT_HTML] = {xp_write_html, "domain,process,symbol", false, true, true},
	[XP_FORMAT_TRACE] = {xp_write_trace, "domain", false, true, false},
};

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
		const size_t key = xp_find_name(xp_key_names, XP_COUNT(xp_key_names), *word);

		if (key < XP_COUNT(xp_key_names))
			add_key(report, query, (enum xp_key)key);
		else
			ok = xp_fail(error, XP_ERROR_TODO,
				     "cannot report by '%s'. The keys are domain, vcpu, cpu, mode, process, image, "
				     "symbol, line and event.",
				     *word);
	}
	xp_list_free(&list);
	return ok && (report->nr_keys ||
		      xp_fail(error, XP_ERROR_TODO, "--by needs at least one key, such as domain or symbol"));
}

static bool parse_time(const char *text, struct xp_query *query, struct xp_error *error)
{
	const char *comma = strchr(text, ',');
	char from[64];

	snprintf(from, sizeof(from), "%.*s", comma ? (int)(comma - text) : 0, text);
	if (!comma || (*from && !xp_parse_seconds(from, &query->from)) ||
	    (comma[1] && !xp_parse_seconds(comma + 1, &query->until)))
		return xp_fail(error, XP_ERROR_TODO,
			       "'%s' is not FROM,TO in seconds from the start; for example, --time 1.5,3", text);
	return query->from < query->until ||
	       xp_fail(error, XP_ERROR_TODO, "the range '%s' ends before it begins", text);
}

static bool load(struct xp_report *report, const struct xp_report_options *options, struct xp_error *error)
{
	const struct format *format = &formats[options->format];
	struct xp_query query = {
		.input = options->input,
		.domains = options->domains && strcmp(options->domains, "all") != 0 ? options->domains : NULL,
		.until = XP_FOREVER,
		.images = options->images,
		.unknown_by_mode = options->format == XP_FORMAT_TABLE,
		.raw_addresses = !format->has_stacks,
	};

	if (options->keys && !format->takes_keys)
		return xp_fail(error, XP_ERROR_TODO, "that format has a shape of its own; leave --by out");
	if (!parse_keys(report, options->keys ? options->keys : format->keys, &query, error) ||
	    (options->time && !parse_time(options->time, &query, error)))
		return false;
	query.keys |= format->has_stacks ? XP_KEY_BIT(XP_KEY_STACK) : 0;
	if (options->format == XP_FORMAT_HTML || options->format == XP_FORMAT_TRACE)
		query.hooks = (options->format == XP_FORMAT_HTML ? xp_html_hooks : xp_trace_hooks)(&report->timeline);
	query.hooks.progress = options->progress;
	if (!xp_profile_load(&report->profile, &query, error))
		return false;

	/* Samples of different events are never added together. */
	if (report->profile.events.count > 1 && format->takes_keys)
		add_key(report, &query, XP_KEY_EVENT);
	else if (report->profile.events.count > 1)
		xp_profile_notice(&report->profile, "Only the first event, %s, is shown.",
				  report->profile.events.items[0].event.name);
	if (options->format == XP_FORMAT_HTML)
		report->exits = xp_exits_as_json(options);
	return true;
}

struct xp_report *xp_report_open_sized(const struct xp_report_options *given, struct xp_error *error, size_t size)
{
	struct xp_report_options own;
	const struct xp_report_options *options = &own;

	if (!xp_take_report_options(&own, given, size, error))
		return NULL;

	struct xp_report *report = options->format < XP_COUNT(formats) ? calloc(1, sizeof(*report)) : NULL;

	if (!report) {
		xp_set_error(error, XP_ERROR_TODO,
			     options->format < XP_COUNT(formats) ? "out of memory"
								 : "this libxenoprof does not have that format");
		return NULL;
	}
	report->options = *options;
	report->options.max_rows = options->max_rows ? options->max_rows : UINT_MAX;
	if (load(report, options, error))
		return report;
	xp_report_close(report);
	return NULL;
}

bool xp_finish_output(const struct xp_profile *profile, FILE *out, struct xp_error *error)
{
	if (profile->out_of_memory)
		return xp_no_memory(error);
	return (!fflush(out) && !ferror(out)) ||
	       xp_fail(error, XP_ERROR_TODO, "cannot write the report: %s", strerror(errno));
}

bool xp_report_write(struct xp_report *report, FILE *out, struct xp_error *error)
{
	const struct format *format = &formats[report->options.format];

	format->write(report, out);
	if (!format->shows_notices)
		xp_profile_tell(&report->profile, &report->options.listener);
	return xp_finish_output(&report->profile, out, error);
}

void xp_report_close(struct xp_report *report)
{
	if (!report)
		return;
	xp_profile_free(&report->profile);
	xp_interner_free(&report->timeline.rows);
	xp_interner_free(&report->timeline.cpus);
	free(report->timeline.moments.items);
	json_object_put(report->exits);
	free(report);
}
