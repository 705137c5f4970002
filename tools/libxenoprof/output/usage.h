/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings as sentences, and they and the scheduler's settings as JSON. */
#ifndef XP_OUTPUT_USAGE_H
#define XP_OUTPUT_USAGE_H

#include "analysis/usage/findings.h"
#include "output/json.h"

/* A line for each, and then an empty one; nothing if there are none. is_exact says whether a trace gave them. */
void xp_put_findings(struct xp_buffer *out, const struct xp_findings *findings, const struct xp_usage *usage,
		     bool is_exact);
/* The array "findings", and the object "xen". */
void xp_json_add_usage(json_object *top, const struct xp_findings *findings, const struct xp_usage *usage,
		       bool is_exact);
/* The keys "weight", "cap", "pinning", "pool" and "scheduler", if they are known. domain may be NULL. */
void xp_json_add_settings(json_object *object, const struct xp_usage *usage, const struct xp_domain_usage *domain);

#endif
