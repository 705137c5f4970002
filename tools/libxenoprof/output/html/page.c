// SPDX-License-Identifier: GPL-2.0-or-later
/* Joins the template, the style, the script and the data into one file that needs no other. */
#include "output/blocks.h"
#include "output/html/page.h"

/* Of the numbers, as they are written. */
enum { BYTES_PER_ITEM = 3 * 32 };

#define FILE_OF(name) ".incbin \"" XP_PAGE_DIRECTORY "/" name "\"\n"
#define EMBED(name, files) \
	extern const char name[] __attribute__((visibility("hidden"))); /* NOLINT(bugprone-macro-parentheses) */ \
	__asm__(".pushsection .rodata\n" #name ":\n" files ".byte 0\n.popsection")

EMBED(xp_page_html, FILE_OF("report.html"));
EMBED(xp_page_css, FILE_OF("report.css"));
/* Each module comes after those that it imports. */
/* clang-format off */
EMBED(xp_page_modules,
      FILE_OF("dom.js") FILE_OF("words.js") FILE_OF("data.js") FILE_OF("stacks.js") FILE_OF("time.js")
      FILE_OF("state.js") FILE_OF("selection.js") FILE_OF("functions.js") FILE_OF("neighbours.js")
      FILE_OF("change.js") FILE_OF("tree.js") FILE_OF("boxes.js") FILE_OF("marks.js") FILE_OF("colours.js")
      FILE_OF("tracks.js") FILE_OF("pictures.js") FILE_OF("tooltip.js") FILE_OF("table.js") FILE_OF("columns.js")
      FILE_OF("rows.js") FILE_OF("track_list.js") FILE_OF("flames.js") FILE_OF("flame_paint.js") FILE_OF("steps.js")
      FILE_OF("view_header.js") FILE_OF("view_bar.js") FILE_OF("view_domains.js") FILE_OF("view_timeline.js")
      FILE_OF("view_flames.js") FILE_OF("view_functions.js") FILE_OF("view_code.js") FILE_OF("view_panel.js")
      FILE_OF("view_exits.js") FILE_OF("main.js"));
/* clang-format on */

void xp_page_add_context(struct xp_page *page, const struct xp_filter_texts *filters, const struct xp_note_list *notes)
{
	json_object *array = xp_json_add_array(page->data, "filters");

	xp_each (filter, &filters->items) {
		json_object *object = xp_json_add_object(array, NULL);

		xp_json_add_text(object, "key", filter->key);
		xp_json_add_text(object, "value", xp_string(&filters->strings, filter->value));
	}
	array = xp_json_add_array(page->data, "notes");
	for (uint32_t i = 0; i < notes->kinds.count; i++) {
		const enum xp_notice_kind kind = notes->kinds.items[i];
		json_object *note = xp_json_add_object(array, NULL);

		xp_json_add_text(note, "kind", xp_notice_name(kind));
		xp_json_add(note, "is_of_figures",
			    json_object_new_boolean(xp_notice_severity(kind) == XP_SEVERITY_FIGURES));
		xp_json_add_text(note, "text", xp_string(&notes->all, i + 1));
	}
}

/* The last group of three bytes is filled with zeros, which the page does not read. */
static void put_base64(const void *context, size_t first, size_t count, struct xp_buffer *out)
{
	static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	const struct xp_buffer *numbers = context;
	const uint8_t *bytes = numbers->data;
	const size_t end = MIN((first + count) * BYTES_PER_ITEM, numbers->size);

	if (!xp_buffer_reserve(out, count * BYTES_PER_ITEM / 3 * 4))
		return;

	uint8_t *text = out->data + out->size;

	for (size_t at = first * BYTES_PER_ITEM; at < end; at += 3) {
		const uint32_t group = (uint32_t)bytes[at] << 16 | (at + 1 < end ? bytes[at + 1] << 8 : 0) |
				       (at + 2 < end ? bytes[at + 2] : 0);

		*text++ = digits[group >> 18];
		*text++ = digits[group >> 12 & 0x3f];
		*text++ = digits[group >> 6 & 0x3f];
		*text++ = digits[group & 0x3f];
	}
	out->size = (size_t)(text - out->data);
}

/* With no "<" in it, no name can end the element that holds it. */
static void write_data(json_object *data, FILE *out)
{
	for (const char *text = xp_json_text(data, JSON_C_TO_STRING_PLAIN); text && *text; text++) {
		if (*text == '<')
			fputs("\\u003c", out);
		else
			fputc_unlocked(*text, out);
	}
}

/* The modules become one, since a page cannot import from itself. So an import is one line, and all names differ. */
static void write_script(FILE *out)
{
	for (const char *line = xp_page_modules; *line;) {
		const size_t length = strcspn(line, "\n");

		if (!xp_starts_with(line, "import "))
			fprintf(out, "%.*s\n", (int)length, line);
		line += length + (line[length] == '\n');
	}
}

/* The template has @style@, @script@, @numbers@ and @data@ where those parts belong, and no other @. */
static void write_page(const struct xp_page *page, FILE *out)
{
	const char *rest = xp_page_html;

	for (const char *mark = strchr(rest, '@'); mark; mark = strchr(rest, '@')) {
		fwrite(rest, 1, (size_t)(mark - rest), out);
		if (xp_starts_with(mark, "@style@"))
			fputs(xp_page_css, out);
		else if (xp_starts_with(mark, "@script@"))
			write_script(out);
		else if (xp_starts_with(mark, "@numbers@"))
			xp_write_blocks(put_base64, &page->numbers, 0, howmany(page->numbers.size, BYTES_PER_ITEM),
					out);
		else
			write_data(page->data, out);
		rest = strchr(mark + 1, '@') + 1;
	}
	fputs(rest, out);
}

void xp_page_finish(struct xp_page *page, FILE *out)
{
	if (!xp_out_of_memory())
		write_page(page, out);
	json_object_put(page->data);
	xp_buffer_free(&page->numbers);
	xp_frame_table_free(&page->frames);
}
