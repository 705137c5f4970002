// SPDX-License-Identifier: GPL-2.0-or-later
/* An annotation for people: for each function its hottest lines, and then its instructions among its source. */
#include <inttypes.h>

#include "output/annotation.h"
#include "output/grid.h"
#include "output/shorten.h"

enum { NR_HOT_LINES = 3 };
/* Around a hot instruction. A sample lands on the one after that which took the time, so more are shown before. */
enum { CONTEXT_BEFORE = 2, CONTEXT_AFTER = 1 };
/* On a terminal: what a hot one takes with those and their source, and the lines that are not of the listing. */
enum { LINES_PER_HOT_ONE = 7, OTHER_LINES = 6 + NR_HOT_LINES };
/* "100.00%", the samples, and the gaps. */
enum { FIGURES_WIDTH = 18, MIN_TEXT_WIDTH = 24 };

/* The listing that is being written. */
struct page {
	const struct xp_annotation_view *view;
	const struct xp_annotation *annotation;
	const struct xp_listing *listing;
	uint64_t samples;
	bool *is_shown; /* by its place in the listing */
	struct xp_buffer text, shortened;
	FILE *out;
};

/* Some samples, and the place in the listing of the first instruction that has them. */
struct spot {
	uint64_t samples;
	size_t place;
};

static const char *string_of(const struct page *page, uint32_t name)
{
	return xp_profile_string(page->annotation->profile, name);
}

static const struct xp_annotated_instruction *instruction_at(const struct page *page, size_t place)
{
	return xp_listed_instruction(page->annotation, page->listing, place);
}

static uint64_t samples_at(const struct page *page, size_t place)
{
	return page->view->counts->samples.items[page->listing->instructions.items[place]];
}

static int compare_spots(const void *left, const void *right)
{
	const struct spot *a = left;
	const struct spot *b = right;

	return a->samples != b->samples ? XP_ORDER(b->samples, a->samples) : XP_ORDER(a->place, b->place);
}

/* The page's text, behind so many characters. */
static void end_line(struct page *page, size_t used)
{
	const size_t columns = page->view->layout.columns;
	const size_t width = columns ? MAX(columns - MIN(columns, used), MIN_TEXT_WIDTH) : SIZE_MAX;

	fprintf(page->out, "%s\n", xp_shorten(xp_buffer_text(&page->text), width, &page->shortened));
	page->text.size = 0;
}

static void write_heading(struct page *page)
{
	const struct xp_listing *listing = page->listing;
	const struct xp_profile *profile = page->annotation->profile;

	xp_put_format(&page->text, "%s in %s", string_of(page, listing->symbol), string_of(page, listing->image));
	if (!listing->is_shared) {
		xp_put_text(&page->text, ", domain ");
		xp_put_domain(&page->text, listing->domain, xp_profile_domain_name(profile, listing->domain));
	}
	end_line(page, 0);
	fprintf(page->out, "%" PRIu64 " samples, %.2f%% of the busy ones. ", page->samples,
		xp_percent(page->samples, profile->events.items[0].busy));
	if (!listing->has_code)
		fputs("Its code was not found.\n", page->out);
	else if (listing->code_path)
		fprintf(page->out, "The code is from %s.\n", string_of(page, listing->code_path));
	else
		fputs("The code is as it ran.\n", page->out);
}

/* "FILE:LINE", and what is inlined there. */
static void put_place(struct page *page, const struct xp_annotated_instruction *instruction)
{
	xp_put_format(&page->text, "%s:%u", xp_basename(string_of(page, instruction->source.path)),
		      instruction->source.line);
	if (instruction->inlined)
		xp_put_format(&page->text, " in %s", string_of(page, instruction->inlined));
}

/* "" if it was not found. */
static const char *source_of(const struct page *page, const struct xp_annotated_instruction *instruction)
{
	const char *text =
		xp_sources_line(&page->annotation->sources, instruction->source.file, instruction->source.line);

	return text ? text + strspn(text, " ") : "";
}

/* Returns how many there are. The spots have room for one for each instruction. */
static size_t add_up_lines(const struct page *page, struct spot *spots)
{
	struct xp_interner lines = {0};

	for (size_t place = 0; place < page->listing->instructions.count; place++) {
		const struct xp_annotated_line *source = &instruction_at(page, place)->source;
		const uint32_t line =
			source->path && samples_at(page, place) ? xp_intern(&lines, source, sizeof(*source)) : XP_NONE;

		if (line == XP_NONE)
			continue;
		if (!spots[line].samples)
			spots[line].place = place;
		spots[line].samples += samples_at(page, place);
	}

	const size_t count = lines.entries.count;

	xp_interner_free(&lines);
	qsort(spots, count, sizeof(*spots), compare_spots);
	return count;
}

static void write_hot_lines(struct page *page, struct spot *spots)
{
	const size_t count = add_up_lines(page, spots);
	const struct xp_table_style style = {.colour = page->view->colour, .columns = page->view->layout.columns};
	struct xp_grid grid = {0};

	if (!count)
		return;
	xp_grid_add_column(&grid, NULL, "Share", XP_COLUMN_PERCENT)->min_width = strlen("100.00%");
	xp_grid_add_column(&grid, NULL, "Samples", XP_COLUMN_NUMBER);
	xp_grid_add_column(&grid, NULL, "Hottest lines", XP_COLUMN_TEXT)->may_shorten = true;
	for (const struct spot *spot = spots; spot < spots + MIN(count, NR_HOT_LINES); spot++) {
		const struct xp_annotated_instruction *instruction = instruction_at(page, spot->place);

		put_place(page, instruction);
		if (*source_of(page, instruction))
			xp_put_format(&page->text, ": %s", source_of(page, instruction));
		xp_grid_add_real(&grid, xp_percent(spot->samples, page->samples));
		xp_grid_add_number(&grid, spot->samples);
		xp_grid_add_text(&grid, xp_buffer_text(&page->text));
		page->text.size = 0;
	}
	fputc('\n', page->out);
	xp_grid_write_table(&grid, style, page->out);
	xp_grid_free(&grid);
}

/* How many of the hottest instructions are to be shown; SIZE_MAX for the whole listing. */
static size_t count_hot_ones(const struct page *page)
{
	const struct xp_layout *layout = &page->view->layout;
	const size_t count = page->listing->instructions.count;

	if (!layout->lines)
		return layout->max_rows && layout->max_rows < count ? layout->max_rows : SIZE_MAX;

	const size_t room = xp_layout_rows(layout, 1, OTHER_LINES + xp_layout_note_lines(layout, page->view->notes));

	return count + count / 2 <= room ? SIZE_MAX : MAX(room / LINES_PER_HOT_ONE, 1);
}

static void choose_shown(struct page *page, struct spot *spots)
{
	const size_t count = page->listing->instructions.count;
	const size_t nr_hot = count_hot_ones(page);

	for (size_t place = 0; place < count; place++) {
		spots[place] = (struct spot){.samples = samples_at(page, place), .place = place};
		page->is_shown[place] = nr_hot == SIZE_MAX;
	}
	qsort(spots, count, sizeof(*spots), compare_spots);
	for (const struct spot *spot = spots; spot < spots + MIN(nr_hot, count) && spot->samples; spot++) {
		const size_t first = spot->place - MIN(spot->place, CONTEXT_BEFORE);

		memset(page->is_shown + first, true, MIN(spot->place + CONTEXT_AFTER + 1, count) - first);
	}
}

static void write_source(struct page *page, const struct xp_annotated_instruction *instruction)
{
	fprintf(page->out, "%*s", FIGURES_WIDTH, "");
	put_place(page, instruction);
	if (*source_of(page, instruction))
		xp_put_format(&page->text, ": %s", source_of(page, instruction));
	end_line(page, FIGURES_WIDTH);
}

static void write_figures(const struct page *page, uint64_t samples)
{
	const double percent = xp_percent(samples, page->samples);
	const char *colour = page->view->colour ? xp_colour_of_share(percent) : NULL;

	if (!samples)
		fprintf(page->out, "%*s", FIGURES_WIDTH, "");
	else
		fprintf(page->out, "%s%6.2f%%%s  %7" PRIu64 "  ", colour ? colour : "", percent, colour ? XP_PLAIN : "",
			samples);
}

static void write_instruction(struct page *page, size_t place)
{
	const struct xp_annotated_instruction *instruction = instruction_at(page, place);
	const uint64_t late = page->view->counts->late.items[page->listing->instructions.items[place]];

	write_figures(page, samples_at(page, place));

	const int length = fprintf(page->out, "  %" PRIx64 "  ", instruction->address);

	xp_put_text(&page->text, instruction->text ? string_of(page, instruction->text) : "[unknown]");
	if (late)
		xp_put_format(&page->text, "  (%.0f%% late)", xp_percent(late, samples_at(page, place)));
	end_line(page, FIGURES_WIDTH + (size_t)MAX(length, 0));
}

/* One line for those that are left out from that place on. Returns the place after them. */
static size_t write_hidden(const struct page *page, size_t first)
{
	uint64_t samples = 0;
	size_t end = first;

	for (; end < page->listing->instructions.count && !page->is_shown[end]; end++)
		samples += samples_at(page, end);
	write_figures(page, samples);
	fprintf(page->out, "  ... %zu instruction%s\n", end - first, xp_plural(end - first));
	return end;
}

static void write_instructions(struct page *page)
{
	const struct xp_annotated_instruction *last = NULL;

	fprintf(page->out, "\n%s  Share  Samples  Source and instructions%s\n", page->view->colour ? XP_BOLD : "",
		page->view->colour ? XP_PLAIN : "");
	for (size_t place = 0; place < page->listing->instructions.count;) {
		const struct xp_annotated_instruction *instruction = instruction_at(page, place);

		if (!page->is_shown[place]) {
			place = write_hidden(page, place);
			last = NULL;
			continue;
		}
		if (instruction->source.path &&
		    (!last || memcmp(&last->source, &instruction->source, sizeof(last->source)) != 0))
			write_source(page, instruction);
		write_instruction(page, place++);
		last = instruction;
	}
}

static void write_listing(const struct xp_annotation_view *view, uint32_t number, FILE *out)
{
	const struct xp_listing *listing = &view->annotation->listings.items[number];
	struct spot *spots = xp_alloc_array(listing->instructions.count, sizeof(*spots));
	struct page page = {
		.view = view,
		.annotation = view->annotation,
		.listing = listing,
		.samples = view->counts->of_listings.items[number],
		.is_shown = xp_alloc_array(listing->instructions.count, sizeof(bool)),
		.out = out,
	};

	if (spots && page.is_shown) {
		write_heading(&page);
		write_hot_lines(&page, spots);
		choose_shown(&page, spots);
		write_instructions(&page);
	}
	free(spots);
	free(page.is_shown);
	xp_buffer_free(&page.text);
	xp_buffer_free(&page.shortened);
}

void xp_annotation_write_table(const struct xp_annotation_view *view, FILE *out)
{
	xp_each (number, &view->counts->order) {
		if (number != view->counts->order.items)
			fputc('\n', out);
		write_listing(view, *number, out);
	}
	xp_write_notes(view->notes, out);
}
