/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the samples and the binaries of a report are, going by archive:, session:, --session-dir and --root. */
#ifndef XP_OPROFILE_OPREPORT_INPUTS_H
#define XP_OPROFILE_OPREPORT_INPUTS_H

#include "oprofile/opreport/spec.h"

/* The name of the profile that opcontrol is adding to. */
#define XP_OP_CURRENT_SESSION "current"

/* Add the path of each profile to inputs. On success there is at least one. */
bool xp_op_find_inputs(const struct xp_opreport_options *options, const struct xp_op_specs *specs,
		       struct xp_paths *inputs, struct xp_error *error);
/* The directory that stands for "/" in the paths of binaries. */
const char *xp_op_sysroot(const struct xp_opreport_options *options, const struct xp_op_specs *specs);

#endif
