// SPDX-License-Identifier: GPL-2.0-or-later
/* Folded stacks, for flame-graph tools: the keys, then the frames from the outermost in, and then the samples. */
#include <inttypes.h>

#include "output/formats.h"
#include "output/labels.h"

/* A line in the making. */
struct folder {
	struct xp_buffer line, part;
};

/* Move the part to the line. */
static void end_part(struct folder *folder)
{
	if (folder->line.size)
		xp_put_text(&folder->line, ";");
	xp_put_safe(&folder->line, xp_buffer_text(&folder->part), ";");
	folder->part.size = 0;
}

static void add_key(struct folder *folder, const struct xp_profile *profile, const struct xp_row *row, enum xp_key key)
{
	/* The frames have these. */
	if (key == XP_KEY_IMAGE || key == XP_KEY_SYMBOL)
		return;
	if ((key == XP_KEY_PROCESS && !row->key.of[key]) || xp_is_unknown_id(row, key))
		return;
	if (key == XP_KEY_HYPERCALL && !*xp_row_hypercall(profile, row))
		return;
	if (key == XP_KEY_DOMAIN || key == XP_KEY_HYPERCALL || key == XP_KEY_CPU || key == XP_KEY_VCPU ||
	    xp_is_task_id(key))
		xp_put_format(&folder->part, "%s ", xp_key_names[key]);
	xp_put_key(&folder->part, profile, row, key);
	end_part(folder);
}

static void fold(struct folder *folder, const struct xp_report_view *view, const struct xp_row *row)
{
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(view->profile, row->key.of[XP_KEY_STACK], &depth);

	folder->line.size = 0;
	for (unsigned int i = 0; i < view->keys.count; i++)
		add_key(folder, view->profile, row, view->keys.items[i]);
	while (depth--) {
		xp_put_frame(&folder->part, view->profile, &frames[depth]);
		end_part(folder);
	}
}

void xp_write_folded(const struct xp_report_view *view, FILE *out)
{
	struct folder folder = {0};
	struct xp_interner lines = {0};

	/* Functions of one name in different images fold into one line. */
	xp_each (row, &view->profile->rows) {
		fold(&folder, view, row);

		const uint32_t index = xp_intern(&lines, xp_buffer_text(&folder.line), folder.line.size);

		if (index == XP_NONE)
			break;
		lines.entries.items[index].value += row->samples;
	}
	for (uint32_t i = 0; i < lines.entries.count && !xp_out_of_memory(); i++)
		fprintf(out, "%s %" PRIu64 "\n", (const char *)xp_interned_key(&lines, i),
			lines.entries.items[i].value);
	xp_interner_free(&lines);
	xp_buffer_free(&folder.line);
	xp_buffer_free(&folder.part);
}
