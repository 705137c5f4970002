/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of "xenoprof report". Each notes lack of memory in the profile. */
#ifndef XP_FORMATS_H
#define XP_FORMATS_H

#include "output/grid.h"

#define XP_SLICES 200

/* For the formats that show time: which row ran where and when. */
struct xp_moment {
	uint64_t time;
	uint32_t row; /* an id; XP_NONE for idle */
	uint16_t cpu, vcpu;
};

struct xp_timeline {
	uint64_t start, slice_ns;
	struct xp_interner rows, cpus; /* samples by (slice, row id) and by (slice, CPU, domain) */
	XP_VECTOR(struct xp_moment) moments;
};

struct xp_report {
	struct xp_profile profile;
	struct xp_report_options options;
	enum xp_key keys[XP_NR_KEYS];
	unsigned int nr_keys;
	struct xp_timeline timeline;
	json_object *exits; /* for HTML, if the recording has any */
};

extern const char *const xp_key_names[XP_KEY_EVENT + 1];

/* report/report.c */
bool xp_finish_output(const struct xp_profile *profile, FILE *out, struct xp_error *error);

/* rows.c */
/* Append a row's key as people read it. */
void xp_put_key(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key);
void xp_put_frame(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_frame *frame);
void xp_grid_key_column(struct xp_grid *grid, enum xp_key key);
/* The row may be of another profile than the grid's. */
void xp_grid_key(struct xp_grid *grid, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key);
/* The index of each row, by its id; NULL if out of memory. */
uint32_t *xp_rows_by_id(struct xp_profile *profile);
void xp_write_json(struct xp_report *report, FILE *out);
void xp_write_csv(struct xp_report *report, FILE *out);

void xp_write_table(struct xp_report *report, FILE *out);
void xp_write_folded(struct xp_report *report, FILE *out);
void xp_write_pprof(struct xp_report *report, FILE *out);
void xp_write_html(struct xp_report *report, FILE *out);
void xp_write_trace(struct xp_report *report, FILE *out);
/* Their context is a timeline. */
struct xp_query_hooks xp_html_hooks(struct xp_timeline *timeline);
struct xp_query_hooks xp_trace_hooks(struct xp_timeline *timeline);

/* exits/report.c: as "xenoprof exits --format json" would have it; NULL if the input has no trace. */
json_object *xp_exits_as_json(const struct xp_report_options *options);

#endif
