// SPDX-License-Identifier: GPL-2.0-or-later
/* A report or an annotation as text, for top to draw. */
#include "listing.h"

static bool write_to_memory(struct xp_report *report, char **text, struct xp_error *error)
{
	size_t size;
	FILE *out = open_memstream(text, &size);

	if (out) {
		const bool ok = xp_report_write(report, out, error);

		if (!fclose(out) && *text)
			return ok;
	}
	cli_set_error(error, XP_ERROR_NO_MEMORY, "out of memory");
	return false;
}

static size_t count_lines(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		if (*text == '\n')
			count++;
	return count;
}

void listing_take_text(struct listing *listing, char *text)
{
	listing->summary = strsep(&text, "\n");
	listing->table = text ? text : "";
	listing->nr_rows = count_lines(listing->table);
}

bool listing_fill(struct listing *listing, struct xp_report *report, struct xp_error *error)
{
	char *text = NULL;

	if (!write_to_memory(report, &text, error)) {
		free(text);
		return false;
	}
	listing_take_text(listing, text);

	/* The first line is the heading. */
	const size_t nr_written = MAX(listing->nr_rows, 1) - 1;

	/* The iterator goes on past the rows that were written, to those of other events. */
	while (listing->nr_keys < MIN(nr_written, LISTING_MAX_ROWS)) {
		const struct xp_row_info *row = xp_report_next_row(report);

		if (!row)
			break;
		listing->domains[listing->nr_keys] = row->domain;
		listing->symbols[listing->nr_keys++] = row->symbol ? strdup(row->symbol) : NULL;
	}
	listing->nr_rows = listing->nr_keys;
	return true;
}

void listing_clear(struct listing *listing)
{
	while (listing->nr_keys)
		free(listing->symbols[--listing->nr_keys]);
	free(listing->summary);
	listing->summary = NULL;
	listing->table = NULL;
	listing->nr_rows = 0;
}
