// SPDX-License-Identifier: GPL-2.0-or-later
/* Copies options between structs of different releases. Fields are only ever added at the end. */
#include "api/options.h"

/* Padding at the end would be the caller's stack, and a later release would read it as a field. */
#define ASSERT_ENDS_WITH(type, field) \
	_Static_assert(offsetof(type, field) + sizeof(((type *)NULL)->field) == sizeof(type), "padding ends " #type)

ASSERT_ENDS_WITH(struct xp_record_options, pids);
ASSERT_ENDS_WITH(struct xp_report_options, source_dirs);
ASSERT_ENDS_WITH(struct xp_waits_options, cpu_hz);
ASSERT_ENDS_WITH(struct xp_exits_options, cpu_hz);
ASSERT_ENDS_WITH(struct xp_opreport_options, command_line);

static bool copy(void *own, size_t own_size, const void *given, size_t given_size, struct xp_error *error)
{
	const uint8_t *bytes = given;

	memset(own, 0, own_size);
	if (!given)
		return true;
	for (size_t i = own_size; i < given_size; i++)
		if (bytes[i])
			return xp_fail(error, XP_ERROR_UNSUPPORTED,
				       "an option is newer than this libxenoprof, which is " XP_VERSION "; upgrade it");
	memcpy(own, given, MIN(own_size, given_size));
	return true;
}

bool xp_take_record_options(struct xp_record_options *own, const struct xp_record_options *given, size_t size,
			    struct xp_error *error)
{
	if (!copy(own, sizeof(*own), given, size, error))
		return false;
	if (!own->output)
		own->output = XP_DEFAULT_FILE;
	return true;
}

bool xp_take_report_options(struct xp_report_options *own, const struct xp_report_options *given, size_t size,
			    struct xp_error *error)
{
	if (!copy(own, sizeof(*own), given, size, error))
		return false;
	if (!own->input)
		own->input = XP_DEFAULT_FILE;
	return true;
}

/* The report's options come first, so the fields behind them move whenever those grow. */
static bool take_with_report(struct xp_report_options *own, size_t own_size, const void *given, size_t size,
			     size_t report_size, struct xp_error *error)
{
	const uint8_t *given_rest = given ? (const uint8_t *)given + report_size : NULL;

	if (!xp_take_report_options(own, given, report_size, error))
		return false;
	return copy(own + 1, own_size - sizeof(*own), given_rest, size - report_size, error);
}

bool xp_take_exits_options(struct xp_exits_options *own, const struct xp_exits_options *given, size_t size,
			   size_t report_size, struct xp_error *error)
{
	return take_with_report((void *)own, sizeof(*own), given, size, report_size, error);
}

bool xp_take_waits_options(struct xp_waits_options *own, const struct xp_waits_options *given, size_t size,
			   size_t report_size, struct xp_error *error)
{
	return take_with_report((void *)own, sizeof(*own), given, size, report_size, error);
}

bool xp_take_opreport_options(struct xp_opreport_options *own, const struct xp_opreport_options *given, size_t size,
			      struct xp_error *error)
{
	return copy(own, sizeof(*own), given, size, error);
}
