// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * One page that needs no other file. Its text data is JSON. Its numbers are varints in base64, as four lists, each
 * behind its length:
 *
 *   frames   name, image and layer
 *   nodes    of the tree of stacks: how far back its parent is, and its frame
 *   slices   of time: a count, and that many of (node, samples)
 *   CPUs     slice, CPU, domain and samples
 */
#include "output/formats.h"
#include "output/labels.h"
#include "output/provenance.h"

#define EMBED(name, file) \
	extern const char name[] __attribute__((visibility("hidden"))); /* NOLINT(bugprone-macro-parentheses) */ \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" XP_PAGE_DIRECTORY "/" file "\"\n.byte 0\n.popsection")

EMBED(xp_page_html, "report.html");
EMBED(xp_page_css, "report.css");
EMBED(xp_page_script, "report.js");

/* The page's layers beyond the modes. A domain's frame has its id as its image. */
enum { LAYER_GAP = XENOPROF_MODE_IDLE, LAYER_DOMAIN, LAYER_PROCESS };

/* A node of the tree of stacks. Nodes are numbered from 1, and 0 is the root. */
struct node {
	uint32_t parent, frame;
};

/* The (node, samples) pairs of one slice of time. */
struct slice {
	size_t count;
	struct xp_buffer pairs;
};

/* A page in the making. */
struct page {
	const struct xp_report_view *view;
	struct xp_strings strings; /* only the frames', so that nothing shows of what was filtered out */
	struct xp_interner frames, nodes;
	uint32_t *row_nodes; /* by the row's id; 0 for a row of another event */
	struct xp_buffer numbers;
};

static uint32_t child_of(struct page *page, uint32_t parent, struct xp_frame frame)
{
	const struct node node = {.parent = parent, .frame = xp_intern(&page->frames, &frame, sizeof(frame))};

	return xp_intern(&page->nodes, &node, sizeof(node)) + 1;
}

static uint32_t node_of(struct page *page, const struct xp_row *row)
{
	const uint32_t *of = row->key.of;
	size_t depth;
	const struct xp_frame *frames = xp_profile_stack(page->view->profile, of[XP_KEY_STACK], &depth);
	uint32_t node = child_of(page, 0, (struct xp_frame){.image = of[XP_KEY_DOMAIN], .layer = LAYER_DOMAIN});

	if (of[XP_KEY_PROCESS])
		node = child_of(page, node, (struct xp_frame){.symbol = of[XP_KEY_PROCESS], .layer = LAYER_PROCESS});
	while (depth--)
		node = child_of(page, node, frames[depth]);
	return node;
}

static uint32_t image_of(struct page *page, const struct xp_frame *frame)
{
	if (frame->layer == LAYER_DOMAIN)
		return frame->image;
	return xp_strings_add(&page->strings, xp_profile_string(page->view->profile, frame->image));
}

static void put_frames(struct page *page)
{
	const struct xp_profile *profile = page->view->profile;
	struct xp_buffer label = {0};

	xp_put_varint(&page->numbers, page->frames.entries.count);
	for (uint32_t i = 0; i < page->frames.entries.count; i++) {
		const struct xp_frame *frame = xp_interned_key(&page->frames, i);

		label.size = 0;
		if (frame->layer == LAYER_DOMAIN)
			xp_put_domain_frame(&label, profile, frame->image);
		else
			xp_put_frame(&label, profile, frame);
		xp_put_varint(&page->numbers, xp_strings_add(&page->strings, xp_buffer_text(&label)));
		xp_put_varint(&page->numbers, image_of(page, frame));
		xp_put_varint(&page->numbers, frame->is_gap ? LAYER_GAP : frame->layer);
	}
	xp_buffer_free(&label);
}

static void put_nodes(struct page *page)
{
	xp_put_varint(&page->numbers, page->nodes.entries.count);
	for (uint32_t i = 0; i < page->nodes.entries.count; i++) {
		const struct node *node = xp_interned_key(&page->nodes, i);

		xp_put_varint(&page->numbers, i + 1 - node->parent);
		xp_put_varint(&page->numbers, node->frame);
	}
}

static void add_to_slice(struct slice *slice, uint32_t node, uint64_t samples)
{
	if (!node)
		return;
	xp_put_varint(&slice->pairs, node);
	xp_put_varint(&slice->pairs, samples);
	slice->count++;
}

static void put_slices(struct page *page)
{
	const struct xp_timeline *timeline = page->view->timeline;
	struct slice slices[XP_TIMELINE_SLICES] = {0};

	for (uint32_t i = 0; i < timeline->rows.entries.count; i++) {
		const struct xp_row_slice *key = xp_interned_key(&timeline->rows, i);

		add_to_slice(&slices[key->slice], page->row_nodes[key->row], timeline->rows.entries.items[i].value);
	}
	/* A profile with no times, such as OProfile's, is all in the first slice. */
	if (!timeline->slice_ns)
		xp_each (row, &page->view->profile->rows)
			add_to_slice(&slices[0], page->row_nodes[row->id], row->samples);

	xp_put_varint(&page->numbers, XP_TIMELINE_SLICES);
	for (struct slice *slice = slices; slice < slices + XP_TIMELINE_SLICES; slice++) {
		xp_put_varint(&page->numbers, slice->count);
		xp_put(&page->numbers, slice->pairs.data, slice->pairs.size);
		xp_buffer_free(&slice->pairs);
	}
}

static void put_cpus(struct page *page)
{
	const struct xp_interner *cpus = &page->view->timeline->cpus;

	xp_put_varint(&page->numbers, cpus->entries.count);
	for (uint32_t i = 0; i < cpus->entries.count; i++) {
		const struct xp_cpu_slice *key = xp_interned_key(cpus, i);

		xp_put_varint(&page->numbers, key->slice);
		xp_put_varint(&page->numbers, key->cpu);
		xp_put_varint(&page->numbers, key->domain);
		xp_put_varint(&page->numbers, cpus->entries.items[i].value);
	}
}

/* False if out of memory. */
static bool put_numbers(struct page *page)
{
	const struct xp_profile *profile = page->view->profile;
	const size_t nr_rows = xp_profile_first_event_rows(profile);

	page->row_nodes = xp_alloc_array(profile->rows.count, sizeof(*page->row_nodes));
	if (!page->row_nodes)
		return false;
	for (size_t i = 0; i < nr_rows; i++)
		page->row_nodes[profile->rows.items[i].id] = node_of(page, &profile->rows.items[i]);

	put_frames(page);
	put_nodes(page);
	put_slices(page);
	put_cpus(page);
	return !xp_out_of_memory();
}

/* The last group is filled with zeros, which the page does not read. */
static void write_base64(const struct xp_buffer *bytes, FILE *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

	for (size_t at = 0; at < bytes->size; at += 3) {
		uint8_t three[3] = {0};

		memcpy(three, bytes->data + at, MIN(sizeof(three), bytes->size - at));

		const uint32_t group = (uint32_t)three[0] << 16 | (uint32_t)three[1] << 8 | three[2];

		for (int shift = 18; shift >= 0; shift -= 6)
			fputc_unlocked(digits[group >> shift & 0x3f], out);
	}
}

/* With no "<" in it, no name can end the element that holds it. */
static void write_data(const struct page *page, FILE *out)
{
	const struct xp_report_view *view = page->view;
	json_object *top = xp_json_summary(view);
	json_object *strings = xp_json_add_array(top, "strings");
	struct xp_buffer provenance = {0};

	xp_put_provenance(&provenance, &view->profile->provenance);
	xp_json_add_text(top, "provenance", xp_buffer_text(&provenance));
	xp_buffer_free(&provenance);
	for (uint32_t i = 0; i < xp_strings_count(&page->strings); i++)
		xp_json_add_text(strings, NULL, xp_string(&page->strings, i));
	xp_json_add_number(top, "slice_ns", view->timeline->slice_ns);
	xp_json_add_text(top, "cpu_model", xp_profile_string(view->profile, view->profile->cpu_model));
	if (view->exits)
		xp_json_add(top, "exits", json_object_get(view->exits));

	for (const char *text = xp_json_text(top, JSON_C_TO_STRING_PLAIN); text && *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*text, out);
	}
	json_object_put(top);
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

/* The template has @style@, @script@, @numbers@ and @data@ where those parts belong, and no other @. */
static void write_page(const struct page *page, FILE *out)
{
	const char *rest = xp_page_html;

	for (const char *mark = strchr(rest, '@'); mark; mark = strchr(rest, '@')) {
		fwrite(rest, 1, (size_t)(mark - rest), out);
		if (starts_with(mark, "@style@"))
			fputs(xp_page_css, out);
		else if (starts_with(mark, "@script@"))
			fputs(xp_page_script, out);
		else if (starts_with(mark, "@numbers@"))
			write_base64(&page->numbers, out);
		else
			write_data(page, out);
		rest = strchr(mark + 1, '@') + 1;
	}
	fputs(rest, out);
}

void xp_write_html(const struct xp_report_view *view, FILE *out)
{
	struct page page = {.view = view};

	if (put_numbers(&page))
		write_page(&page, out);
	xp_strings_free(&page.strings);
	xp_interner_free(&page.frames);
	xp_interner_free(&page.nodes);
	xp_buffer_free(&page.numbers);
	free(page.row_nodes);
}
