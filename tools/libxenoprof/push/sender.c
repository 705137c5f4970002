// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends each file once, and decides when to try again and when to give up. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "push/sender.h"
#include "recording/series.h"

/* The pause before another try doubles, up to a limit. Only a new token cuts the long one short. */
enum { FIRST_PAUSE_MS = 500, LONGEST_PAUSE_MS = 30000, MISCONFIGURED_PAUSE_MS = 300000, TOKEN_CHECK_MS = 1000 };
/* Each comes to about an hour, after which Pyroscope would find the profile too old anyway. */
enum { MAX_FAILURES = 120, MAX_MISCONFIGURED = 12 };
enum { NICENESS = 10, PLACE_SIZE = 64 };

/* The sender's state. */
struct sender {
	struct xp_store *store;
	const char *base;
	struct xp_push_order order; /* the latest */
	int place_fd;		    /* of .BASE.pushed */
	uint64_t done, nr_pieces;   /* the last file that has been dealt with, and the pieces of the next */
	bool is_in_trouble;	    /* the user has been told that files are waiting */
};

static XP_PRINTF(3) void tell(const struct sender *sender, enum xp_notice_kind kind, const char *format, ...)
{
	struct xp_push_news news = {.done = sender->done, .kind = kind};
	va_list arguments;

	va_start(arguments, format);
	xp_format_message(news.text, format, arguments);
	va_end(arguments);
	send(STDIN_FILENO, &news, sizeof(news), MSG_NOSIGNAL);
}

/* Wait that long for an order, and take all that have come. With no recorder, the sender ends. */
static void take_orders(struct sender *sender, int timeout_ms)
{
	struct pollfd socket = {.fd = STDIN_FILENO, .events = POLLIN};

	for (; poll(&socket, 1, timeout_ms) > 0; timeout_ms = 0)
		if (recv(STDIN_FILENO, &sender->order, sizeof(sender->order), 0) != sizeof(sender->order))
			_exit(EXIT_SUCCESS);
}

/* Always of one size, so that it can be written on a full disk too. */
static void save_place(struct sender *sender, uint64_t done, uint64_t nr_pieces)
{
	char text[PLACE_SIZE];
	const int size = snprintf(text, sizeof(text), "%020" PRIu64 " %020" PRIu64 "\n", done, nr_pieces);

	sender->done = done;
	sender->nr_pieces = nr_pieces;
	if (pwrite(sender->place_fd, text, (size_t)size, 0) != size || fdatasync(sender->place_fd))
		tell(sender, XP_NOTICE_PUSH_FAILED,
		     "Cannot note which files of %s have been sent: %s. After a restart, some may go twice.",
		     sender->base, strerror(errno));
	tell(sender, XP_NOTICE_PUSH, "%s", "");
}

/* The sender of a recorder that was killed may still be at its last request. */
static void load_place(struct sender *sender)
{
	const char *name = xp_basename(sender->base);
	char path[PATH_MAX];
	char text[PLACE_SIZE] = "";
	char *rest;

	snprintf(path, sizeof(path), "%.*s.%s.pushed", (int)(name - sender->base), sender->base, name);
	sender->place_fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
	if (sender->place_fd < 0) {
		tell(sender, XP_NOTICE_PUSH_FAILED, "Nothing is sent, because %s cannot be opened: %s.", path,
		     strerror(errno));
		_exit(EXIT_FAILURE);
	}
	flock(sender->place_fd, LOCK_EX);
	if (read(sender->place_fd, text, sizeof(text) - 1) < 0)
		*text = 0;

	const uint64_t done = strtoull(text, &rest, 10);

	/* A number beyond the last is of an earlier series, which has been removed. */
	if (done <= sender->order.finished)
		save_place(sender, done, done < sender->order.finished ? strtoull(rest, NULL, 10) : 0);
	else
		save_place(sender, 0, 0);
}

static void pause_before_retry(struct sender *sender, enum xp_answer answer, unsigned int nr_tries)
{
	const uint64_t doubled_ms = (uint64_t)FIRST_PAUSE_MS << MIN(nr_tries - 1, 16);
	const uint64_t ms =
		answer == XP_ANSWER_MISCONFIGURED ? MISCONFIGURED_PAUSE_MS : MIN(doubled_ms, LONGEST_PAUSE_MS);
	/* So that a fleet does not come back all at once. */
	const uint64_t jitter_ns = xp_monotonic_ns() % XP_NS_PER_MS * (ms / 4);
	const uint64_t end = xp_monotonic_ns() + ms * XP_NS_PER_MS - jitter_ns;

	for (uint64_t now = xp_monotonic_ns(); now < end && !sender->order.is_last; now = xp_monotonic_ns()) {
		take_orders(sender, (int)MIN(howmany(end - now, XP_NS_PER_MS), TOKEN_CHECK_MS));
		if (answer == XP_ANSWER_MISCONFIGURED && xp_store_has_new_token(sender->store))
			return;
	}
}

static bool is_hopeless(enum xp_answer answer, unsigned int nr_tries)
{
	if (answer == XP_ANSWER_FAILED)
		return nr_tries >= MAX_FAILURES;
	if (answer == XP_ANSWER_MISCONFIGURED)
		return nr_tries >= MAX_MISCONFIGURED;
	return answer == XP_ANSWER_REFUSED;
}

static void tell_of_trouble(struct sender *sender, enum xp_answer answer, const char *why)
{
	const char *advice =
		answer == XP_ANSWER_MISCONFIGURED ? " Check its address, its certificate and the token." : "";

	sender->is_in_trouble = true;
	tell(sender, XP_NOTICE_PUSH_FAILED, "Cannot send to %s: %.500s.%s Finished files wait on the disk.",
	     xp_store_name(sender->store), why, advice);
}

/* Returns once the body has been stored or given up. In the end it gets one more try, and then stays for the next run.
 */
static void send_body(struct sender *sender, const char *path, const struct xp_body *body)
{
	enum xp_answer last_answer = XP_ANSWER_STORED;
	unsigned int nr_tries = 0;
	struct xp_error why;

	for (;;) {
		const bool is_last_try = sender->order.is_last;
		const enum xp_answer answer = xp_store_send(sender->store, body, &why);

		if (answer == XP_ANSWER_STORED)
			break;
		nr_tries = answer == last_answer ? nr_tries + 1 : 1;
		last_answer = answer;
		if (is_hopeless(answer, nr_tries)) {
			tell(sender, XP_NOTICE_PUSH_FAILED, "%s refused %s, which is not sent again: %.500s.",
			     xp_store_name(sender->store), path, why.message);
			return;
		}
		if (!sender->is_in_trouble || (nr_tries == 1 && answer == XP_ANSWER_MISCONFIGURED))
			tell_of_trouble(sender, answer, why.message);
		if (is_last_try)
			_exit(EXIT_SUCCESS);
		pause_before_retry(sender, answer, nr_tries);
	}
	if (sender->is_in_trouble)
		tell(sender, XP_NOTICE_PUSH, "%s takes files again.", xp_store_name(sender->store));
	sender->is_in_trouble = false;
}

static void send_file(struct sender *sender, const char *path)
{
	struct xp_buffer packed = {0};
	struct xp_error why;
	struct xp_body body;

	if (!xp_make_bodies(path, xp_store_host(sender->store), &packed, &why)) {
		tell(sender, XP_NOTICE_PUSH_FAILED, "%s could not be read, and is not sent: %.500s.", path,
		     why.message);
		packed.size = 0;
	}

	struct xp_cursor rest = {.at = packed.data, .end = packed.size ? packed.data + packed.size : packed.data};

	for (uint64_t piece = 0; xp_next_body(&rest, &body); piece++) {
		if (piece < sender->nr_pieces)
			continue;
		send_body(sender, path, &body);
		if (rest.at != rest.end)
			save_place(sender, sender->done, piece + 1);
	}
	xp_buffer_free(&packed);
}

/* Go on to the next file that is there. */
static void skip_missing_files(struct sender *sender)
{
	struct xp_series_names names = {0};
	uint64_t last_missing = sender->order.finished;

	xp_series_list(sender->base, &names, NULL);
	xp_each (name, &names.all)
		if (name->number > sender->done + 1)
			last_missing = MIN(last_missing, name->number - 1);
	free(names.all.items);

	if (sender->done)
		tell(sender, XP_NOTICE_PUSH_FAILED,
		     "%" PRIu64 " of the files of %s were removed before they could be sent. To keep more, raise the "
		     "bound on the series.",
		     last_missing - sender->done, sender->base);
	save_place(sender, last_missing, 0);
}

static void deal_with_next_file(struct sender *sender)
{
	const uint64_t number = sender->done + 1;
	char path[PATH_MAX];

	if (!xp_series_path(sender->base, (struct xp_series_name){.number = number}, path, NULL) ||
	    access(path, F_OK)) {
		skip_missing_files(sender);
		return;
	}
	if (xp_series_kinship(sender->base, number) == XP_OWN_FILE)
		send_file(sender, path);
	save_place(sender, number, 0);
}

void xp_run_sender(struct xp_store *store, const char *base)
{
	struct sender sender = {.store = store, .base = base};

	/* Lest a library print into a socket that has been given one of these numbers. */
	if (open("/dev/null", O_WRONLY) != STDOUT_FILENO || dup(STDOUT_FILENO) != STDERR_FILENO)
		_exit(EXIT_FAILURE);
	signal(SIGCHLD, SIG_DFL);
	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), NICENESS));

	take_orders(&sender, -1);
	load_place(&sender);
	while (sender.done < sender.order.finished || !sender.order.is_last) {
		if (sender.done < sender.order.finished)
			deal_with_next_file(&sender);
		xp_take_out_of_memory();
		take_orders(&sender, sender.done < sender.order.finished || sender.order.is_last ? 0 : -1);
	}
	_exit(EXIT_SUCCESS);
}
