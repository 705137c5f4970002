// SPDX-License-Identifier: GPL-2.0-or-later
/* Starts the symbol reader, queues its requests, and replaces it when it fails. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/kept/reader.h"

/* For one request. */
#define PATIENCE_NS (60 * XP_NS_PER_SECOND)

/* The last bounds the time for which a reader that has been subverted can hold up a collection. */
enum { MAX_PENDING = 4096, MAX_UNSENT_FDS = 32, MAX_REPLIES_AT_ONCE = 512 };

/* A request that has not ended. */
struct xp_pending_request {
	struct xp_asker asker;
	struct xp_buffer bytes; /* until it is sent, like the descriptors */
	size_t nr_fds;
	int fds[XP_MAX_REQUEST_FDS];
};

static void drop_content(struct xp_pending_request *pending)
{
	while (pending->nr_fds)
		close(pending->fds[--pending->nr_fds]);
	xp_buffer_free(&pending->bytes);
}

static void tell_end(const struct xp_asker *asker, enum xp_outcome outcome)
{
	if (asker->end)
		asker->end(asker->subject, outcome);
}

static void end_process(struct xp_symbol_reader *reader, enum xp_outcome of_first)
{
	if (reader->pid) {
		kill(reader->pid, SIGKILL);
		close(reader->socket);
		TEMP_FAILURE_RETRY(waitpid(reader->pid, NULL, 0));
	}
	xp_each (pending, &reader->pending) {
		drop_content(pending);
		tell_end(&pending->asker, pending == reader->pending.items ? of_first : XP_LOST);
	}
	free(reader->pending.items);
	*reader = (struct xp_symbol_reader){.arch = reader->arch, .life = reader->life + 1};
}

void xp_symbol_reader_stop(struct xp_symbol_reader *reader)
{
	end_process(reader, XP_LOST);
}

static bool start_process(struct xp_symbol_reader *reader)
{
	const pid_t pid = xp_fork_helper(SOCK_SEQPACKET, &reader->socket);

	if (!pid)
		xp_serve_symbols(reader->arch);
	reader->pid = MAX(pid, 0);
	return reader->pid;
}

static bool send_request(int socket, const struct xp_pending_request *pending)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(pending->fds))] = {0};
	const size_t rights_size = pending->nr_fds * sizeof(*pending->fds);
	struct iovec data = {.iov_base = pending->bytes.data, .iov_len = pending->bytes.size};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};

	if (rights_size) {
		struct cmsghdr *rights = (struct cmsghdr *)control;

		*rights = (struct cmsghdr){
			.cmsg_len = CMSG_LEN(rights_size),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS,
		};
		memcpy(CMSG_DATA(rights), pending->fds, rights_size);
		message.msg_control = control;
		message.msg_controllen = CMSG_SPACE(rights_size);
	}
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

static void send_waiting(struct xp_symbol_reader *reader)
{
	for (; reader->nr_sent < reader->pending.count; reader->nr_sent++) {
		struct xp_pending_request *pending = &reader->pending.items[reader->nr_sent];

		if (!send_request(reader->socket, pending))
			return;
		reader->nr_unsent_fds -= pending->nr_fds;
		drop_content(pending);
	}
}

static bool has_room(const struct xp_symbol_reader *reader, size_t nr_fds)
{
	return reader->pending.count < MAX_PENDING && reader->nr_unsent_fds + nr_fds <= MAX_UNSENT_FDS;
}

bool xp_symbol_reader_ask(struct xp_symbol_reader *reader, const struct xp_request *request, struct xp_asker asker)
{
	struct xp_pending_request pending = {.asker = asker, .nr_fds = request->nr_fds};
	struct xp_pending_request *slot = NULL;

	memcpy(pending.fds, request->fds, sizeof(pending.fds));
	xp_put(&pending.bytes, &request->head, sizeof(request->head));
	if (request->body_size)
		xp_put(&pending.bytes, request->body, request->body_size);
	if (!pending.bytes.failed && has_room(reader, pending.nr_fds) && (reader->pid || start_process(reader)))
		slot = xp_push(&reader->pending);
	if (!slot) {
		drop_content(&pending);
		return false;
	}
	*slot = pending;
	reader->nr_unsent_fds += pending.nr_fds;
	if (reader->pending.count == 1)
		reader->progress_at = xp_monotonic_ns();
	send_waiting(reader);
	return true;
}

static void take_reply(struct xp_symbol_reader *reader, const uint8_t *reply, size_t size)
{
	const struct xp_asker asker = reader->pending.items->asker;

	if (size > 1 && asker.take)
		asker.take(asker.subject, asker.file, &(struct xp_cursor){.at = reply + 1, .end = reply + size});
	if (*reply == XP_REPLY_MORE)
		return;
	reader->progress_at = xp_monotonic_ns();
	reader->nr_sent--;
	reader->pending.count--;
	memmove(reader->pending.items, reader->pending.items + 1,
		reader->pending.count * XP_ITEM_SIZE(&reader->pending));
	tell_end(&asker, *reply == XP_REPLY_DONE ? XP_ANSWERED : XP_REFUSED);
}

void xp_symbol_reader_serve(struct xp_symbol_reader *reader)
{
	uint8_t reply[XP_MAX_REPLY_SIZE];

	for (unsigned int i = 0; i < MAX_REPLIES_AT_ONCE && reader->pending.count; i++) {
		send_waiting(reader);

		const ssize_t size = recv(reader->socket, reply, sizeof(reply), MSG_DONTWAIT);

		if (size < 0 && errno == EAGAIN)
			break;
		if (size > 0 && reader->nr_sent)
			take_reply(reader, reply, (size_t)size);
		/* A reader that has died with requests unread says so once, and its last replies follow. */
		else if (size >= 0 || errno != ECONNRESET)
			end_process(reader, reader->nr_sent ? XP_FATAL : XP_LOST);
	}
	if (reader->pending.count && xp_monotonic_ns() - reader->progress_at > PATIENCE_NS)
		end_process(reader, XP_FATAL);
}

bool xp_symbol_reader_owes(const struct xp_symbol_reader *reader, uint64_t file)
{
	xp_each (pending, &reader->pending)
		if (pending->asker.file == file)
			return true;
	return false;
}

void xp_symbol_reader_wait(struct xp_symbol_reader *reader, uint64_t deadline)
{
	for (uint64_t now = xp_monotonic_ns(); reader->pending.count && now < deadline; now = xp_monotonic_ns()) {
		poll(&(struct pollfd){.fd = reader->socket, .events = POLLIN}, 1,
		     (int)((deadline - now) / XP_NS_PER_MS) + 1);
		xp_symbol_reader_serve(reader);
	}
}
