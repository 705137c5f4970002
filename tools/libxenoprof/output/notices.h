/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Notices as sentences. */
#ifndef XP_OUTPUT_NOTICES_H
#define XP_OUTPUT_NOTICES_H

#include "analysis/notices.h"
#include "analysis/strings.h"

/* For a front end whose advice differs. put appends a sentence and returns true, or leaves the notice to the rest. */
struct xp_wording {
	bool (*put)(const void *context, const struct xp_raw_notice *notice, struct xp_buffer *out);
	const void *context;
};

/* The number of its line, which is added unless another notice has read the same. 0 if out of memory. */
uint32_t xp_word_notice(struct xp_raw_notice notice, struct xp_strings *lines);
/* Give the user each notice whole, and each distinct line as text. wording may be NULL. */
void xp_tell_notices(const struct xp_notices *notices, const struct xp_wording *wording,
		     const struct xp_listeners *listeners);

#endif
