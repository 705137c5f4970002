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

/* What a guest may cost; the tables are for each file. It has ORC tables for its kernel and for each of up to 4096
 * modules. */
enum { MAX_SEARCHES = 3, MAX_GAPS = 2, MAX_TABLES = 256, MAX_ORC_PER_SNAPSHOT = 4097 };
#define MAX_SNAPSHOT_NS (120 * XP_NS_PER_SECOND)
/* The least time to the next snapshot: after one that worked, and after one that found no kernel. */
#define MIN_DELAY_NS (100 * XP_NS_PER_MS)
#define RETRY_DELAY_NS XP_NS_PER_SECOND

/* How long sampling waits for the first snapshots; and after how long a wait at its end gets a notice. */
#define HEAD_START_NS (300 * XP_NS_PER_MS)
#define SILENT_WAIT_NS XP_NS_PER_SECOND

/* A first snapshot reads a whole kernel. With few at a time, the first guests have their names sooner. */
enum { MAX_FIRST_SNAPSHOTS = 4 };
enum { MAX_EVENTS = 16, WAIT_MS = 1 };

/* Where a guest stands with a snapshot that has been asked for. */
enum debt { OWES_NOTHING, OWES_BEGINNING, OWES_END };

/* A guest and its reader. It outlives the reader, so that a guest which has failed is not tried again. */
struct guest {
	struct xp_snapshot_log log;
	struct xp_exchange *exchange;
	struct xp_reader_config config;
	bool is_queued; /* its reader has yet to be started */
	pid_t pid;	/* of its reader, or 0 */
	int socket;
	uint64_t page_table;
	uint64_t began, due; /* this snapshot and the next, by xp_monotonic_ns(); began is 0 between two */
	unsigned int nr_failed_searches, nr_gaps, nr_tables, nr_orc;
	enum debt debt;
};

/* The readers of all guests. */
struct xp_introspector {
	struct xp_sink *sink;
	struct xp_unwinder *unwinder;
	struct xp_guest_memory *memory;
	int epoll; /* of the readers' sockets */
	uint64_t clock_offset;
	XP_VECTOR(struct guest *) guests; /* by domain; NULL for one that is not watched */
	bool has_told_of_delay;
};

static uint64_t recording_time(const struct xp_introspector *introspector)
{
	return xp_monotonic_ns() + introspector->clock_offset;
}

static bool has_reader(const struct guest *guest)
{
	return guest && guest->pid;
}

static void expect_orc(const struct xp_introspector *introspector, const struct guest *guest, bool is_expected)
{
	if (introspector->unwinder)
		xp_unwinder_expect_guest_orc(introspector->unwinder, guest->log.domain, is_expected);
}

static void reader_stop(struct guest *guest)
{
	if (has_reader(guest)) {
		kill(guest->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(guest->pid, NULL, 0));
		close(guest->socket);
		munmap(guest->exchange, sizeof(*guest->exchange));
	}
	xp_interner_free(&guest->log.items);
	*guest = (struct guest){.log.domain = guest->log.domain};
}

/* Sets errno on failure. */
static bool reader_fork(struct guest *guest)
{
	const pid_t pid = xp_fork_helper(SOCK_SEQPACKET, &guest->socket);

	if (!pid)
		xp_read_guest(guest->exchange, &guest->config);
	if (pid < 0)
		return false;
	guest->pid = pid;
	return true;
}

/* Sets errno on failure. */
static bool reader_spawn(const struct xp_introspector *introspector, struct guest *guest)
{
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = guest};

	guest->exchange = mmap(NULL, sizeof(*guest->exchange), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (guest->exchange == MAP_FAILED)
		return false;
	if (!reader_fork(guest)) {
		munmap(guest->exchange, sizeof(*guest->exchange));
		return false;
	}

	/* The next child must not see this guest. */
	madvise(guest->exchange, sizeof(*guest->exchange), MADV_DONTFORK);
	epoll_ctl(introspector->epoll, EPOLL_CTL_ADD, guest->socket, &event);
	return true;
}

static void note_failure(const struct xp_introspector *introspector, const struct guest *guest, const char *why)
{
	/* Our own want of memory is not the guest's fault, and ends the recording. */
	if (!xp_out_of_memory())
		xp_emit_notice(introspector->sink, XP_NOTICE(INTROSPECTION_FAILED, XP_OF_DOMAIN(guest->log.domain)),
			       "Domain %u could not be %sintrospected, so some of its samples have no names: %.300s.",
			       guest->log.domain, guest->nr_tables ? "fully " : "", why);
}

static void give_up(const struct xp_introspector *introspector, struct guest *guest, const char *why)
{
	note_failure(introspector, guest, why);
	expect_orc(introspector, guest, false);
	reader_stop(guest);
}

void xp_introspector_watch(struct xp_introspector *introspector, const struct xenoprof_domain *domain)
{
	if (!domain->syscall_entry || !domain->root || !xp_host_arch(&introspector->sink->host)->walk_page_table)
		return;
	if (domain->domid >= introspector->guests.count && !xp_resize(&introspector->guests, domain->domid + 1U))
		return;

	struct guest *guest = introspector->guests.items[domain->domid];

	if (!guest) {
		guest = xp_alloc(sizeof(*guest));
		if (!guest)
			return;
		introspector->guests.items[domain->domid] = guest;
		guest->log.domain = domain->domid;
		guest->is_queued = true;
		guest->config = (struct xp_reader_config){
			.arch = xp_host_arch(&introspector->sink->host),
			.syscall_entry = domain->syscall_entry,
			.is_pv = domain->type == XENOPROF_TYPE_PV,
			.wants_orc = introspector->unwinder != NULL,
		};
		expect_orc(introspector, guest, true);
	}
	guest->page_table = domain->root;
}

/* NULL if it is not watched. */
static struct guest *find_guest(const struct xp_introspector *introspector, uint16_t domain)
{
	return domain < introspector->guests.count ? introspector->guests.items[domain] : NULL;
}

void xp_introspector_stop(struct xp_introspector *introspector, uint16_t domain)
{
	struct guest *guest = find_guest(introspector, domain);

	if (!guest)
		return;
	expect_orc(introspector, guest, false);
	reader_stop(guest);
}

void xp_introspector_forget(struct xp_introspector *introspector, uint16_t domain)
{
	struct guest *guest = find_guest(introspector, domain);

	if (!guest)
		return;
	reader_stop(guest);
	free(guest);
	introspector->guests.items[domain] = NULL;
}

/* Let the reader go on. If it has died, its socket says so in turn. */
static void send_answer(const struct guest *guest)
{
	const struct xp_message answer = {.address = guest->page_table};

	send(guest->socket, &answer, sizeof(answer), MSG_NOSIGNAL | MSG_DONTWAIT);
}

static bool give_frames(const struct xp_introspector *introspector, const struct guest *guest, uint64_t count)
{
	struct xp_domain_frames source = {.memory = introspector->memory, .domain = guest->log.domain};
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH];

	if (!count || count > XP_MAX_BATCH)
		return false;
	memcpy(frames, guest->exchange->frames, count * sizeof(*frames));
	xp_read_frames(&source, frames, count, guest->exchange->payload, readable);
	memcpy(guest->exchange->readable, readable, count);
	return true;
}

/* The first table is the kernel's, and the rest are its modules'. A reader has no say in what a table stands for. */
static bool take_table(const struct xp_introspector *introspector, struct guest *guest, struct xp_cursor in)
{
	if (guest->nr_tables >= MAX_TABLES)
		return false;

	struct xp_symtab *table = xp_symtab_decode(&in);

	if (!table)
		return false;
	free(table->path);
	table->path = xp_strdup("vmlinux");
	if (!table->path) {
		xp_symtab_free(table);
		return false;
	}
	table->kind = guest->nr_tables ? XP_SYMTAB_MODULES : XP_SYMTAB_KERNEL_LIVE;
	table->domain = guest->log.domain;
	table->flags = 0;
	table->since = guest->log.began;
	table->time = recording_time(introspector);
	guest->nr_tables++;
	xp_emit_symtab(introspector->sink, table);

	/* The modules' ORC tables follow their symbols. */
	if (introspector->unwinder)
		xp_unwinder_drop_guest_modules(introspector->unwinder, guest->log.domain);
	return true;
}

static bool take_orc(const struct xp_introspector *introspector, struct guest *guest, struct xp_cursor in,
		     uint64_t address)
{
	const size_t count = (size_t)(in.end - in.at) / (XP_ORC_IP_SIZE + XP_ORC_ENTRY_SIZE);
	struct xp_orc orc = {.ips_address = address};

	if (!introspector->unwinder || guest->nr_orc >= MAX_ORC_PER_SNAPSHOT)
		return false;
	guest->nr_orc++;
	xp_put(&orc.ips, in.at, count * XP_ORC_IP_SIZE);
	xp_put(&orc.entries, in.at + count * XP_ORC_IP_SIZE, count * XP_ORC_ENTRY_SIZE);
	xp_unwinder_add_guest_orc(introspector->unwinder, guest->log.domain, &orc);
	return true;
}

static void end_snapshot(struct guest *guest, uint64_t min_delay)
{
	const uint64_t now = xp_monotonic_ns();
	uint64_t delay = 0;

	/* The first snapshot, which reads the whole kernel, says nothing of what the others cost. */
	if (guest->log.ended)
		delay = xp_snapshot_log_delay(&guest->log, now - guest->began);
	guest->due = now + MAX(delay, min_delay);
	guest->began = 0;
	guest->nr_orc = 0;
	if (guest->debt == OWES_END)
		guest->debt = OWES_NOTHING;
}

static bool take_items(const struct xp_introspector *introspector, struct guest *guest, struct xp_cursor in)
{
	const uint64_t began = guest->began + introspector->clock_offset;

	end_snapshot(guest, MIN_DELAY_NS);
	expect_orc(introspector, guest, false);
	return xp_snapshot_log_add(&guest->log, introspector->sink, in, began, recording_time(introspector));
}

static bool take_finding(const struct xp_introspector *introspector, struct guest *guest,
			 const struct xp_message *message, const struct xp_buffer *payload)
{
	const struct xp_cursor in = {.at = payload->data, .end = payload->data + payload->size};

	switch (message->kind) {
	case XP_FOUND_TABLE:
		return take_table(introspector, guest, in);
	case XP_FOUND_ORC:
		return take_orc(introspector, guest, in, message->address);
	case XP_FOUND_ITEMS:
		return take_items(introspector, guest, in);
	case XP_FOUND_NOTHING:
		end_snapshot(guest, RETRY_DELAY_NS);
		guest->nr_failed_searches++;
		if (guest->nr_failed_searches == MAX_SEARCHES)
			give_up(introspector, guest, xp_buffer_text(payload));
		return true;
	case XP_FOUND_GAP:
		note_failure(introspector, guest, xp_buffer_text(payload));
		return ++guest->nr_gaps <= MAX_GAPS;
	case XP_FOUND_NO_LAYOUT:
		give_up(introspector, guest, xp_buffer_text(payload));
		return true;
	default:
		return false;
	}
}

/* False if the reader has broken the rules. */
static bool handle_message(struct xp_introspector *introspector, struct guest *guest, const struct xp_message *message)
{
	struct xp_buffer payload = {0};

	if (!guest->began || message->size > XP_PAYLOAD_SIZE)
		return false;
	if (message->kind == XP_WANT_FRAMES)
		return give_frames(introspector, guest, message->size);

	/* A copy, which the child cannot change while it is parsed. */
	xp_put(&payload, guest->exchange->payload, message->size);

	const bool ok = !payload.failed && take_finding(introspector, guest, message, &payload);

	xp_buffer_free(&payload);
	return ok;
}

static void receive_message(struct xp_introspector *introspector, struct guest *guest)
{
	struct xp_message message;
	const ssize_t size = recv(guest->socket, &message, sizeof(message), MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size != sizeof(message) || !handle_message(introspector, guest, &message))
		give_up(introspector, guest, "its reader broke down, or went beyond a limit");
	else if (guest->began)
		send_answer(guest);
}

/* Start the readers of as many queued guests as there is room for. */
static void start_readers(struct xp_introspector *introspector)
{
	unsigned int nr_first = 0;

	xp_each (slot, &introspector->guests)
		if (has_reader(*slot) && (*slot)->began && !(*slot)->log.ended)
			nr_first++;
	xp_each (slot, &introspector->guests) {
		struct guest *guest = *slot;

		if (!guest || !guest->is_queued || nr_first >= MAX_FIRST_SNAPSHOTS)
			continue;
		guest->is_queued = false;
		if (reader_spawn(introspector, guest))
			nr_first++;
		else
			give_up(introspector, guest, strerror(errno));
	}
}

/* Returns whether any snapshot is under way. */
static bool begin_snapshots(struct xp_introspector *introspector)
{
	start_readers(introspector);

	const uint64_t now = xp_monotonic_ns();
	bool is_busy = false;

	xp_each (slot, &introspector->guests) {
		struct guest *guest = *slot;

		if (!has_reader(guest))
			continue;
		if (!guest->began && (now >= guest->due || guest->debt == OWES_BEGINNING)) {
			guest->began = now;
			if (guest->debt == OWES_BEGINNING)
				guest->debt = OWES_END;
			send_answer(guest);
		}
		if (guest->began && now - guest->began > MAX_SNAPSHOT_NS)
			give_up(introspector, guest, "a look into it took too long");
		if (guest->began)
			is_busy = true;
	}
	return is_busy;
}

static void serve_readers(struct xp_introspector *introspector, int wait_ms)
{
	struct epoll_event events[MAX_EVENTS];
	const int count = epoll_wait(introspector->epoll, events, MAX_EVENTS, wait_ms);

	for (int i = 0; i < count; i++) {
		struct guest *guest = events[i].data.ptr;

		if (has_reader(guest))
			receive_message(introspector, guest);
	}
}

/* The guests that have yet to finish their first snapshot, and are not known to be booting. */
static unsigned int count_unread(const struct xp_introspector *introspector)
{
	unsigned int count = 0;

	xp_each (slot, &introspector->guests) {
		const struct guest *guest = *slot;

		if (guest && (guest->is_queued || (guest->pid && !guest->log.ended && !guest->nr_failed_searches)))
			count++;
	}
	return count;
}

void xp_introspector_serve(struct xp_introspector *introspector, uint64_t clock_offset, unsigned int ms)
{
	if (!introspector)
		return;

	const uint64_t end = xp_monotonic_ns() + ms * XP_NS_PER_MS;

	introspector->clock_offset = clock_offset;
	serve_readers(introspector, 0);
	while (begin_snapshots(introspector) && xp_monotonic_ns() < end)
		serve_readers(introspector, WAIT_MS);

	if (introspector->has_told_of_delay && !count_unread(introspector)) {
		introspector->has_told_of_delay = false;
		xp_notifyf(&introspector->sink->notifier, XP_NOTICE(INTROSPECTION_BEHIND),
			   "Introspection has caught up: every guest has been read.");
	}
}

void xp_introspector_ask(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	xp_each (slot, &introspector->guests)
		if (*slot && ((*slot)->pid || (*slot)->is_queued))
			(*slot)->debt = OWES_BEGINNING;
}

static unsigned int count_behind(const struct xp_introspector *introspector)
{
	unsigned int count = 0;

	xp_each (slot, &introspector->guests)
		if (*slot && (*slot)->debt != OWES_NOTHING)
			count++;
	return count;
}

bool xp_introspector_is_behind(const struct xp_introspector *introspector)
{
	return introspector && count_behind(introspector);
}

/* Returns whether it has caught up in that time. */
static bool catch_up(struct xp_introspector *introspector, uint64_t ns)
{
	const uint64_t end = xp_saturating_sum(xp_monotonic_ns(), ns);

	while (count_behind(introspector) && xp_monotonic_ns() < end && begin_snapshots(introspector))
		serve_readers(introspector, WAIT_MS);
	return !count_behind(introspector);
}

void xp_introspector_start(struct xp_introspector *introspector, uint64_t clock_offset)
{
	if (!introspector)
		return;
	introspector->clock_offset = clock_offset;
	xp_introspector_ask(introspector);
	catch_up(introspector, HEAD_START_NS);

	const unsigned int nr_unread = count_unread(introspector);

	if (!nr_unread)
		return;
	introspector->has_told_of_delay = true;
	xp_emit_notice(introspector->sink, XP_NOTICE(INTROSPECTION_BEHIND, .count = nr_unread),
		       "Sampling began before %u of the guests had been read. Their first samples have the kernel's "
		       "names, but may lack a process and callers.",
		       nr_unread);
}

void xp_introspector_sync(struct xp_introspector *introspector, uint64_t clock_offset)
{
	if (!introspector)
		return;
	introspector->clock_offset = clock_offset;
	xp_introspector_ask(introspector);
	if (catch_up(introspector, SILENT_WAIT_NS))
		return;
	xp_notifyf(&introspector->sink->notifier, XP_NOTICE(INTROSPECTION_BEHIND),
		   "Sampling has stopped. Waiting for the last names of %u of the guests.", count_behind(introspector));
	catch_up(introspector, XP_FOREVER);
}

void xp_introspector_describe(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	xp_each (slot, &introspector->guests) {
		if (!*slot)
			continue;
		(*slot)->nr_tables = MIN((*slot)->nr_tables, 1);
		xp_snapshot_log_describe(&(*slot)->log, introspector->sink);
	}
}

static bool set_up(struct xp_introspector *introspector, int outer_epoll, struct xp_error *error)
{
	struct epoll_event event = {.events = EPOLLIN};

	introspector->memory = xp_guest_memory_open(error);
	if (!introspector->memory)
		return false;
	introspector->epoll = epoll_create1(EPOLL_CLOEXEC);
	if (introspector->epoll < 0 || epoll_ctl(outer_epoll, EPOLL_CTL_ADD, introspector->epoll, &event))
		return xp_fail_errno(error, "cannot watch the guests' readers: %s", strerror(errno));
	return true;
}

struct xp_introspector *xp_introspector_open(struct xp_sink *sink, struct xp_unwinder *unwinder, int epoll,
					     struct xp_error *error)
{
	struct xp_introspector *introspector = xp_alloc(sizeof(*introspector));

	if (!introspector) {
		(void)xp_no_memory(error);
		return NULL;
	}
	*introspector = (struct xp_introspector){.sink = sink, .unwinder = unwinder, .epoll = -1};
	if (!set_up(introspector, epoll, error)) {
		xp_introspector_close(introspector);
		return NULL;
	}
	return introspector;
}

void xp_introspector_close(struct xp_introspector *introspector)
{
	if (!introspector)
		return;
	for (size_t domain = 0; domain < introspector->guests.count; domain++)
		xp_introspector_forget(introspector, (uint16_t)domain);
	free(introspector->guests.items);
	xp_guest_memory_close(introspector->memory);
	if (introspector->epoll >= 0)
		close(introspector->epoll);
	free(introspector);
}
