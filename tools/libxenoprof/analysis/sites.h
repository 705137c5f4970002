/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Gives a site the same number in every chunk in which it comes. */
#ifndef XP_SITES_H
#define XP_SITES_H

#include "recording/recording.h"

/* One that is all zero is empty. */
struct xp_site_numbers {
	uint32_t count;
	struct xp_interner callers;	      /* the distinct lists of return addresses */
	XP_VECTOR(struct xp_site_slot) slots; /* open-addressed */
	XP_VECTOR(struct xp_site_slot) keys;  /* of the last batch */
	XP_VECTOR(uint32_t) of_batch;	      /* by the index in the last batch */
};

/* Fill in of_batch. False if out of memory. */
bool xp_number_sites(struct xp_site_numbers *numbers, const struct xp_batch *batch);
/* The bytes that it holds. */
size_t xp_site_numbers_size(const struct xp_site_numbers *numbers);
void xp_site_numbers_clear(struct xp_site_numbers *numbers);
void xp_site_numbers_free(struct xp_site_numbers *numbers);

#endif
