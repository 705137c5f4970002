// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the sender, gives it its orders, and ends it. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "push/pusher.h"
#include "push/sender.h"

/* In the end: how long the sender may be silent, and how long it has in all. */
enum { LAST_SILENCE_MS = 3000 };
#define LAST_WAIT_NS (15 * XP_NS_PER_SECOND)

/* The store, and the child that sends to it. */
struct xp_pusher {
	struct xp_store *store;
	char *base;
	struct xp_notifier notifier;
	pid_t sender; /* or 0 */
	int socket;
	uint64_t ordered; /* the last file of the last order; XP_FOREVER before the first */
	uint64_t done;
};

/* Sets errno. */
static bool spawn_sender(struct xp_pusher *pusher)
{
	const pid_t pid = xp_fork_helper(SOCK_SEQPACKET, &pusher->socket);

	if (!pid)
		xp_run_sender(pusher->store, pusher->base);
	if (pid < 0)
		return false;
	pusher->sender = pid;
	return true;
}

static void end_sender(struct xp_pusher *pusher)
{
	if (!pusher->sender)
		return;
	kill(pusher->sender, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pusher->sender, NULL, 0));
	close(pusher->socket);
	pusher->sender = 0;
}

static bool check_options(const struct xp_record_options *options, struct xp_error *error)
{
	if (!options->push_url)
		return xp_fail_option(error, XP_OPTION_PUSH,
				      "labels, a token, a tenant and certificates are for a store; give %s too",
				      xp_option_name(XP_OPTION_PUSH));
	if (!options->rotate_ns)
		return xp_fail_option(error, XP_OPTION_PUSH, "%s sends the files of a series; give `rotate_ns` too",
				      xp_option_name(XP_OPTION_PUSH));
	if (options->keep == 1)
		return xp_fail_option(error, XP_OPTION_KEEP,
				      "with a %s of 1, each file would be removed before it is sent; keep more",
				      xp_option_name(XP_OPTION_KEEP));
	return true;
}

/* The child is made now, while this process is small and has no other thread. */
static bool set_up(struct xp_pusher *pusher, const struct xp_record_options *options, struct xp_error *error)
{
	pusher->ordered = XP_FOREVER;
	pusher->store = xp_store_open(options, error);
	if (!pusher->store)
		return false;
	pusher->base = xp_strdup(options->output);
	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (!spawn_sender(pusher))
		return xp_fail_errno(error, "cannot start a helper: %s", strerror(errno));
	return true;
}

bool xp_pusher_open(struct xp_pusher **pusher, const struct xp_record_options *options,
		    const struct xp_notifier *notifier, struct xp_error *error)
{
	const bool has_labels = options->labels && *options->labels;

	if (!options->push_url && !has_labels && !options->push_token_file && !options->push_tenant &&
	    !options->push_ca_file)
		return true;
	if (!check_options(options, error))
		return false;
	*pusher = xp_alloc(sizeof(**pusher));
	if (!*pusher)
		return xp_no_memory(error);
	(*pusher)->notifier = *notifier;
	return set_up(*pusher, options, error);
}

/* Returns whether any came in that time. A sender that has ended is reaped. */
static bool take_news(struct xp_pusher *pusher, int timeout_ms)
{
	struct pollfd socket = {.fd = pusher->socket, .events = POLLIN};
	struct xp_push_news news;

	if (!pusher->sender || TEMP_FAILURE_RETRY(poll(&socket, 1, timeout_ms)) <= 0)
		return false;
	if (recv(pusher->socket, &news, sizeof(news), 0) != sizeof(news)) {
		end_sender(pusher);
		return false;
	}
	pusher->done = news.done;
	if (*news.text)
		xp_notify(&pusher->notifier,
			  (struct xp_raw_notice){.kind = news.kind, .subject = pusher->base, .text = news.text});
	return true;
}

/* A sender that has died is replaced. */
static void give_order(struct xp_pusher *pusher, struct xp_push_order order)
{
	if (!pusher->sender && !spawn_sender(pusher))
		return;
	if (send(pusher->socket, &order, sizeof(order), MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof(order))
		pusher->ordered = order.finished;
}

void xp_pusher_update(struct xp_pusher *pusher, uint64_t finished)
{
	if (!pusher)
		return;
	while (take_news(pusher, 0))
		continue;
	if (finished != XP_FOREVER && finished != pusher->ordered)
		give_order(pusher, (struct xp_push_order){.finished = finished});
}

static void send_the_rest(struct xp_pusher *pusher, uint64_t finished)
{
	const uint64_t end = xp_monotonic_ns() + LAST_WAIT_NS;

	xp_pusher_update(pusher, XP_FOREVER);
	give_order(pusher, (struct xp_push_order){.finished = finished, .is_last = true});
	while (take_news(pusher, LAST_SILENCE_MS) && xp_monotonic_ns() < end)
		continue;
	if (pusher->done < finished)
		xp_notifyf(
			&pusher->notifier, XP_NOTICE(PUSH_FAILED, .subject = pusher->base),
			"The last files of %s have not been sent. They will be, when it is next recorded and pushed.",
			pusher->base);
}

void xp_pusher_close(struct xp_pusher *pusher, uint64_t finished)
{
	if (!pusher)
		return;
	if (finished != XP_FOREVER)
		send_the_rest(pusher, finished);
	end_sender(pusher);
	xp_store_close(pusher->store);
	free(pusher->base);
	free(pusher);
}
