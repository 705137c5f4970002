// SPDX-License-Identifier: GPL-2.0-or-later
/* Words where and when a report's samples were taken. */
#include <time.h>

#include "output/provenance.h"

enum { MAX_NAMED_HOSTS = 3 };

void xp_put_provenance(struct xp_buffer *out, const struct xp_provenance *provenance)
{
	const uint32_t nr_hosts = xp_strings_count(&provenance->hosts) - 1;
	char span[XP_SPAN_SIZE];

	for (uint32_t i = 1; i <= MIN(nr_hosts, MAX_NAMED_HOSTS); i++)
		xp_put_format(out, "%s%s", i > 1 ? " + " : "", xp_string(&provenance->hosts, i));
	if (nr_hosts > MAX_NAMED_HOSTS)
		xp_put_format(out, " + %u more", nr_hosts - MAX_NAMED_HOSTS);
	if (!provenance->until)
		return;
	xp_format_span(span, provenance->from, provenance->until);
	xp_put_format(out, "%s, %s", nr_hosts ? "" : "unknown", span);
}

void xp_write_provenance(const char *before, const struct xp_provenance *provenance, const char *after, FILE *out)
{
	struct xp_buffer text = {0};

	xp_put_provenance(&text, provenance);
	if (text.size)
		fprintf(out, "%s%s%s", before, xp_buffer_text(&text), after);
	xp_buffer_free(&text);
}

/* In ISO 8601, in UTC and to the millisecond; or null. */
static void add_time(json_object *parent, const char *key, uint64_t unix_ns)
{
	const time_t seconds = (time_t)(unix_ns / XP_NS_PER_SECOND);
	char text[XP_SPAN_SIZE] = "";
	struct tm fields;

	if (unix_ns && gmtime_r(&seconds, &fields)) {
		const size_t length = strftime(text, sizeof(text), "%FT%T", &fields);

		snprintf(text + length, sizeof(text) - length, ".%03uZ",
			 (unsigned int)(unix_ns % XP_NS_PER_SECOND / XP_NS_PER_MS));
	}
	xp_json_add_text(parent, key, text);
}

void xp_json_add_provenance(json_object *parent, const struct xp_provenance *provenance)
{
	const uint32_t nr_hosts = xp_strings_count(&provenance->hosts) - 1;

	xp_json_add_text(parent, "host", nr_hosts == 1 ? xp_string(&provenance->hosts, 1) : "");

	json_object *hosts = xp_json_add_array(parent, "hosts");

	for (uint32_t i = 1; i <= nr_hosts; i++)
		xp_json_add_text(hosts, NULL, xp_string(&provenance->hosts, i));
	add_time(parent, "start", provenance->from);
	add_time(parent, "end", provenance->until);
}
