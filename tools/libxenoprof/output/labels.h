/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A profile's keys and frames as people read them, and as columns of a grid. */
#ifndef XP_OUTPUT_LABELS_H
#define XP_OUTPUT_LABELS_H

#include "analysis/keys.h"
#include "output/grid.h"

#define XP_ADDRESS_SIZE sizeof("0xffffffffffffffff")

/* "" for 0, which is one that is not known. */
const char *xp_format_address(char text[XP_ADDRESS_SIZE], uint64_t address);
void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key);
void xp_put_frame(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_frame *frame);
/* "domain ID NAME": the frame that stands above a domain's stacks. */
void xp_put_domain_frame(struct xp_buffer *out, const struct xp_profile *profile, uint32_t id);

void xp_grid_add_key_columns(struct xp_grid *grid, const struct xp_key_list *keys);
/* A cell for each key, for CSV or JSON: the plain value, or nothing if it is not known. */
void xp_grid_add_key_values(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			    const struct xp_key_list *keys);
/* The same for a table, which shows what xp_put_key() gives. */
/* above is the row that the grid has before it, or NULL. */
void xp_grid_add_key_labels(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row,
			    const struct xp_row *above, const struct xp_key_list *keys);

#endif
