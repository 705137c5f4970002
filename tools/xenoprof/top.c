// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof top: the screen and its keys. */
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "listing.h"
#include "reading.h"
#include "sampling.h"

#define ALL_DOMAINS UINT_MAX
#define NO_CURSOR SIZE_MAX

/* The lines at the top of the screen. */
enum { SUMMARY_LINE, TITLE_LINE, NOTICE_LINE, TABLE_LINE };
enum { CONTROL_C = 3, ESCAPE = 27 };
/* How long to wait after Escape, in case it begins the code of another key. */
enum { ESCAPE_DELAY_MS = 50 };

static const char *delay = "2";
static const char *window = "5";

static const struct poptOption options[] = {
	INPUT_OPTION("browse what has been recorded, and sample nothing"),
	TIME_OPTION,
	CLI_TEXT("delay", 'd', &delay, "the time between updates (2)", "SECONDS"),
	CLI_TEXT("window", 0, &window, "how far back it looks (5)", "SECONDS"),
	CLI_GROUP("Sampling", sampling_options),
	CLI_END,
};

/* What the screen lists. */
enum view { DOMAINS, FUNCTIONS, PROCESSES, IMAGES, VCPUS, NR_VIEWS };

/* For each view, the key that chooses it, its title, and the report's keys. */
static const struct {
	char key;
	const char *title, *by;
} views[NR_VIEWS] = {
	[DOMAINS] = {.key = 'd', .title = "Domains", .by = "domain"},
	[FUNCTIONS] = {.key = 'f', .title = "Functions", .by = "domain,image,symbol"},
	[PROCESSES] = {.key = 'p', .title = "Processes", .by = "domain,process"},
	[IMAGES] = {.key = 'i', .title = "Images", .by = "domain,image"},
	[VCPUS] = {.key = 'v', .title = "vCPUs", .by = "domain,vcpu"},
};

/* Where the samples come from, and what the screen shows of them. */
struct top {
	struct xp_live *live;	 /* NULL while browsing a recording */
	struct xp_images images; /* for that recording */
	uint64_t interval_ns;
	enum view view;
	unsigned int domain;	  /* or ALL_DOMAINS */
	struct listing listing;	  /* of the view */
	struct listing functions; /* the lower half of the view of domains */
	size_t cursor;		  /* a row of the listing */
	bool is_stale, should_quit;
};

static const char *skip_line(const char *text)
{
	text += strcspn(text, "\n");
	return *text ? text + 1 : text;
}

static void draw_line(int line, const char *text, attr_t attributes)
{
	attrset(attributes);
	mvaddnstr(line, 0, text, MIN((int)strcspn(text, "\n"), COLS));
	attrset(A_NORMAL);
}

/* Draw the titles, and the rows that fit above end, scrolled so that the cursor shows. Returns the next line. */
static int draw_table(const struct listing *listing, int line, int end, size_t cursor)
{
	const size_t nr_visible = (size_t)MAX(end - line - 1, 1);
	const char *text = listing->table;
	size_t first_visible = 0;

	if (!text || !*text || line >= end)
		return line;
	if (cursor != NO_CURSOR && cursor >= nr_visible)
		first_visible = cursor - nr_visible + 1;

	draw_line(line++, text, A_BOLD);
	for (size_t row = 0; row < listing->nr_rows && line < end; row++) {
		text = skip_line(text);
		if (row >= first_visible)
			draw_line(line++, text, row == cursor ? A_REVERSE : A_NORMAL);
	}
	return line;
}

static void draw(const struct top *top)
{
	const int help_line = LINES - 1;

	erase();
	if (top->listing.summary)
		draw_line(SUMMARY_LINE, top->listing.summary, A_NORMAL);
	mvaddstr(TITLE_LINE, 0, views[top->view].title);
	if (top->domain != ALL_DOMAINS)
		printw(" of domain %u", top->domain);

	if (top->view == DOMAINS) {
		const int blank_line = draw_table(&top->listing, TABLE_LINE, LINES / 2, top->cursor);

		draw_table(&top->functions, blank_line + 1, help_line, NO_CURSOR);
	} else {
		draw_table(&top->listing, TABLE_LINE, help_line, top->cursor);
	}
	mvaddnstr(help_line, 0, "Enter:its domain Esc:back d:domains f:functions p:processes i:images v:vCPUs q:quit",
		  COLS - 1);
	refresh();
}

static void select_view(struct top *top, enum view view, unsigned int domain)
{
	top->view = view;
	top->domain = view == DOMAINS ? ALL_DOMAINS : domain;
	top->cursor = 0;
	top->is_stale = true;
}

static void handle_key(struct top *top, int key)
{
	switch (key) {
	case 'q':
	case CONTROL_C:
		top->should_quit = true;
		break;
	case KEY_DOWN:
	case 'j':
		if (top->cursor + 1 < top->listing.nr_rows)
			top->cursor++;
		break;
	case KEY_UP:
	case 'k':
		if (top->cursor > 0)
			top->cursor--;
		break;
	case '\r':
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
		if (top->cursor < top->listing.nr_rows)
			select_view(top, top->view == DOMAINS ? FUNCTIONS : top->view,
				    top->listing.domains[top->cursor]);
		break;
	case ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
		select_view(top, DOMAINS, ALL_DOMAINS);
		break;
	default:
		for (enum view view = 0; view < NR_VIEWS; view++)
			if (key == views[view].key)
				select_view(top, view, top->domain);
	}
}

/* Fill a listing with that view of the chosen domain. */
static bool load_listing(const struct top *top, enum view view, struct listing *listing, struct xp_error *error)
{
	struct xp_report_options settings = {
		.format = XP_FORMAT_BRIEF,
		.keys = views[view].by,
		.max_rows = LISTING_MAX_ROWS,
	};
	struct xp_report *report;
	char domain[16];

	if (top->domain != ALL_DOMAINS) {
		snprintf(domain, sizeof(domain), "%u", top->domain);
		settings.domains = domain;
	}
	listing_clear(listing);
	if (top->live) {
		report = xp_live_report(top->live, &settings, error);
	} else {
		settings.input = reading.inputs[0];
		settings.more_inputs = reading.inputs + 1;
		settings.time = reading.settings.time;
		settings.images = top->images;
		report = xp_report_open(&settings, error);
	}
	if (!report)
		return false;

	const bool ok = listing_fill(listing, report, error);

	xp_report_close(report);
	return ok;
}

static bool update(struct top *top, struct xp_error *error)
{
	bool ok = load_listing(top, top->view, &top->listing, error);

	/* The chosen domain may have gone. */
	if (!ok && top->domain != ALL_DOMAINS) {
		top->domain = ALL_DOMAINS;
		ok = load_listing(top, top->view, &top->listing, error);
	}
	if (!ok)
		return false;
	if (top->view == DOMAINS && !load_listing(top, FUNCTIONS, &top->functions, error))
		return false;
	if (top->cursor >= top->listing.nr_rows)
		top->cursor = MAX(top->listing.nr_rows, 1) - 1;
	top->is_stale = false;
	return true;
}

/* Sampling goes on meanwhile. A recording that is browsed does not change, so there only a key ends the wait. */
static bool wait_for_key(struct top *top, uint64_t deadline_ns, struct xp_error *error)
{
	struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};

	if (top->live)
		return xp_live_wait(top->live, keyboard.fd, cli_ms_until(deadline_ns), error);
	poll(&keyboard, 1, -1);
	return true;
}

static bool handle_pending_keys(struct top *top, struct xp_error *error)
{
	for (int key = getch(); key != ERR; key = getch()) {
		handle_key(top, key);
		/* The next key may choose a row of the new view. */
		if (top->is_stale && !update(top, error))
			return false;
	}
	return true;
}

static bool terminal_has_hung_up(void)
{
	struct pollfd terminal = {.fd = STDIN_FILENO};

	return poll(&terminal, 1, 0) > 0;
}

static bool event_loop(struct top *top, struct xp_error *error)
{
	uint64_t next_update_ns = 0;

	while (!top->should_quit && !terminal_has_hung_up()) {
		if (top->is_stale || (top->live && cli_now_ns() >= next_update_ns)) {
			if (!update(top, error))
				return false;
			next_update_ns = cli_now_ns() + top->interval_ns;
		}
		draw(top);
		if (!wait_for_key(top, next_update_ns, error))
			return false;
		if (!handle_pending_keys(top, error))
			return false;
	}
	return true;
}

static bool run_on_terminal(struct top *top, struct xp_error *error)
{
	setlocale(LC_CTYPE, "");
	if (!newterm(NULL, stdout, stdin)) {
		cli_set_error(error, XP_ERROR_UNSUPPORTED,
			      "this kind of terminal is unknown; set TERM, for example to xterm");
		return false;
	}
	raw();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);

	const bool ok = event_loop(top, error);

	endwin();
	return ok;
}

static void show_notice(void *context, const char *text)
{
	if (stdscr)
		mvaddnstr(NOTICE_LINE, 0, text, COLS);
	else
		cli_listener.notice(context, text);
}

static int run_top(const char *const *operands)
{
	struct xp_record_options settings = sampling_settings();
	struct top top = {
		.images = settings.images,
		.interval_ns = cli_seconds(delay, "delay"),
		.view = DOMAINS,
		.domain = ALL_DOMAINS,
		.is_stale = true,
	};
	const uint64_t window_ns = cli_seconds(window, "window");
	struct xp_error error;

	(void)operands;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		cli_die("top needs a terminal; in a script, use record and report");
	if (!reading.inputs && reading.settings.time)
		cli_die("--time is for browsing with -i; a live view has --window");
	if (!reading.inputs) {
		settings.listener.notice = show_notice;
		top.live = xp_live_open(&settings, window_ns, &error);
		cli_check(top.live != NULL, &error);
	}

	const bool ok = run_on_terminal(&top, &error);

	listing_clear(&top.listing);
	listing_clear(&top.functions);
	xp_live_close(top.live);
	cli_check(ok, &error);
	return EXIT_SUCCESS;
}

const struct command top_command = {
	.name = "top",
	.syntax.usage = "[OPTION]...",
	.syntax.summary = "show live where the time goes",
	.syntax.details = INPUT_DETAILS,
	.syntax.options = options,
	.syntax.examples = {{"Watch the host, with guests named from their memory.", "xenoprof top --introspect"},
			    {"Browse a recording.", "xenoprof top -i xenoprof.data"}},
	.syntax.handle_option = handle_sampling_option,
	.run = run_top,
};
