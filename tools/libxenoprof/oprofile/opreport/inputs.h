/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the samples and the binaries of a report are, going by archive:, session:, --session-dir and --root. */
#ifndef XP_OPROFILE_OPREPORT_INPUTS_H
#define XP_OPROFILE_OPREPORT_INPUTS_H

#include "oprofile/opreport/spec.h"
#include "recording/inputs.h"

/* The name of the profile that opcontrol is adding to. */
#define XP_OP_CURRENT_SESSION "current"

/* What the options and the specifications choose. */
struct xp_op_inputs {
	struct xp_inputs found;
	const char *sysroot; /* stands for "/" in the paths of binaries; or NULL */
	char name[PATH_MAX]; /* of the first profile */
	unsigned int nr_sessions;
};

/* They must be all zero but for the notifier. On success there is a profile. Close found after a failure too. */
bool xp_op_find_inputs(const struct xp_opreport_options *options, const struct xp_op_specs *specs,
		       struct xp_op_inputs *inputs, struct xp_error *error);

#endif
