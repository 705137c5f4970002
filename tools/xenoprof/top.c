// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof top: the screen and its keys. */
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "browser.h"
#include "reading.h"
#include "sampling.h"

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
	SOURCE_DIR_OPTION,
	CLI_GROUP("Sampling", sampling_options),
	CLI_END,
};

/* The screen. */
struct top {
	struct browser browser;
	uint64_t interval_ns;
	bool should_quit;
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

/* Code has no row to choose, so the cursor is the first line that shows. */
static void draw_code(const struct listing *listing, int end, size_t cursor)
{
	const char *text = listing->table ? listing->table : "";

	for (size_t row = 0; row < cursor; row++)
		text = skip_line(text);
	for (int line = TABLE_LINE; line < end; line++) {
		draw_line(line, text, A_NORMAL);
		text = skip_line(text);
	}
}

static const char *help_for(enum view view)
{
	switch (view) {
	case FUNCTIONS:
		return "Enter:callers a:annotate Esc:back d:domains p:processes i:images v:vCPUs q:quit";
	case CALLERS:
		return "Enter:its callers a:annotate it Esc:back f:functions d:domains q:quit";
	case HOT_CODE:
		return "a:the whole function Esc:back f:functions d:domains q:quit";
	case ALL_CODE:
		return "PgDn,PgUp:scroll a:the hottest parts Esc:back f:functions d:domains q:quit";
	default:
		return "Enter:its domain Esc:back d:domains f:functions p:processes i:images v:vCPUs q:quit";
	}
}

static void draw_title(const struct place *place)
{
	mvaddstr(TITLE_LINE, 0, view_title(place->view));
	if (place->symbol)
		printw(" of %.*s", COLS / 2, place->symbol);
	if (place->domain != ALL_DOMAINS)
		printw(" %s domain %u", place->symbol ? "in" : "of", place->domain);
}

static void draw(const struct browser *browser)
{
	const struct place *place = &browser->place;
	const int help_line = LINES - 1;

	erase();
	if (browser->listing.summary)
		draw_line(SUMMARY_LINE, browser->listing.summary, A_NORMAL);
	draw_title(place);

	if (browser->has_failed) {
		mvaddstr(TABLE_LINE, 0, browser->failure.message);
	} else if (place->view == DOMAINS) {
		const int blank_line = draw_table(&browser->listing, TABLE_LINE, LINES / 2, place->cursor);

		draw_table(&browser->functions, blank_line + 1, help_line, NO_CURSOR);
	} else if (view_shows_code(place->view)) {
		draw_code(&browser->listing, help_line, place->cursor);
	} else {
		draw_table(&browser->listing, TABLE_LINE, help_line, place->cursor);
	}
	mvaddnstr(help_line, 0, help_for(place->view), COLS - 1);
	refresh();
}

/* For the rows of a table. */
static int table_lines(void)
{
	return MAX(LINES - TABLE_LINE - 2, 1);
}

static void handle_key(struct top *top, int key)
{
	struct browser *browser = &top->browser;

	switch (key) {
	case 'q':
	case CONTROL_C:
		top->should_quit = true;
		break;
	case KEY_DOWN:
	case 'j':
		browser_move(browser, 1);
		break;
	case KEY_UP:
	case 'k':
		browser_move(browser, -1);
		break;
	case KEY_NPAGE:
	case ' ':
		browser_move(browser, table_lines());
		break;
	case KEY_PPAGE:
		browser_move(browser, -table_lines());
		break;
	case '\r':
	case '\n':
	case KEY_ENTER:
	case KEY_RIGHT:
		browser_enter(browser);
		break;
	case 'a':
		browser_annotate(browser);
		break;
	case ESCAPE:
	case KEY_LEFT:
	case KEY_BACKSPACE:
		browser_go_back(browser);
		break;
	case KEY_RESIZE:
		browser->is_stale = true;
		break;
	default:
		browser_choose_view(browser, key);
	}
}

static bool update(struct top *top, struct xp_error *error)
{
	return browser_update(&top->browser, (unsigned int)table_lines(), (unsigned int)COLS, error);
}

/* Sampling goes on meanwhile. A recording that is browsed does not change, so there only a key ends the wait. */
static bool wait_for_key(struct top *top, uint64_t deadline_ns, struct xp_error *error)
{
	struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};

	if (top->browser.live)
		return xp_live_wait(top->browser.live, keyboard.fd, cli_ms_until(deadline_ns), error);
	poll(&keyboard, 1, -1);
	return true;
}

static bool handle_pending_keys(struct top *top, struct xp_error *error)
{
	for (int key = getch(); key != ERR; key = getch()) {
		handle_key(top, key);
		/* The next key may choose a row of the new view. */
		if (top->browser.is_stale && !update(top, error))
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
		const bool is_due = cli_now_ns() >= next_update_ns;
		const bool must_update = top->browser.is_stale || (is_due && browser_is_live(&top->browser));

		if (must_update && !update(top, error))
			return false;
		if (must_update || is_due)
			next_update_ns = cli_now_ns() + top->interval_ns;
		draw(&top->browser);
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
		.browser = {.images = settings.images,
			    .place = {.view = DOMAINS, .domain = ALL_DOMAINS},
			    .is_stale = true},
		.interval_ns = cli_seconds(delay, "delay"),
	};
	const uint64_t window_ns = cli_seconds(window, "window");
	struct xp_error error;

	(void)operands;
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		cli_die("top needs a terminal; in a script, use record and report");
	if (!reading.inputs && reading.settings.time)
		cli_die("--time is for browsing with -i; a live view has --window");
	if (reading.inputs) {
		cli_check(browser_open_input(&top.browser, &error), &error);
	} else {
		settings.listener.notice = show_notice;
		top.browser.live = xp_live_open(&settings, window_ns, &error);
		cli_check(top.browser.live != NULL, &error);
	}

	const bool ok = run_on_terminal(&top, &error);

	browser_close(&top.browser);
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
