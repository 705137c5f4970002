// SPDX-License-Identifier: GPL-2.0-or-later
/* Reports in OProfile's layouts. */
#include "api/options.h"
#include "oprofile/opreport/run.h"

bool xp_write_opreport_sized(const struct xp_opreport_options *given, FILE *out, struct xp_error *error, size_t size)
{
	struct xp_opreport_options options;

	if (!xp_take_opreport_options(&options, given, size, error))
		return false;
	return xp_check_memory(xp_opreport_run(&options, out, error), error);
}

bool xp_write_opannotate_sized(const struct xp_opreport_options *given, FILE *out, struct xp_error *error, size_t size)
{
	struct xp_opreport_options options;

	if (!xp_take_opreport_options(&options, given, size, error))
		return false;
	return xp_check_memory(xp_opannotate_run(&options, out, error), error);
}
