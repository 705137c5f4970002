// SPDX-License-Identifier: GPL-2.0-or-later
/* Moves between top's views, and loads each. */
#include "browser.h"
#include "reading.h"

#define BY_FUNCTION "domain,image,symbol"

/* For each view, the key that chooses it, its title, and the report's keys. */
static const struct {
	char key;
	const char *title, *by;
} views[NR_VIEWS] = {
	[DOMAINS] = {.key = 'd', .title = "Domains", .by = "domain"},
	[FUNCTIONS] = {.key = 'f', .title = "Functions", .by = BY_FUNCTION},
	[PROCESSES] = {.key = 'p', .title = "Processes", .by = "domain,process"},
	[IMAGES] = {.key = 'i', .title = "Images", .by = "domain,image"},
	[VCPUS] = {.key = 'v', .title = "vCPUs", .by = "domain,vcpu"},
	[CALLERS] = {.title = "Callers", .by = BY_FUNCTION},
	[HOT_CODE] = {.title = "Hottest code"},
	[ALL_CODE] = {.title = "Code"},
};

const char *view_title(enum view view)
{
	return views[view].title;
}

bool view_shows_code(enum view view)
{
	return view == HOT_CODE || view == ALL_CODE;
}

static void leave_function(struct place *place)
{
	struct place *before = place->before;

	free(place->symbol);
	*place = *before;
	free(before);
}

static void select_view(struct browser *browser, enum view view, unsigned int domain)
{
	while (browser->place.before)
		leave_function(&browser->place);
	browser->place = (struct place){.view = view, .domain = view == DOMAINS ? ALL_DOMAINS : domain};
	browser->is_stale = true;
}

/* The function under the cursor, or NULL. */
static const char *chosen_symbol(const struct browser *browser)
{
	const size_t row = browser->place.cursor;

	return row < browser->listing.nr_keys ? browser->listing.symbols[row] : NULL;
}

static void select_function(struct browser *browser, enum view view)
{
	const struct place next = {
		.view = view,
		.domain = browser->listing.domains[browser->place.cursor],
		.symbol = strdup(chosen_symbol(browser)),
		.before = malloc(sizeof(struct place)),
	};

	if (!next.symbol || !next.before) {
		free(next.symbol);
		free(next.before);
		return;
	}
	*next.before = browser->place;
	browser->place = next;
	browser->is_stale = true;
}

void browser_move(struct browser *browser, int rows)
{
	const long last = (long)browser->listing.nr_rows - 1;

	browser->place.cursor = (size_t)MAX(MIN((long)browser->place.cursor + rows, last), 0);
}

void browser_enter(struct browser *browser)
{
	const struct place *place = &browser->place;

	if (chosen_symbol(browser))
		select_function(browser, CALLERS);
	else if (place->cursor < browser->listing.nr_keys && !place->symbol)
		select_view(browser, place->view == DOMAINS ? FUNCTIONS : place->view,
			    browser->listing.domains[place->cursor]);
}

void browser_annotate(struct browser *browser)
{
	struct place *place = &browser->place;

	if (chosen_symbol(browser)) {
		select_function(browser, HOT_CODE);
	} else if (view_shows_code(place->view)) {
		place->view = place->view == HOT_CODE ? ALL_CODE : HOT_CODE;
		place->cursor = 0;
		browser->is_stale = true;
	}
}

void browser_go_back(struct browser *browser)
{
	if (browser->place.before)
		leave_function(&browser->place);
	else
		select_view(browser, DOMAINS, ALL_DOMAINS);
	browser->is_stale = true;
}

void browser_choose_view(struct browser *browser, int key)
{
	for (enum view view = 0; view < CALLERS; view++)
		if (key == views[view].key)
			select_view(browser, view, browser->place.domain);
}

bool browser_is_live(const struct browser *browser)
{
	return browser->live && !view_shows_code(browser->place.view);
}

static struct xp_report_options recorded_input(const struct browser *browser)
{
	return (struct xp_report_options){
		.input = reading.inputs[0],
		.more_inputs = reading.inputs + 1,
		.time = reading.settings.time,
		.images = browser->images,
	};
}

bool browser_open_input(struct browser *browser, struct xp_error *error)
{
	const struct xp_report_options settings = recorded_input(browser);

	browser->recorded = xp_views_open(&settings, error);
	return browser->recorded;
}

static bool load_report(const struct browser *browser, struct xp_report_options settings, enum view view,
			struct listing *listing, struct xp_error *error)
{
	settings.format = XP_FORMAT_BRIEF;
	settings.keys = views[view].by;
	settings.max_rows = LISTING_MAX_ROWS;
	settings.callers = browser->place.symbol;
	listing_clear(listing);

	struct xp_report *report = browser->live ? xp_live_report(browser->live, &settings, error)
						 : xp_views_report(browser->recorded, &settings, error);

	if (!report)
		return false;

	const bool ok = listing_fill(listing, report, error);

	if (browser->live)
		xp_report_close(report);
	return ok;
}

static bool load_code(struct browser *browser, struct xp_report_options settings, unsigned int lines,
		      struct xp_error *error)
{
	const char *symbol = browser->place.symbol;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	listing_clear(&browser->listing);
	if (!out) {
		cli_set_error(error, XP_ERROR_NO_MEMORY, "out of memory");
		return false;
	}
	settings.screen_lines = browser->place.view == HOT_CODE ? lines : 0;
	/* Those of a live view would be about its file in memory. */
	settings.notes = browser->live ? XP_NOTES_NONE : XP_NOTES_FEW;
	settings.source_dirs = reading.settings.source_dirs;

	const bool ok = browser->live ? xp_live_annotate(browser->live, &settings, symbol, out, error)
				      : xp_write_annotation(&settings, symbol, out, error);

	fclose(out);
	listing_take_text(&browser->listing, text);
	return ok;
}

static bool load(struct browser *browser, unsigned int lines, unsigned int columns, struct xp_error *error)
{
	const struct place *place = &browser->place;
	struct xp_report_options settings = browser->live ? (struct xp_report_options){0} : recorded_input(browser);
	char domain[16];

	settings.screen_columns = columns;
	if (place->domain != ALL_DOMAINS) {
		snprintf(domain, sizeof(domain), "%u", place->domain);
		settings.domains = domain;
	}
	if (view_shows_code(place->view))
		return load_code(browser, settings, lines, error);
	if (!load_report(browser, settings, place->view, &browser->listing, error))
		return false;
	return place->view != DOMAINS || load_report(browser, settings, FUNCTIONS, &browser->functions, error);
}

bool browser_update(struct browser *browser, unsigned int lines, unsigned int columns, struct xp_error *error)
{
	bool ok = load(browser, lines, columns, &browser->failure);

	/* The chosen domain may have gone. */
	if (!ok && !browser->place.symbol && browser->place.domain != ALL_DOMAINS) {
		browser->place.domain = ALL_DOMAINS;
		ok = load(browser, lines, columns, &browser->failure);
	}
	browser->has_failed = !ok;
	browser->is_stale = false;
	browser_move(browser, 0);
	if (ok || browser->place.symbol)
		return true;
	*error = browser->failure;
	return false;
}

void browser_close(struct browser *browser)
{
	select_view(browser, DOMAINS, ALL_DOMAINS);
	listing_clear(&browser->listing);
	listing_clear(&browser->functions);
	xp_views_close(browser->recorded);
	xp_live_close(browser->live);
}
