// SPDX-License-Identifier: GPL-2.0-or-later
/* xenoprof top: the screen and its keys. */
#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "commands.h"
#include "api/live.h"

enum { FIRST_ROW = 4, ESCAPE = 27, ESCAPE_MS = 50 };

static const char *input, *delay, *window;

static const struct poptOption options[] = {
	CLI_TEXT("input", 'i', &input, "browse a recording, and sample nothing", "FILE"),
	CLI_TEXT("delay", 'd', &delay, "the time between updates (2)", "SECONDS"),
	CLI_TEXT("window", 0, &window, "how far back it looks (5)", "SECONDS"),
	{NULL, 0, POPT_ARG_INCLUDE_TABLE, sampling_options, 0, "Sampling:", NULL},
	CLI_END,
};

static const struct choice {
	char key;
	const char *title, *keys;
} choices[] = {
	{'d', "Domains", "domain"},	      {'f', "Functions", "domain,image,symbol"},
	{'p', "Processes", "domain,process"}, {'i', "Images", "domain,image"},
	{'v', "vCPUs", "domain,vcpu"},
};

struct state {
	struct xp_screen screens[2]; /* the chosen view; under the domains, the functions */
	const struct choice *choice;
	uint32_t domain;
	size_t cursor;
	bool is_stale, is_over;
};

/* Its titles are bold. Returns the line after it. */
static int draw_table(const char *table, int line, int end, size_t cursor)
{
	const size_t room = (size_t)MAX(end - line - 1, 1),
		     skipped = cursor != SIZE_MAX && cursor >= room ? cursor - room + 1 : 0;

	for (size_t number = 0; table && *table && line < end; number++, table = strchr(table, '\n') + 1) {
		if (number && number <= skipped)
			continue;
		attrset(!number ? A_BOLD : number - 1 == cursor ? A_REVERSE : A_NORMAL);
		mvaddnstr(line++, 0, table, MIN((int)strcspn(table, "\n"), COLS));
	}
	attrset(A_NORMAL);
	return line;
}

static void draw(const struct state *state)
{
	const bool has_both = state->choice == choices;

	erase();
	mvaddnstr(0, 0, xp_buffer_text(&state->screens[0].summary), COLS);
	mvprintw(1, 0, state->domain == XP_NONE ? "%s" : "%s of domain %u", state->choice->title, state->domain);

	const int line =
		draw_table(state->screens[0].table, FIRST_ROW - 1, has_both ? LINES / 2 : LINES - 1, state->cursor);

	if (has_both)
		draw_table(state->screens[1].table, line + 1, LINES - 1, SIZE_MAX);
	mvaddnstr(LINES - 1, 0, "Enter:its domain Esc:back d:domains f:functions p:processes i:images v:vCPUs q:quit",
		  COLS - 1);
	refresh();
}

static void show(struct state *state, const struct choice *choice, uint32_t domain)
{
	state->choice = choice;
	state->domain = choice == choices ? XP_NONE : domain;
	state->cursor = 0;
	state->is_stale = true;
}

static void obey(struct state *state, int key)
{
	const struct xp_screen *screen = &state->screens[0];

	for (const struct choice *choice = choices; choice < choices + XP_COUNT(choices); choice++)
		if (key == choice->key)
			show(state, choice, state->domain);
	if (key == 'q' || key == ('C' & 0x1f))
		state->is_over = true;
	else if ((key == KEY_DOWN || key == 'j') && state->cursor + 1 < screen->domains.count)
		state->cursor++;
	else if ((key == KEY_UP || key == 'k') && state->cursor)
		state->cursor--;
	else if ((key == '\r' || key == '\n' || key == KEY_ENTER || key == KEY_RIGHT) &&
		 state->cursor < screen->domains.count)
		show(state, state->choice == choices ? &choices[1] : state->choice,
		     screen->domains.items[state->cursor]);
	else if (key == ESCAPE || key == KEY_LEFT || key == KEY_BACKSPACE)
		show(state, choices, XP_NONE);
}

static bool update(struct xp_live *live, struct state *state, struct xp_error *error)
{
	state->is_stale = false;
	/* The chosen domain may have gone. */
	if (state->domain != XP_NONE &&
	    !xp_live_show(live, (struct xp_view){state->choice->keys, state->domain}, &state->screens[0], error))
		state->domain = XP_NONE;
	if ((state->domain == XP_NONE &&
	     !xp_live_show(live, (struct xp_view){state->choice->keys, XP_NONE}, &state->screens[0], error)) ||
	    (state->choice == choices &&
	     !xp_live_show(live, (struct xp_view){choices[1].keys, XP_NONE}, &state->screens[1], error)))
		return false;
	state->cursor = MIN(state->cursor, MAX(state->screens[0].domains.count, 1) - 1);
	return true;
}

static bool has_hung_up(void)
{
	struct pollfd terminal = {.fd = STDIN_FILENO};

	return poll(&terminal, 1, 0) > 0;
}

static bool run(struct xp_live *live, uint64_t interval, struct xp_error *error)
{
	struct state state = {.choice = choices, .domain = XP_NONE, .is_stale = true};
	uint64_t due = 0;
	bool ok = true;

	while (ok && !state.is_over && !has_hung_up()) {
		if (state.is_stale || (!input && xp_monotonic_ns() >= due)) {
			ok = update(live, &state, error);
			due = xp_monotonic_ns() + interval;
		}
		draw(&state);
		ok = ok && xp_top_wait(live, STDIN_FILENO, due, error);
		for (int key; ok && (key = getch()) != ERR;) {
			obey(&state, key);
			ok = !state.is_stale || update(live, &state, error);
		}
	}
	xp_screen_free(&state.screens[0]);
	xp_screen_free(&state.screens[1]);
	return ok;
}

static void show_notice(void *unused, const char *text)
{
	if (stdscr)
		mvaddnstr(2, 0, text, COLS);
	else
		cli_listener.notice(unused, text);
}

int top_command(int argc, const char **argv)
{
	struct xp_error error;

	cli_parse(&(struct cli_syntax){.options = options,
				       .usage = "[OPTION]...",
				       .examples = "  xenoprof top --introspect\n  xenoprof top -i xenoprof.data\n"},
		  argc, argv);

	struct xp_record_options *settings = sampling_settings();
	const uint64_t interval = cli_seconds(delay ? delay : "2", "delay"),
		       span = cli_seconds(window ? window : "5", "window");

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		cli_die("top needs a terminal; in a script, use record and report");
	settings->listener.notice = show_notice;

	struct xp_live *live = xp_top_open(settings, input, span, &error);

	cli_check(live, &error);
	setlocale(LC_CTYPE, "");

	SCREEN *terminal = newterm(NULL, stdout, stdin);
	bool ok = terminal ||
		  xp_fail(&error, XP_ERROR_TODO, "this kind of terminal is unknown; set TERM, for example to xterm");

	if (terminal) {
		raw();
		noecho();
		keypad(stdscr, true);
		nodelay(stdscr, true);
		set_escdelay(ESCAPE_MS);
		curs_set(0);
		ok = run(live, interval, &error);
		endwin();
	}
	xp_top_close(live);
	cli_check(ok, &error);
	return 0;
}
