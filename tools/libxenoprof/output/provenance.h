/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The host and the span of a report, for people and in JSON. */
#ifndef XP_OUTPUT_PROVENANCE_H
#define XP_OUTPUT_PROVENANCE_H

#include "analysis/provenance.h"
#include "output/json.h"

/* Append "HOST, SPAN", or as much of it as is known. */
void xp_put_provenance(struct xp_buffer *out, const struct xp_provenance *provenance);
/* The same between two texts, which are left out too if nothing is known. */
void xp_write_provenance(const char *before, const struct xp_provenance *provenance, const char *after, FILE *out);
/* The keys "host", "hosts", "start" and "end". */
void xp_json_add_provenance(json_object *parent, const struct xp_provenance *provenance);

#endif
