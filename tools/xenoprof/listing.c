// SPDX-License-Identifier: GPL-2.0-or-later
/* A report as text, for top to draw. */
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

bool listing_fill(struct listing *listing, struct xp_report *report, struct xp_error *error)
{
	if (!write_to_memory(report, &listing->summary, error)) {
		listing_clear(listing);
		return false;
	}

	char *rest = listing->summary;

	strsep(&rest, "\n");
	listing->table = rest ? rest : "";

	/* The iterator goes on past the rows that were written, to those of other events. */
	const size_t nr_lines = MIN(count_lines(listing->table), LISTING_MAX_ROWS + 1);

	for (size_t line = 1; line < nr_lines; line++) {
		const struct xp_row_info *row = xp_report_next_row(report);

		if (!row)
			break;
		listing->domains[listing->nr_rows++] = row->domain;
	}
	return true;
}

void listing_clear(struct listing *listing)
{
	free(listing->summary);
	listing->summary = NULL;
	listing->table = NULL;
	listing->nr_rows = 0;
}
