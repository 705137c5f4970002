// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds up the hosts and the spans of recordings. */
#include <time.h>

#include "analysis/provenance.h"

void xp_provenance_add_host(struct xp_provenance *provenance, const char *name)
{
	if (*name)
		xp_strings_add(&provenance->hosts, name);
}

void xp_provenance_add_span(struct xp_provenance *provenance, uint64_t from, uint64_t until)
{
	provenance->from = provenance->until ? MIN(provenance->from, from) : from;
	provenance->until = MAX(provenance->until, until);
}

struct xp_provenance xp_provenance_move(struct xp_provenance *other)
{
	const struct xp_provenance moved = *other;

	*other = (struct xp_provenance){0};
	return moved;
}

void xp_provenance_free(struct xp_provenance *provenance)
{
	xp_strings_free(&provenance->hosts);
}

static struct tm local_time(uint64_t unix_ns)
{
	const time_t seconds = (time_t)(unix_ns / XP_NS_PER_SECOND);
	struct tm fields = {0};

	localtime_r(&seconds, &fields);
	return fields;
}

void xp_format_span(char text[XP_SPAN_SIZE], uint64_t from, uint64_t until)
{
	const struct tm first = local_time(from);
	const struct tm last = local_time(until);
	size_t length = strftime(text, XP_SPAN_SIZE, "%F %T", &first);

	if (first.tm_gmtoff != last.tm_gmtoff)
		length += strftime(text + length, XP_SPAN_SIZE - length, " %z", &first);
	if (first.tm_year == last.tm_year && first.tm_yday == last.tm_yday)
		strftime(text + length, XP_SPAN_SIZE - length, " to %T %z", &last);
	else
		strftime(text + length, XP_SPAN_SIZE - length, " to %F %T %z", &last);
}
