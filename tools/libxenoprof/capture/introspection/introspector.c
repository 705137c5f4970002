// SPDX-License-Identifier: GPL-2.0-or-later
/* The parent of the guests' readers. What they hand back is no more trusted than the guests. */
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/introspection/introspector.h"
#include "capture/introspection/reader.h"

enum { SEARCH_TRIES = 3, MAX_TABLES = 256, MAX_ORC_PER_LOOK = 4097, MAX_READY = 16 };
#define LEAST_REST_NS (100 * XP_NS_PER_MS)
#define MOST_REST_NS XP_NS_PER_SECOND
#define LOOK_LIMIT_NS (120 * XP_NS_PER_SECOND)

struct guest {
	struct xp_looks looks;
	struct xp_exchange *exchange;
	pid_t pid; /* 0 once its reader has gone */
	int socket;
	uint64_t root, began, due; /* began is 0 between looks */
	unsigned int failures, nr_tables, nr_orc;
	bool is_behind; /* a settling still waits for it */
};

struct xp_introspector {
	struct xp_sink *output;
	struct xp_unwinder *unwinder;
	struct xp_guest_memory *memory;
	int epoll;
	uint64_t offset;
	XP_VECTOR(struct guest *) guests; /* by domain */
	struct xp_buffer payload;
};

static void dismiss(struct guest *guest)
{
	if (!guest->pid)
		return;
	kill(guest->pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(guest->pid, NULL, 0));
	close(guest->socket);
	munmap(guest->exchange, sizeof(*guest->exchange));
	xp_interner_free(&guest->looks.items);
	*guest = (struct guest){.looks.domain = guest->looks.domain};
}

static void give_up(const struct xp_introspector *introspector, struct guest *guest, const char *why)
{
	xp_emit_notice(introspector->output, XP_NOTICE(OTHER),
		       "Domain %u could not be %sintrospected, so some of its samples have no names: %.300s.",
		       guest->looks.domain, guest->nr_tables ? "fully " : "", why);
	dismiss(guest);
}

static bool hire(const struct xp_introspector *introspector, struct guest *guest, const struct xenoprof_domain *domain)
{
	int ends[2];

	guest->exchange = mmap(NULL, sizeof(*guest->exchange), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (guest->exchange == MAP_FAILED)
		return false;
	if (!socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		guest->pid = xp_fork_helper(ends[1]);
		if (!guest->pid)
			xp_read_guest(guest->exchange, domain->type == XENOPROF_TYPE_PV, domain->syscall_entry,
				      introspector->unwinder);
		close(ends[1]);
		guest->socket = ends[0];
		if (guest->pid > 0) {
			/* The next child must not see this guest. */
			madvise(guest->exchange, sizeof(*guest->exchange), MADV_DONTFORK);
			epoll_ctl(introspector->epoll, EPOLL_CTL_ADD, guest->socket,
				  &(struct epoll_event){.events = EPOLLIN, .data.ptr = guest});
			return true;
		}
		close(ends[0]);
		guest->pid = 0;
	}
	munmap(guest->exchange, sizeof(*guest->exchange));
	return false;
}

void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain)
{
	if (!domain->syscall_entry || !domain->root ||
	    (domain->domid >= introspector->guests.count && !xp_resize(&introspector->guests, domain->domid + 1U)))
		return;

	struct guest **guest = &introspector->guests.items[domain->domid];

	if (!*guest && (*guest = calloc(1, sizeof(**guest)))) {
		(*guest)->looks.domain = domain->domid;
		if (!hire(introspector, *guest, domain))
			give_up(introspector, *guest, strerror(errno));
	}
	if (*guest)
		(*guest)->root = domain->root;
}

void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain)
{
	if (domain < introspector->guests.count && introspector->guests.items[domain])
		dismiss(introspector->guests.items[domain]);
}

static void answer(const struct guest *guest)
{
	send(guest->socket, &(struct xp_message){.address = guest->root}, sizeof(struct xp_message),
	     MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool give_frames(const struct xp_introspector *introspector, const struct guest *guest, uint64_t count)
{
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH];

	if (!count || count > XP_MAX_BATCH)
		return false;
	memcpy(frames, guest->exchange->frames, count * sizeof(*frames));
	xp_read_frames(&(struct xp_domain_frames){introspector->memory, guest->looks.domain}, frames, count,
		       guest->exchange->payload, readable);
	memcpy(guest->exchange->readable, readable, count);
	return true;
}

/* The first is the kernel's, and the rest are its modules'. */
static bool take_table(const struct xp_introspector *introspector, struct guest *guest, struct xp_cursor in)
{
	struct xp_symtab *table = guest->nr_tables < MAX_TABLES ? xp_symtab_decode(&in) : NULL;
	char *name = table ? strdup("vmlinux") : NULL;

	if (!name) {
		xp_symtab_free(table);
		return false;
	}
	free(table->path);
	table->path = name;
	table->kind = guest->nr_tables++ ? XP_SYMTAB_MODULES : XP_SYMTAB_KERNEL_LIVE;
	table->domain = guest->looks.domain;
	table->flags = 0;
	table->since = guest->looks.began;
	table->time = xp_monotonic_ns() + introspector->offset;
	xp_emit_symtab(introspector->output, table);
	if (introspector->unwinder)
		xp_unwinder_learn(introspector->unwinder, guest->looks.domain, NULL);
	return true;
}

static bool take_orc(const struct xp_introspector *introspector, struct guest *guest, struct xp_cursor in,
		     uint64_t address)
{
	const size_t count = (size_t)(in.end - in.at) / (XP_ORC_IP_SIZE + XP_ORC_ENTRY_SIZE);
	struct xp_orc orc = {.ips_address = address};

	if (!introspector->unwinder || guest->nr_orc++ >= MAX_ORC_PER_LOOK)
		return false;
	xp_put(&orc.ips, in.at, count * XP_ORC_IP_SIZE);
	xp_put(&orc.entries, in.at + count * XP_ORC_IP_SIZE, count * XP_ORC_ENTRY_SIZE);
	xp_unwinder_learn(introspector->unwinder, guest->looks.domain, &orc);
	return true;
}

static void end_look(struct guest *guest, uint64_t rest)
{
	const uint64_t now = xp_monotonic_ns();

	/* The first look, which reads the whole kernel, says nothing of what the others cost. */
	guest->due = now + (guest->looks.ended ? MAX(rest, xp_looks_rest(&guest->looks, now - guest->began)) : rest);
	guest->began = guest->nr_orc = 0;
}

static bool obey(struct xp_introspector *introspector, struct guest *guest, const struct xp_message *message)
{
	struct xp_buffer *payload = &introspector->payload;

	if (!guest->began || message->size > XP_PAYLOAD_SIZE)
		return false;
	if (message->kind == XP_WANT_FRAMES)
		return give_frames(introspector, guest, message->size);

	/* A copy, which the child cannot change while it is parsed. */
	payload->size = 0;
	xp_put(payload, guest->exchange->payload, message->size);
	if (payload->failed)
		return false;

	const struct xp_cursor in = {payload->data, payload->data + payload->size, false};
	const uint64_t began = guest->began + introspector->offset;

	switch (message->kind) {
	case XP_FOUND_TABLE:
		return take_table(introspector, guest, in);
	case XP_FOUND_ORC:
		return take_orc(introspector, guest, in, message->address);
	case XP_FOUND_ITEMS:
		end_look(guest, LEAST_REST_NS);
		return xp_looks_add(&guest->looks, introspector->output, in, began,
				    xp_monotonic_ns() + introspector->offset);
	case XP_FOUND_NOTHING:
	case XP_FOUND_NO_LAYOUT:
		end_look(guest, MOST_REST_NS);
		if (message->kind == XP_FOUND_NO_LAYOUT || ++guest->failures == SEARCH_TRIES)
			give_up(introspector, guest, xp_buffer_text(payload));
		return true;
	default:
		return false;
	}
}

static void listen_to(struct xp_introspector *introspector, struct guest *guest)
{
	struct xp_message message;
	const ssize_t size = recv(guest->socket, &message, sizeof(message), MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size != sizeof(message) || !obey(introspector, guest, &message))
		give_up(introspector, guest, "its reader broke down, or went beyond a limit");
	else if (guest->began)
		answer(guest);
}

/* Returns whether any look is under way. */
static bool begin_looks(struct xp_introspector *introspector)
{
	const uint64_t now = xp_monotonic_ns();
	bool busy = false;

	xp_each (slot, &introspector->guests) {
		struct guest *guest = *slot;

		if (!guest || !guest->pid)
			continue;
		if (!guest->began && (now >= guest->due || guest->is_behind)) {
			guest->began = now;
			guest->is_behind = false;
			answer(guest);
		}
		if (guest->began && now - guest->began > LOOK_LIMIT_NS)
			give_up(introspector, guest, "a look into it took too long");
		busy |= guest->began != 0;
	}
	return busy;
}

static void serve_ready(struct xp_introspector *introspector, int wait_ms)
{
	struct epoll_event ready[MAX_READY];
	const int count = epoll_wait(introspector->epoll, ready, MAX_READY, wait_ms);

	for (int i = 0; i < count; i++)
		if (((struct guest *)ready[i].data.ptr)->pid)
			listen_to(introspector, ready[i].data.ptr);
}

void xp_introspector_serve(struct xp_introspector *introspector, uint64_t offset, unsigned int ms)
{
	const uint64_t end = xp_monotonic_ns() + ms * XP_NS_PER_MS;

	if (!introspector)
		return;
	introspector->offset = offset;
	serve_ready(introspector, 0);
	while (begin_looks(introspector) && xp_monotonic_ns() < end)
		serve_ready(introspector, 1);
}

static bool any_is_behind(const struct xp_introspector *introspector, uint64_t since)
{
	xp_each (guest, &introspector->guests)
		if (*guest && (*guest)->pid &&
		    ((*guest)->is_behind || ((*guest)->began && (*guest)->looks.began < since)))
			return true;
	return false;
}

void xp_introspector_sync(struct xp_introspector *introspector, uint64_t offset)
{
	const uint64_t since = xp_monotonic_ns() + offset;

	if (!introspector)
		return;
	introspector->offset = offset;
	xp_each (guest, &introspector->guests)
		if (*guest)
			(*guest)->is_behind = true;
	while (any_is_behind(introspector, since) && begin_looks(introspector))
		serve_ready(introspector, 1);
}

void xp_introspector_describe(struct xp_introspector *introspector)
{
	for (size_t i = 0; introspector && i < introspector->guests.count; i++)
		if (introspector->guests.items[i])
			xp_looks_describe(&introspector->guests.items[i]->looks, introspector->output);
}

struct xp_introspector *xp_introspector_open(struct xp_sink *output, struct xp_unwinder *unwinder, int epoll,
					     struct xp_error *error)
{
	struct xp_introspector *introspector = calloc(1, sizeof(*introspector));

	if (!introspector) {
		(void)xp_no_memory(error);
		return NULL;
	}
	*introspector = (struct xp_introspector){output, unwinder, xp_guest_memory_open(error),
						 .epoll = epoll_create1(EPOLL_CLOEXEC)};
	if (introspector->memory &&
	    (!epoll_ctl(epoll, EPOLL_CTL_ADD, introspector->epoll, &(struct epoll_event){.events = EPOLLIN}) ||
	     xp_fail(error, XP_ERROR_TODO, "cannot watch the guests' readers: %s", strerror(errno))))
		return introspector;
	xp_introspector_close(introspector);
	return NULL;
}

void xp_introspector_close(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	xp_each (guest, &introspector->guests) {
		if (*guest)
			dismiss(*guest);
		free(*guest);
	}
	free(introspector->guests.items);
	xp_buffer_free(&introspector->payload);
	xp_guest_memory_close(introspector->memory);
	if (introspector->epoll >= 0)
		close(introspector->epoll);
	free(introspector);
}
