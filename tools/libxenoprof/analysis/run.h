/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a query's hooks when the run was, and what its vCPUs were doing. */
#ifndef XP_ANALYSIS_RUN_H
#define XP_ANALYSIS_RUN_H

#include "analysis/input.h"

/* With the first recording open. */
void xp_tell_run(const struct xp_query_hooks *hooks, const struct xp_input *input);
/* Of the open recording's accounts. */
void xp_tell_accounts(const struct xp_query_hooks *hooks, const struct xp_input *input);
/* Its times are by the clock of the input's open part. What the query leaves out of it is not told. */
void xp_tell_state(const struct xp_query_hooks *hooks, const struct xp_input *input, struct xp_state_time time);

#endif
