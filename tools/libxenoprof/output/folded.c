// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks, for flame-graph tools: the keys, then the frames from the outermost in. */
#include <inttypes.h>

#include "output/formats.h"

static void put_part(struct xp_buffer *line, const char *text)
{
	if (line->size)
		xp_put(line, ";", 1);
	xp_put_safe(line, text, ";");
}

static void fold(const struct xp_report *report, const struct xp_row *row, struct xp_buffer *line,
		 struct xp_buffer *part)
{
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(&report->profile, row->key.of[XP_KEY_STACK], &depth);

	line->size = 0;
	for (unsigned int i = 0; i < report->nr_keys; i++) {
		const enum xp_key key = report->keys[i];
		const bool numbered = key == XP_KEY_DOMAIN || key == XP_KEY_CPU || key == XP_KEY_VCPU;

		if (key == XP_KEY_IMAGE || key == XP_KEY_SYMBOL || (key == XP_KEY_PROCESS && !row->key.of[key]))
			continue;
		part->size = 0;
		if (numbered)
			xp_put_format(part, "%s ", xp_key_names[key]);
		xp_put_key(part, &report->profile, row, key);
		put_part(line, xp_buffer_text(part));
	}
	while (depth--) {
		part->size = 0;
		xp_put_frame(part, &report->profile, &frames[depth]);
		put_part(line, xp_buffer_text(part));
	}
}

void xp_write_folded(struct xp_report *report, FILE *out)
{
	struct xp_buffer line = {0}, part = {0};
	struct xp_interner lines = {0};
	bool ok = true;

	/* Functions of one name in different images fold into one line. */
	for (size_t i = 0; ok && i < report->profile.rows.count; i++) {
		const struct xp_row *row = &report->profile.rows.items[i];

		fold(report, row, &line, &part);

		const uint32_t index = xp_intern(&lines, xp_buffer_text(&line), line.size);

		ok = index != XP_NONE && !line.failed && !part.failed;
		if (ok)
			lines.entries.items[index].value += row->samples;
	}
	for (uint32_t i = 0; ok && i < lines.entries.count; i++)
		fprintf(out, "%s %" PRIu64 "\n", (const char *)xp_interned_key(&lines, i),
			lines.entries.items[i].value);
	xp_interner_free(&lines);
	xp_buffer_free(&line);
	xp_buffer_free(&part);
	report->profile.out_of_memory |= !ok;
}
