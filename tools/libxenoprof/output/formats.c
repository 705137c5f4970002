// SPDX-License-Identifier: GPL-2.0-or-later
/* The table of formats. */
#include <errno.h>

#include "output/formats.h"

#define FLAT_KEYS "domain,image,symbol"

static const struct xp_report_format formats[] = {
	[XP_FORMAT_TABLE] = {.write = xp_write_table,
			     .default_keys = FLAT_KEYS,
			     .unknown_by_mode = true,
			     .shows_notes = true},
	[XP_FORMAT_BRIEF] = {.write = xp_write_brief, .default_keys = FLAT_KEYS, .unknown_by_mode = true},
	[XP_FORMAT_JSON] = {.write = xp_write_json, .default_keys = FLAT_KEYS, .shows_notes = true},
	[XP_FORMAT_CSV] = {.write = xp_write_csv, .default_keys = FLAT_KEYS},
	[XP_FORMAT_FOLDED] = {.write = xp_write_folded, .default_keys = "domain,process", .needs_stacks = true},
	[XP_FORMAT_PPROF] = {.write = xp_write_pprof,
			     .default_keys = "domain,vcpu,mode,process",
			     .needs_stacks = true,
			     .needs_files = true},
	[XP_FORMAT_HTML] = {.write = xp_write_html,
			    .default_keys = "domain,process,symbol",
			    .times = XP_BY_SLICE,
			    .has_fixed_keys = true,
			    .needs_stacks = true,
			    .shows_notes = true,
			    .shows_exits = true,
			    .shows_code = true},
	[XP_FORMAT_TRACE] = {.write = xp_write_trace,
			     .check = xp_check_trace,
			     .default_keys = "domain",
			     .times = XP_BY_SAMPLE,
			     .has_fixed_keys = true,
			     .needs_stacks = true},
	[XP_FORMAT_FIREFOX] = {.write = xp_write_firefox,
			       .default_keys = "domain,process",
			       .times = XP_BY_SAMPLE,
			       .has_fixed_keys = true,
			       .needs_stacks = true},
};

const struct xp_report_format *xp_report_format(enum xp_format format)
{
	return format < XP_COUNT(formats) ? &formats[format] : NULL;
}

bool xp_check_grid_format(enum xp_format format, struct xp_error *error)
{
	if (format != XP_FORMAT_TABLE && format != XP_FORMAT_JSON && format != XP_FORMAT_CSV)
		return xp_fail(error, XP_ERROR_INVALID, "that format is only for reports; choose table, json or csv");
	return true;
}

bool xp_finish_output(FILE *out, struct xp_error *error)
{
	if (fflush(out) || ferror(out))
		return xp_fail_errno(error, "cannot write the report: %s", strerror(errno));
	return true;
}
