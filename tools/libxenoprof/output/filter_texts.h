/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The filters of a report as the user wrote them, for an output that is read apart from its command. */
#ifndef XP_OUTPUT_FILTER_TEXTS_H
#define XP_OUTPUT_FILTER_TEXTS_H

#include "analysis/strings.h"

/* One filter. */
struct xp_filter_text {
	const char *key; /* such as "domain" */
	uint32_t value;	 /* among the strings */
};

/* One that is all zero is empty. */
struct xp_filter_texts {
	XP_VECTOR(struct xp_filter_text) items;
	struct xp_strings strings;
};

void xp_keep_filter_texts(struct xp_filter_texts *texts, const struct xp_report_options *options);
void xp_filter_texts_free(struct xp_filter_texts *texts);

#endif
