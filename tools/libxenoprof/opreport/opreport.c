// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses opreport's samples, and arranges them in columns. */
#include <errno.h>
#include <unistd.h>

#include "daemon/daemon.h"
#include "opreport/opreport.h"

static bool choose_input(const struct xp_opreport_options *options, const struct xp_specs *specs, char input[PATH_MAX],
			 struct xp_error *error)
{
	const struct xp_list *sessions = &specs->values[XP_SPEC_SESSION];
	const char *session = sessions->words.count ? sessions->words.items[0] : NULL;
	const char *directory = options->session_dir;
	char samples[PATH_MAX];

	if (!directory)
		directory = access("oprofile_data", F_OK) ? XP_DEFAULT_SESSION_DIR : "oprofile_data";
	if (session && session[0] != '.' && session[0] != '/')
		return xp_join_path(samples, directory, "samples", error) &&
		       xp_join_path(input, samples, session, error);
	snprintf(input, PATH_MAX, "%s", session ? session : directory);
	return true;
}

static bool parse_merge(const char *text, unsigned int *merged, struct xp_error *error)
{
	static const struct {
		const char *name;
		unsigned int separations;
	} choices[] = {
		{"cpu", XP_SEPARATE_CPU},
		{"lib", XP_SEPARATE_LIB | XP_SEPARATE_KERNEL},
		{"tid", XP_SEPARATE_THREAD},
		{"tgid", XP_SEPARATE_THREAD},
		{"domain", XP_SEPARATE_DOMAIN},
		{"unitmask", 0},
		{"all", ~0U},
	};
	struct xp_list list;
	bool ok = xp_list_split(&list, text) || xp_no_memory(error);

	xp_each (word, &list.words) {
		size_t i = 0;

		while (i < XP_COUNT(choices) && strcmp(*word, choices[i].name) != 0)
			i++;
		if (i < XP_COUNT(choices))
			*merged |= choices[i].separations;
		else
			ok = xp_fail(error,
				     "cannot merge '%s'; choose from cpu, lib, tid, tgid, domain, unitmask and all",
				     *word);
	}
	xp_list_free(&list);
	return ok;
}

static uint32_t app_of(const struct xp_row *row, unsigned int separate)
{
	const unsigned int needed =
		row->key.of[XP_KEY_MODE] == XENOPROF_MODE_USER ? XP_SEPARATE_LIB : XP_SEPARATE_KERNEL;

	return (separate & needed) && row->key.of[XP_KEY_PROGRAM] ? row->key.of[XP_KEY_PROGRAM]
								  : row->key.of[XP_KEY_IMAGE];
}

/* The columns can tell one thing apart: whichever separated key has several values. */
static bool choose_axis(struct xp_sheet *sheet, unsigned int separate, struct xp_error *error)
{
	static const struct {
		enum xp_key key;
		unsigned int separation;
		const char *name;
	} axes[] = {{XP_KEY_EVENT, 0, "event"},
		    {XP_KEY_DOMAIN, XP_SEPARATE_DOMAIN, "domain"},
		    {XP_KEY_CPU, XP_SEPARATE_CPU, "cpu"},
		    {XP_KEY_TID, XP_SEPARATE_THREAD, "tid"}};
	const char *chosen = NULL;

	sheet->axis = XP_KEY_EVENT;
	for (size_t i = 0; i < XP_COUNT(axes); i++) {
		bool varies = false;

		xp_each (row, &sheet->profile.rows)
			varies |= row->key.of[axes[i].key] != sheet->profile.rows.items[0].key.of[axes[i].key];
		if (axes[i].separation && (!(separate & axes[i].separation) || sheet->options->callgraph))
			continue;
		if (varies && chosen)
			return xp_fail(
				error,
				"the samples differ by both %s and %s. Choose one value with %s:, or add --merge=%s.",
				chosen, axes[i].name, chosen, axes[i].name);
		if (varies && sheet->options->callgraph)
			return xp_fail(error, "a call graph shows one event; choose it with event:NAME");
		if (varies)
			chosen = axes[i].name;
		if (varies || (!chosen && axes[i].key == XP_KEY_DOMAIN))
			sheet->axis = axes[i].key;
	}
	return true;
}

static int compare_columns(const void *a, const void *b)
{
	return XP_ORDER(((const struct xp_column *)a)->value, ((const struct xp_column *)b)->value);
}

static struct xp_column *find_column(const struct xp_sheet *sheet, uint32_t value)
{
	const struct xp_column key = {.value = value};

	return sheet->columns.count
		       ? bsearch(&key, sheet->columns.items, sheet->columns.count, sizeof(key), compare_columns)
		       : NULL;
}

static bool fill_sheet(struct xp_sheet *sheet, unsigned int separate)
{
	xp_each (row, &sheet->profile.rows) {
		if (find_column(sheet, row->key.of[sheet->axis]))
			continue;

		struct xp_column *column = xp_push(&sheet->columns);

		if (!column)
			return false;
		column->value = row->key.of[sheet->axis];
		xp_sort(&sheet->columns, compare_columns);
	}
	xp_each (row, &sheet->profile.rows) {
		struct xp_column *column = find_column(sheet, row->key.of[sheet->axis]);
		struct xp_cell *cell = xp_push(&sheet->cells);
		const uint32_t *of = row->key.of;

		if (!cell || !column)
			return false;
		*cell = (struct xp_cell){app_of(row, separate), of[XP_KEY_IMAGE],
					 of[XP_KEY_SYMBOL],	of[XP_KEY_STACK],
					 of[XP_KEY_PLACE],	(uint32_t)(column - sheet->columns.items),
					 row->samples};
		column->total += row->samples;
		sheet->several_apps |= cell->app != sheet->cells.items[0].app;
		sheet->has_dependents |= cell->app != cell->image;
	}
	return true;
}

static void keep_matching_rows(struct xp_profile *profile, const struct xp_specs *specs, unsigned int separate)
{
	size_t kept = 0;

	xp_each (row, &profile->rows)
		if (xp_specs_match(specs, profile, row, app_of(row, separate)))
			profile->rows.items[kept++] = *row;
	profile->rows.count = kept;
}

static bool write_sheet(struct xp_sheet *sheet, const struct xp_specs *specs, struct xp_error *error)
{
	const struct xp_opreport_options *options = sheet->options;
	unsigned int separate = sheet->profile.separate, merged = 0;

	if ((options->separate && !xp_parse_separation(options->separate, &separate, error)) ||
	    !parse_merge(options->merge, &merged, error))
		return false;
	separate &= ~merged;

	if (!sheet->profile.rows.count) {
		xp_profile_tell(&sheet->profile, &options->listener);
		return xp_fail(error, "there are no samples to report");
	}
	keep_matching_rows(&sheet->profile, specs, separate);
	if (!sheet->profile.rows.count)
		return xp_fail(error,
			       "no samples match the specification; run opreport without it to see what there is");
	if (!choose_axis(sheet, separate, error))
		return false;
	if (!fill_sheet(sheet, separate))
		return xp_no_memory(error);

	if (!options->no_header)
		xp_write_op_header(sheet);
	if (!(options->callgraph		     ? xp_write_op_callgraph
	      : options->symbols || options->details ? xp_write_op_symbols
						     : xp_write_op_summary)(sheet))
		return xp_no_memory(error);
	if (fflush(sheet->out) || ferror(sheet->out))
		return xp_fail(error, "cannot write the report: %s", strerror(errno));
	xp_profile_tell(&sheet->profile, &options->listener);
	return true;
}

bool xp_write_opreport(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	struct xp_sheet sheet = {.options = options, .out = out};
	struct xp_specs specs = {0};
	char input[PATH_MAX];
	struct xp_query query = {
		.input = input,
		.keys = XP_KEY_BIT(XP_KEY_DOMAIN) | XP_KEY_BIT(XP_KEY_CPU) | XP_KEY_BIT(XP_KEY_MODE) |
			XP_KEY_BIT(XP_KEY_IMAGE) | XP_KEY_BIT(XP_KEY_SYMBOL) | XP_KEY_BIT(XP_KEY_PID) |
			XP_KEY_BIT(XP_KEY_TID) | XP_KEY_BIT(XP_KEY_PROGRAM) |
			(options->callgraph ? XP_KEY_BIT(XP_KEY_STACK) : 0) |
			(options->details ? XP_KEY_BIT(XP_KEY_PLACE) : 0),
		.until = XP_FOREVER,
		.full_paths = true,
		.oprofile_names = true,
	};
	bool ok = (!options->details || !options->callgraph ||
		   xp_fail(error, "a call graph has no details; choose -c or -d")) &&
		  xp_specs_parse(&specs, options->specs, error) && choose_input(options, &specs, input, error);

	if (specs.text[XP_SPEC_DOMAIN].size)
		query.domains = xp_buffer_text(&specs.text[XP_SPEC_DOMAIN]);
	ok = ok && xp_profile_load(&sheet.profile, &query, error) && write_sheet(&sheet, &specs, error);

	xp_specs_free(&specs);
	xp_profile_free(&sheet.profile);
	free(sheet.columns.items);
	free(sheet.cells.items);
	return ok;
}
