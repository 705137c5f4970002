// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The functions behind xenoprof.h's macros, for programs that were compiled against release 0.1 or that call through a
 * pointer. They are given no size, so they take the options to be of that release. Parentheses keep the macros off.
 */
#include "xenoprof.h"

#define RECORD_SIZE offsetof(struct xp_record_options, notices)
#define REPORT_SIZE offsetof(struct xp_report_options, notices)
#define OPREPORT_SIZE offsetof(struct xp_opreport_options, notices)
#define FILTERED_REPORT_SIZE (offsetof(struct xp_report_options, source_dirs) + sizeof(const char *const *))
/* With vendor and cpu_hz. */
#define EXITS_SIZE (REPORT_SIZE + sizeof(const char *) + sizeof(uint64_t))

struct xp_recorder *(xp_recorder_open)(const struct xp_record_options *options, struct xp_error *error)
{
	return xp_recorder_open_sized(options, error, RECORD_SIZE);
}

bool(xp_recorder_add_domains)(struct xp_recorder *recorder, const struct xp_record_options *options,
			      struct xp_error *error)
{
	return xp_recorder_add_domains_sized(recorder, options, error, RECORD_SIZE);
}

struct xp_report *(xp_report_open)(const struct xp_report_options *options, struct xp_error *error)
{
	return xp_report_open_sized(options, error, REPORT_SIZE);
}

struct xp_samples *(xp_samples_open)(const struct xp_report_options *options, struct xp_error *error)
{
	return xp_samples_open_sized(options, error, REPORT_SIZE);
}

struct xp_views *(xp_views_open)(const struct xp_report_options *options, struct xp_error *error)
{
	return xp_views_open_sized(options, error, FILTERED_REPORT_SIZE);
}

struct xp_report *(xp_views_report)(struct xp_views *views, const struct xp_report_options *options,
				    struct xp_error *error)
{
	return xp_views_report_sized(views, options, error, FILTERED_REPORT_SIZE);
}

struct xp_live *(xp_live_open)(const struct xp_record_options *options, uint64_t window_ns, struct xp_error *error)
{
	return xp_live_open_sized(options, window_ns, error, RECORD_SIZE);
}

struct xp_report *(xp_live_report)(struct xp_live *live, const struct xp_report_options *options,
				   struct xp_error *error)
{
	return xp_live_report_sized(live, options, error, REPORT_SIZE);
}

bool(xp_write_diff)(const struct xp_report_options *options, const char *later, FILE *out, struct xp_error *error)
{
	return xp_write_diff_sized(options, later, out, error, REPORT_SIZE);
}

bool(xp_write_exits)(const struct xp_exits_options *options, FILE *out, struct xp_error *error)
{
	return xp_write_exits_sized(options, out, error, EXITS_SIZE, REPORT_SIZE);
}

/* Its options are as they were when it was added. */
bool(xp_write_waits)(const struct xp_waits_options *options, FILE *out, struct xp_error *error)
{
	const size_t report_size = offsetof(struct xp_report_options, screen_columns) + sizeof(uint16_t);

	return xp_write_waits_sized(options, out, error, report_size + sizeof(uint64_t), report_size);
}

/* These four too. */
bool(xp_write_annotation)(const struct xp_report_options *options, const char *symbol, FILE *out,
			  struct xp_error *error)
{
	return xp_write_annotation_sized(options, symbol, out, error, FILTERED_REPORT_SIZE);
}

bool(xp_live_annotate)(struct xp_live *live, const struct xp_report_options *options, const char *symbol, FILE *out,
		       struct xp_error *error)
{
	return xp_live_annotate_sized(live, options, symbol, out, error, FILTERED_REPORT_SIZE);
}

bool(xp_write_named_samples)(const struct xp_report_options *options, FILE *out, struct xp_error *error)
{
	return xp_write_named_samples_sized(options, out, error, FILTERED_REPORT_SIZE);
}

bool(xp_write_opannotate)(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	return xp_write_opannotate_sized(options, out, error,
					 offsetof(struct xp_opreport_options, command_line) + sizeof(const char *));
}

bool(xp_write_archive)(const struct xp_report_options *options, const char *output, struct xp_error *error)
{
	return xp_write_archive_sized(options, output, error, REPORT_SIZE);
}

bool(xp_write_samples)(const struct xp_report_options *options, FILE *out, struct xp_error *error)
{
	return xp_write_samples_sized(options, out, error, REPORT_SIZE);
}

bool(xp_write_opreport)(const struct xp_opreport_options *options, FILE *out, struct xp_error *error)
{
	return xp_write_opreport_sized(options, out, error, OPREPORT_SIZE);
}

bool(xp_write_oparchive)(const struct xp_opreport_options *options, const char *directory, struct xp_error *error)
{
	return xp_write_oparchive_sized(options, directory, error, OPREPORT_SIZE);
}
