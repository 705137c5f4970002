/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the parts of the Firefox Profiler's format share. Its tables are objects that have an array for each column. */
#ifndef XP_OUTPUT_FIREFOX_FIREFOX_H
#define XP_OUTPUT_FIREFOX_FIREFOX_H

#include "output/formats.h"
#include "output/frame_table.h"

/* The categories are the layers of frames, less the domain's, which is a track. The first is the default. */
enum xp_category { XP_CATEGORY_OTHER, XP_CATEGORY_OF_MODE, XP_CATEGORY_PROCESS = 1 + XP_LAYER_GAP, XP_NR_CATEGORIES };

/* A vCPU's track. */
struct xp_firefox_thread {
	uint16_t domain, vcpu;
	XP_VECTOR(const struct xp_timed_sample *) samples; /* by time */
	const struct xp_state_time *stretches;
	size_t nr_stretches;
};

/* A profile that is being written. */
struct xp_firefox {
	const struct xp_report_view *view;
	struct xp_frame_table frames;
	struct xp_interner nodes;
	XP_VECTOR(uint32_t) row_nodes;		     /* by the row's id */
	uint32_t state_names[XP_NR_STATES];	     /* among the frames' strings */
	XP_VECTOR(struct xp_firefox_thread) threads; /* by domain and vCPU */
	FILE *out;
};

/* Writes the value of one row. */
typedef void xp_cell_writer(const void *context, size_t row, FILE *out);

/* columns.c. Each is followed by a comma, so that a table ends with its length. */
void xp_write_column(const char *key, size_t count, xp_cell_writer *write, const void *context, FILE *out);
void xp_write_constant_column(const char *key, size_t count, const char *value, FILE *out);
void xp_end_table(size_t count, FILE *out);
void xp_write_milliseconds(uint64_t ns, FILE *out);

/* shared.c: the keys "libs" and "shared". */
void xp_write_shared_tables(const struct xp_firefox *firefox);

/* threads.c */
void xp_find_threads(struct xp_firefox *firefox);
void xp_write_thread(const struct xp_firefox *firefox, const struct xp_firefox_thread *thread);

#endif
