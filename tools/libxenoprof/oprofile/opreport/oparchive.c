// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the profile that oparchive is to pack. */
#include "oprofile/opreport/inputs.h"
#include "oprofile/opreport/run.h"

/* An archive has every sample, so the specifications that choose among samples do nothing. */
static void report_unused_specs(const struct xp_opreport_options *options, const struct xp_op_specs *specs)
{
	const struct xp_listeners listeners = {.text = options->listener, .whole = options->notices};
	const struct xp_notifier user = xp_user_notifier(&listeners);

	for (enum xp_op_tag tag = XP_SPEC_DOMAIN; tag < XP_NR_SPECS; tag++) {
		const char *value = xp_op_specs_first(specs, tag);

		if (value)
			xp_notifyf(&user, XP_NOTICE(OPTION_UNUSED, .subject = value),
				   "The whole profile is archived; give '%s' to opreport instead.", value);
	}
}

/* A session keeps its name in the archive, unless it was given by a path. */
static const char *name_in_archive(const struct xp_op_specs *specs)
{
	const char *session = xp_op_specs_first(specs, XP_SPEC_SESSION);

	return session && !strchr(session, '/') ? session : XP_OP_CURRENT_SESSION;
}

bool xp_oparchive_choose(const struct xp_opreport_options *options, struct xp_oparchive_choice *choice,
			 struct xp_error *error)
{
	struct xp_op_specs specs = {0};
	bool ok = false;

	if (!xp_op_specs_parse(&specs, options->specs, error))
		goto out;
	if (!xp_op_find_inputs(options, &specs, &choice->inputs, error))
		goto out;
	if (choice->inputs.nr_sessions != 1) {
		xp_set_error(error, XP_ERROR_INVALID, "an archive is made of one session; name only one");
		goto out;
	}
	report_unused_specs(options, &specs);

	snprintf(choice->session, sizeof(choice->session), "%s", name_in_archive(&specs));
	ok = true;
out:
	xp_op_specs_free(&specs);
	return ok;
}
