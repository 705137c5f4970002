// SPDX-License-Identifier: GPL-2.0-or-later
/* The page of a diff. Both sides have one list of stacks, with domains and events matched as in any diff. */
#include "output/diff.h"
#include "output/html/page.h"
#include "output/provenance.h"

/* Added to the id of a domain that is gone, if another has that now. */
enum { FORMER_ID = 1 << 16 };

/* A page of a diff in the making. */
struct merger {
	struct xp_page page;
	const struct xp_diff *diff;
	json_object *domains, *roots;
	struct xp_interner identities; /* of domains; the values are 1 + their frames */
	struct xp_interner ids;	       /* that the page has given them */
	struct xp_strings events;
};

static uint32_t add_domain(struct merger *merger, const struct xp_profile *profile, uint32_t id)
{
	const bool is_taken = xp_intern_find(&merger->ids, &id, sizeof(id)) != XP_NONE;
	const uint32_t frame = xp_frame_table_domain(&merger->page.frames, profile, id);
	json_object *domain = xp_json_add_object(merger->domains, NULL);
	json_object *root = xp_json_add_object(merger->roots, NULL);

	xp_intern(&merger->ids, &id, sizeof(id));
	xp_json_add_number(domain, "domain", is_taken ? FORMER_ID + id : id);
	xp_json_add_text(domain, "name", xp_profile_domain_name(profile, id));
	xp_json_add_number(root, "domain", is_taken ? FORMER_ID + id : id);
	xp_json_add_number(root, "frame", frame);
	return frame;
}

/* By its name, since a reboot changes its id. */
static uint32_t frame_of_domain(struct merger *merger, const struct xp_profile *profile, uint32_t id)
{
	const char *name = xp_profile_domain_name(profile, id);
	const uint32_t nameless[] = {0, id};
	const uint32_t index = *name ? xp_intern(&merger->identities, name, strlen(name))
				     : xp_intern(&merger->identities, nameless, sizeof(nameless));

	if (index == XP_NONE)
		return 0;

	uint64_t *frame = &merger->identities.entries.items[index].value;

	if (!*frame)
		*frame = 1 + add_domain(merger, profile, id);
	return (uint32_t)*frame - 1;
}

/* Those of the side that has more. A side's only event is compared with each of them. */
static void choose_events(struct merger *merger)
{
	const struct xp_profile *before = merger->diff->profiles[XP_BEFORE];
	const struct xp_profile *after = merger->diff->profiles[XP_AFTER];

	if (after->events.count > 1 || before->events.count <= 1)
		xp_each (item, &after->events)
			xp_strings_add(&merger->events, item->event.name);
	if (before->events.count > 1 || !after->events.count)
		xp_each (item, &before->events)
			xp_strings_add(&merger->events, item->event.name);
}

static void add_rows(struct merger *merger, const struct xp_profile *profile, uint32_t event, uint32_t series)
{
	xp_each_row (row, &profile->rows) {
		if (row->key.of[XP_KEY_EVENT] != event)
			continue;

		const uint32_t domain = frame_of_domain(merger, profile, row->key.of[XP_KEY_DOMAIN]);
		const struct xp_page_count count = {
			.series = series,
			.stack = xp_page_add_stack(&merger->page, domain, profile, row),
			.samples = row->samples,
		};

		xp_page_count(&merger->page, count);
	}
}

static void add_side(struct merger *merger, enum xp_side side, json_object *object)
{
	const struct xp_profile *profile = merger->diff->profiles[side];
	json_object *sample_ns = xp_json_add_array(object, "sample_ns");
	struct xp_buffer text = {0};

	for (uint32_t i = 0; i + 1 < xp_strings_count(&merger->events); i++) {
		const uint32_t event = xp_event_to_compare(profile, xp_string(&merger->events, i + 1));

		xp_json_add_real(sample_ns, NULL, event == XP_NONE ? 0 : xp_sample_ns(profile, event));
		add_rows(merger, profile, event, 2 * i + (side == XP_BEFORE));
	}
	xp_put_safe(&text, merger->diff->names[side], "");
	xp_json_add_text(object, "name", xp_buffer_text(&text));
	text.size = 0;
	xp_put_provenance(&text, &profile->provenance);
	xp_json_add_text(object, "provenance", xp_buffer_text(&text));
	xp_json_add_number(object, "duration_ns", profile->shown_ns);
	xp_buffer_free(&text);
}

static void add_comparison(struct merger *merger)
{
	json_object *data = merger->page.data;
	json_object *comparison = xp_json_add_object(data, "diff");
	json_object *events = xp_json_add_array(data, "events");

	merger->domains = xp_json_add_array(data, "domains");
	merger->roots = xp_json_add_array(data, "roots");
	choose_events(merger);
	for (uint32_t i = 1; i < xp_strings_count(&merger->events); i++)
		xp_json_add_text(xp_json_add_object(events, NULL), "name", xp_string(&merger->events, i));

	/* The later side first, so that a domain has the id that it has now. */
	add_side(merger, XP_AFTER, xp_json_add_object(comparison, "after"));
	add_side(merger, XP_BEFORE, xp_json_add_object(comparison, "before"));
	xp_json_add_real(comparison, "noise_limit", XP_NOISE_LIMIT);
	xp_json_add_setting_changes(comparison, merger->diff);
}

void xp_diff_write_html(const struct xp_diff *diff, const struct xp_filter_texts *filters,
			const struct xp_note_list *notes, FILE *out)
{
	struct merger merger = {.page.data = json_object_new_object(), .diff = diff};

	add_comparison(&merger);
	xp_page_add_context(&merger.page, filters, notes);
	xp_page_put_stacks(&merger.page);
	xp_page_put_series(&merger.page, 2 * (size_t)MAX(xp_strings_count(&merger.events) - 1, 1), 1);
	xp_page_put_tracks(&merger.page, &(struct xp_profile){0}, &(struct xp_slices){0});
	xp_page_put_code(&merger.page, &(struct xp_hot_code){0});
	xp_page_finish(&merger.page, out);
	xp_interner_free(&merger.identities);
	xp_interner_free(&merger.ids);
	xp_strings_free(&merger.events);
}
