// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One page that needs no other file. Its text data is JSON; its numbers are varints in base64:
 *
 *   frames   name, image and layer
 *   nodes    of the tree of stacks: how far back its parent is, and its frame
 *   cells    for each slice of time: a count, and that many of (node, samples)
 *   CPUs     slice, CPU, domain and samples
 */
#include "output/formats.h"

#define EMBED(name, file) \
	extern const char name[] __attribute__((visibility("hidden"))); /* NOLINT(bugprone-macro-parentheses) */ \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" XP_PAGE_DIRECTORY "/" file "\"\n.byte 0\n.popsection")

EMBED(xp_page_html, "report.html");
EMBED(xp_page_css, "report.css");
EMBED(xp_page_script, "report.js");

/* Beyond the modes. A domain's frame has its id as its image. */
enum { LAYER_GAP = XENOPROF_MODE_IDLE, LAYER_DOMAIN, LAYER_PROCESS };

struct cell_key {
	uint32_t slice, row;
};

struct cpu_key {
	uint32_t slice;
	uint16_t cpu, domain;
};

struct page {
	struct xp_profile *profile;
	struct xp_interner frames, nodes; /* a node is its parent + 1, and its frame */
	struct xp_buffer numbers, text;
};

static void take_span(void *context, uint64_t first, uint64_t last)
{
	struct xp_timeline *timeline = context;

	timeline->start = first;
	timeline->slice_ns = MAX((last - first) / XP_SLICES + 1, 4 * XP_NS_PER_MS);
}

static bool count(struct xp_interner *counts, const void *key, size_t size)
{
	const uint32_t index = xp_intern(counts, key, size);

	if (index != XP_NONE)
		counts->entries.items[index].value++;
	return index != XP_NONE;
}

static bool take_sample(void *context, const struct xp_sample *sample, uint16_t domain, uint32_t row)
{
	struct xp_timeline *timeline = context;
	const uint32_t slice =
		(uint32_t)MIN((sample->time - MIN(sample->time, timeline->start)) / timeline->slice_ns, XP_SLICES - 1);

	return count(&timeline->cpus,
		     &(struct cpu_key){slice, sample->cpu, row == XP_NONE ? XENOPROF_DOMID_IDLE : domain},
		     sizeof(struct cpu_key)) &&
	       (row == XP_NONE || count(&timeline->rows, &(struct cell_key){slice, row}, sizeof(struct cell_key)));
}

struct xp_query_hooks xp_html_hooks(struct xp_timeline *timeline)
{
	return (struct xp_query_hooks){.span = take_span, .sample = take_sample, .context = timeline};
}

/* Returns the node + 1. */
static uint32_t descend(struct page *page, uint32_t parent, struct xp_frame frame)
{
	const uint32_t key[] = {parent, xp_intern(&page->frames, &frame, sizeof(frame))};
	const uint32_t node = key[1] == XP_NONE ? XP_NONE : xp_intern(&page->nodes, key, sizeof(key));

	page->profile->out_of_memory |= node == XP_NONE;
	return node + 1;
}

static uint32_t node_of(struct page *page, const struct xp_row *row)
{
	const uint32_t *of = row->key.of;
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(page->profile, of[XP_KEY_STACK], &depth);
	uint32_t node = descend(page, 0, (struct xp_frame){.image = of[XP_KEY_DOMAIN], .layer = LAYER_DOMAIN});

	if (of[XP_KEY_PROCESS])
		node = descend(page, node, (struct xp_frame){.symbol = of[XP_KEY_PROCESS], .layer = LAYER_PROCESS});
	while (depth--)
		node = descend(page, node, frames[depth]);
	return node;
}

static void put_tree(struct page *page)
{
	xp_put_varint(&page->numbers, page->frames.entries.count);
	for (uint32_t i = 0; i < page->frames.entries.count; i++) {
		const struct xp_frame *frame = xp_interned_key(&page->frames, i);

		page->text.size = 0;
		if (frame->layer == LAYER_DOMAIN) {
			xp_put_text(&page->text, "domain ");
			xp_put_domain(&page->text, page->profile, frame->image);
		} else {
			xp_put_frame(&page->text, page->profile, frame);
		}
		xp_put_varint(&page->numbers, xp_profile_intern(page->profile, xp_buffer_text(&page->text)));
		xp_put_varint(&page->numbers, frame->image);
		xp_put_varint(&page->numbers, frame->is_gap ? LAYER_GAP : frame->layer);
	}
	xp_put_varint(&page->numbers, page->nodes.entries.count);
	for (uint32_t i = 0; i < page->nodes.entries.count; i++) {
		const uint32_t *node = xp_interned_key(&page->nodes, i);

		xp_put_varint(&page->numbers, i + 1 - node[0]);
		xp_put_varint(&page->numbers, node[1]);
	}
}

/* A profile with no times, such as OProfile's, is all in the first slice. */
static void put_cells(struct page *page, const struct xp_timeline *timeline, const uint32_t *nodes)
{
	struct xp_buffer slices[XP_SLICES] = {0};
	size_t counts[XP_SLICES] = {0};
	const size_t total = timeline->slice_ns ? timeline->rows.entries.count : page->profile->rows.count;

	for (uint32_t i = 0; i < total; i++) {
		const struct xp_row *row = timeline->slice_ns ? NULL : &page->profile->rows.items[i];
		const struct cell_key key = row ? (struct cell_key){0, row->id}
						: *(const struct cell_key *)xp_interned_key(&timeline->rows, i);

		if (!nodes[key.row])
			continue;
		xp_put_varint(&slices[key.slice], nodes[key.row]);
		xp_put_varint(&slices[key.slice], row ? row->samples : timeline->rows.entries.items[i].value);
		counts[key.slice]++;
	}
	xp_put_varint(&page->numbers, XP_SLICES);
	for (size_t slice = 0; slice < XP_SLICES; slice++) {
		xp_put_varint(&page->numbers, counts[slice]);
		xp_put(&page->numbers, slices[slice].data, slices[slice].size);
		page->numbers.failed |= slices[slice].failed;
		xp_buffer_free(&slices[slice]);
	}
	xp_put_varint(&page->numbers, timeline->cpus.entries.count);
	for (uint32_t i = 0; i < timeline->cpus.entries.count; i++) {
		const struct cpu_key *key = xp_interned_key(&timeline->cpus, i);

		xp_put_varint(&page->numbers, key->slice);
		xp_put_varint(&page->numbers, key->cpu);
		xp_put_varint(&page->numbers, key->domain);
		xp_put_varint(&page->numbers, timeline->cpus.entries.items[i].value);
	}
}

static void write_base64(const struct xp_buffer *bytes, FILE *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < bytes->size; at += 3) {
		uint8_t three[3] = {0};

		memcpy(three, bytes->data + at, MIN(sizeof(three), bytes->size - at));
		for (int shift = 18; shift >= 0; shift -= 6)
			fputc_unlocked(digits[(three[0] << 16 | three[1] << 8 | three[2]) >> shift & 0x3f], out);
	}
}

/* With no "<" in it, no name can end the element that holds it. */
static void write_data(struct xp_report *report, FILE *out)
{
	struct xp_profile *profile = &report->profile;
	json_object *top = xp_json_summary(profile),
		    *strings = xp_json_add(profile, top, "strings", json_object_new_array());

	for (uint32_t i = 0; i < profile->strings.entries.count; i++)
		xp_json_text(profile, strings, NULL, xp_profile_string(profile, i));
	xp_json_number(profile, top, "slice_ns", report->timeline.slice_ns);
	xp_json_text(profile, top, "cpu_model", xp_profile_string(profile, profile->cpu_model));
	if (report->exits)
		xp_json_add(profile, top, "exits", json_object_get(report->exits));

	const char *text = profile->out_of_memory ? NULL : json_object_to_json_string_ext(top, JSON_C_TO_STRING_PLAIN);

	profile->out_of_memory |= !text;
	for (; text && *text; text++)
		if (*text == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*text, out);
	json_object_put(top);
}

/* The page has an @ and a word where each of the other parts belongs. */
static void write_page(struct xp_report *report, const struct page *page, FILE *out)
{
	for (const char *rest = xp_page_html, *mark; *rest; rest = *mark ? strchr(mark + 1, '@') + 1 : mark) {
		mark = strchrnul(rest, '@');
		fwrite(rest, 1, (size_t)(mark - rest), out);
		if (!strncmp(mark, "@style@", 7))
			fputs(xp_page_css, out);
		else if (!strncmp(mark, "@script@", 8))
			fputs(xp_page_script, out);
		else if (!strncmp(mark, "@numbers@", 9))
			write_base64(&page->numbers, out);
		else if (*mark)
			write_data(report, out);
	}
}

void xp_write_html(struct xp_report *report, FILE *out)
{
	struct xp_profile *profile = &report->profile;
	struct page page = {.profile = profile};
	uint32_t *nodes = calloc(profile->rows.count + 1, sizeof(*nodes));

	for (size_t i = 0; nodes && i < profile->rows.count && !profile->rows.items[i].key.of[XP_KEY_EVENT]; i++)
		nodes[profile->rows.items[i].id] = node_of(&page, &profile->rows.items[i]);
	if (nodes && !profile->out_of_memory) {
		put_tree(&page);
		put_cells(&page, &report->timeline, nodes);
	}
	profile->out_of_memory |= !nodes || page.numbers.failed || page.text.failed;
	if (!profile->out_of_memory)
		write_page(report, &page, out);
	xp_interner_free(&page.frames);
	xp_interner_free(&page.nodes);
	xp_buffer_free(&page.numbers);
	xp_buffer_free(&page.text);
	free(nodes);
}
