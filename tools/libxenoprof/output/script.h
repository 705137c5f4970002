/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Samples as text, in the form that recording/script.h reads back. */
#ifndef XP_OUTPUT_SCRIPT_H
#define XP_OUTPUT_SCRIPT_H

#include "analysis/query.h"

/* It stops early if out has an error, which is the caller's to report. */
bool xp_script_print(const struct xp_query *query, FILE *out, struct xp_error *error);

#endif
