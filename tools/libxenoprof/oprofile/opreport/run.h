/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What opreport, opannotate and oparchive do, for api/. */
#ifndef XP_OPROFILE_OPREPORT_RUN_H
#define XP_OPROFILE_OPREPORT_RUN_H

#include "oprofile/opreport/inputs.h"

/* The work of xp_write_opreport(). */
bool xp_opreport_run(const struct xp_opreport_options *options, FILE *out, struct xp_error *error);

/* The work of xp_write_opannotate(). */
bool xp_opannotate_run(const struct xp_opreport_options *options, FILE *out, struct xp_error *error);

/* The one profile that oparchive's specifications name. */
struct xp_oparchive_choice {
	struct xp_op_inputs inputs;
	char session[PATH_MAX]; /* its name in the archive */
};

/* Gives a notice for each specification that an archive has no use for. Close its inputs after a failure too. */
bool xp_oparchive_choose(const struct xp_opreport_options *options, struct xp_oparchive_choice *choice,
			 struct xp_error *error);

#endif
