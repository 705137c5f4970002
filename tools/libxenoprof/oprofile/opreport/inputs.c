// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds the profiles that opreport or oparchive is to read. */
#include <unistd.h>

#include "oprofile/control.h"
#include "oprofile/opreport/inputs.h"

/* The session directory of OProfile's operf, which its opreport prefers if it is in the working directory. */
#define LOCAL_SESSION_DIR "oprofile_data"

static const char *choose_session_dir(const struct xp_opreport_options *options, const char *archive)
{
	if (options->session_dir)
		return options->session_dir;
	if (!archive && access(LOCAL_SESSION_DIR, F_OK) == 0)
		return LOCAL_SESSION_DIR;
	return XP_DEFAULT_SESSION_DIR;
}

static bool add_input(struct xp_op_inputs *inputs, const char *path, struct xp_error *error)
{
	if (!inputs->nr_sessions++)
		snprintf(inputs->name, sizeof(inputs->name), "%s", path);
	return xp_inputs_add(&inputs->found, path, error);
}

/* session is a name, a path, or NULL for the session directory itself, which stands for its current profile. */
static bool add_session(const struct xp_opreport_options *options, const struct xp_op_specs *specs, const char *session,
			struct xp_op_inputs *inputs, struct xp_error *error)
{
	const char *archive = xp_op_specs_first(specs, XP_SPEC_ARCHIVE) ? inputs->sysroot : NULL;
	const char *session_dir = choose_session_dir(options, archive);
	const char *prefix = archive ? archive : "";
	const char *slash = archive ? "/" : "";
	char path[PATH_MAX];
	int length;

	if (xp_op_specs_name(specs, XP_SPEC_SESSION_EXCLUDE, session ? session : XP_OP_CURRENT_SESSION))
		return true;

	if (!session)
		length = snprintf(path, sizeof(path), "%s%s%s", prefix, slash, session_dir);
	else if (session[0] == '.' || session[0] == '/')
		length = snprintf(path, sizeof(path), "%s", session);
	else
		length = snprintf(path, sizeof(path), "%s%s%s/samples/%s", prefix, slash, session_dir, session);
	if (length >= PATH_MAX)
		return xp_fail(error, XP_ERROR_LIMIT, "the path %.200s... is too long", path);
	return add_input(inputs, path, error);
}

bool xp_op_find_inputs(const struct xp_opreport_options *options, const struct xp_op_specs *specs,
		       struct xp_op_inputs *inputs, struct xp_error *error)
{
	const char *archive = xp_op_specs_first(specs, XP_SPEC_ARCHIVE);
	const struct xp_list *sessions = &specs->values[XP_SPEC_SESSION];

	inputs->sysroot = archive ? xp_inputs_open_archive(&inputs->found, archive, error) : options->root;
	if (archive && !inputs->sysroot)
		return false;

	if (!sessions->words.count) {
		if (archive && !options->session_dir && xp_is_archive(inputs->sysroot))
			return add_input(inputs, inputs->sysroot, error);
		if (!add_session(options, specs, NULL, inputs, error))
			return false;
	}
	xp_each (session, &sessions->words)
		if (!add_session(options, specs, *session, inputs, error))
			return false;
	if (!inputs->nr_sessions)
		return xp_fail(error, XP_ERROR_INVALID, "session-exclude: leaves no session");
	return true;
}
