/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What top shows, and the ways from one view to the next. It knows nothing of the terminal. */
#ifndef BROWSER_H
#define BROWSER_H

#include "listing.h"

#define ALL_DOMAINS UINT_MAX

/* What the screen lists. Those from CALLERS on are of one function. */
enum view { DOMAINS, FUNCTIONS, PROCESSES, IMAGES, VCPUS, CALLERS, HOT_CODE, ALL_CODE, NR_VIEWS };

/* A view, and what it is of. */
struct place {
	enum view view;
	unsigned int domain;  /* or ALL_DOMAINS */
	char *symbol;	      /* or NULL */
	size_t cursor;	      /* a row of the listing */
	struct place *before; /* where that function was chosen */
};

/* Where the samples come from, and what is shown of them. */
struct browser {
	struct xp_live *live;
	struct xp_views *recorded; /* or else this */
	struct xp_images images;
	struct place place;
	struct listing listing;	  /* of the view */
	struct listing functions; /* the lower half of the view of domains */
	bool is_stale;
	bool has_failed;	 /* a view of one function has nothing to show */
	struct xp_error failure; /* but this */
};

const char *view_title(enum view view);
bool view_shows_code(enum view view);

/* Read what -i has named, for every view but those of code. */
bool browser_open_input(struct browser *browser, struct xp_error *error);

/* What the keys do. */
void browser_move(struct browser *browser, int rows);
void browser_enter(struct browser *browser);
void browser_annotate(struct browser *browser);
void browser_go_back(struct browser *browser);
void browser_choose_view(struct browser *browser, int key);

/* Whether the view is to be updated as time passes. Code is not: it stands still, to be read. */
bool browser_is_live(const struct browser *browser);
/* Fill the listings, for a table of that size. */
bool browser_update(struct browser *browser, unsigned int lines, unsigned int columns, struct xp_error *error);
void browser_close(struct browser *browser);

#endif
