// SPDX-License-Identifier: GPL-2.0-or-later
/* Runs one guest's reader: gives it what it asks for, and checks and records what it finds. */
#include <errno.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture/introspection/watched.h"

/* What a guest may cost; the tables are for each file. It has ORC tables for its kernel and up to 4096 modules. */
enum { MAX_SEARCHES = 3, MAX_GAPS = 4, MAX_LISTS = 2, MAX_TABLES = 256, MAX_ORC_PER_ROUND = 4097 };
/* The least time to the next round: after one that worked, and after one that found no kernel. */
#define MIN_DELAY_NS (100 * XP_NS_PER_MS)
#define RETRY_DELAY_NS XP_NS_PER_SECOND

static uint64_t recording_time(const struct xp_watched *guest)
{
	return xp_monotonic_ns() + guest->watch->clock_offset;
}

static void expect_orc(const struct xp_watched *guest, bool is_expected)
{
	if (guest->watch->unwinder)
		xp_unwinder_expect_guest_orc(guest->watch->unwinder, guest->domain, is_expected);
}

/* If the source will not make them, the guest has none. */
static void set_reads(struct xp_watched *guest, const struct xp_read_list *list)
{
	const struct xp_read_setter *setter = &guest->watch->setter;
	const bool had_reads = guest->reads.count != 0;

	if (list->count && setter->set && setter->set(setter->context, guest->domain, list)) {
		guest->reads = *list;
		return;
	}
	guest->reads = (struct xp_read_list){0};
	if (had_reads && setter->set)
		setter->set(setter->context, guest->domain, &guest->reads);
	xp_waiting_give_up(&guest->waiting);
}

void xp_watched_stop(struct xp_watched *guest)
{
	if (guest->pid) {
		kill(guest->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(guest->pid, NULL, 0));
		close(guest->socket);
		munmap(guest->exchange, sizeof(*guest->exchange));
	}
	set_reads(guest, &(struct xp_read_list){0});
	expect_orc(guest, false);
	xp_interner_free(&guest->log.items);
	xp_hot_kernel_free(&guest->hot);
	xp_sysroot_close(guest->root);
	*guest = (struct xp_watched){.watch = guest->watch, .domain = guest->domain};
}

static void note_failure(const struct xp_watched *guest, const char *why)
{
	/* Our own want of memory is not the guest's fault, and ends the recording. */
	if (!xp_out_of_memory())
		xp_emit_notice(guest->watch->sink, XP_NOTICE(INTROSPECTION_FAILED, XP_OF_DOMAIN(guest->domain)),
			       "Domain %u could not be %sintrospected, so some of its samples have no names: %.300s.",
			       guest->domain, guest->nr_tables ? "fully " : "", why);
}

void xp_watched_give_up(struct xp_watched *guest, const char *why)
{
	note_failure(guest, why);
	xp_watched_stop(guest);
}

/* Sets errno on failure. */
static bool spawn_reader(struct xp_watched *guest)
{
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = guest};

	guest->exchange = mmap(NULL, sizeof(*guest->exchange), PROT_READ | PROT_WRITE,
			       MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (guest->exchange == MAP_FAILED)
		return false;

	const pid_t pid = xp_fork_helper(SOCK_SEQPACKET, &guest->socket);

	if (!pid)
		xp_read_guest(guest->exchange, &guest->config);
	if (pid < 0) {
		munmap(guest->exchange, sizeof(*guest->exchange));
		return false;
	}
	guest->pid = pid;

	/* The next child must not see this guest. */
	madvise(guest->exchange, sizeof(*guest->exchange), MADV_DONTFORK);
	epoll_ctl(guest->watch->epoll, EPOLL_CTL_ADD, guest->socket, &event);
	return true;
}

/* Let the reader go on. If it has died, its socket says so in turn. */
static void send_reply(const struct xp_watched *guest, struct xp_reply reply)
{
	reply.page_table = guest->page_table;
	reply.flags = guest->order | (guest->reads.count ? 0 : XP_LIST_PROCESSES);
	send(guest->socket, &reply, sizeof(reply), MSG_NOSIGNAL | MSG_DONTWAIT);
}

void xp_watched_start(struct xp_watched *guest)
{
	if (!spawn_reader(guest)) {
		xp_watched_give_up(guest, strerror(errno));
		return;
	}
	expect_orc(guest, true);
	guest->stage = XP_STAGE_GLANCING;
	guest->began = xp_monotonic_ns();
	send_reply(guest, (struct xp_reply){0});
}

static struct xp_reply hand_out_work(struct xp_watched *guest)
{
	struct xp_exchange *exchange = guest->exchange;
	const bool will_list_modules = guest->order & XP_CHECK_MODULES;

	return (struct xp_reply){
		.size = xp_waiting_send(&guest->waiting, exchange->jobs, XP_JOBS_SIZE),
		.nr_hot =
			xp_hot_kernel_choose(&guest->hot, &guest->watch->sink->host, will_list_modules, exchange->hot),
		.time = recording_time(guest),
	};
}

void xp_watched_begin_round(struct xp_watched *guest, unsigned int order)
{
	struct xp_reply reply = {0};

	guest->began = xp_monotonic_ns();
	guest->order = order;
	guest->next_order &= ~order;
	if (guest->debt == XP_OWES_BEGINNING)
		guest->debt = XP_OWES_END;
	if (guest->stage == XP_STAGE_READY)
		reply = hand_out_work(guest);
	else
		guest->stage = XP_STAGE_FIRST_LOOK;
	send_reply(guest, reply);
}

static void read_frames(const struct xp_watched *guest, const uint64_t *frames, size_t count, bool *readable)
{
	const struct xp_guest_access *access = &guest->watch->access;
	struct xp_domain_frames source = {.memory = guest->watch->memory, .domain = guest->domain};

	if (access->read_frames)
		access->read_frames(access->context, guest->domain, frames, count, guest->exchange->payload, readable);
	else
		xp_read_frames(&source, frames, count, guest->exchange->payload, readable);
}

static bool give_frames(const struct xp_watched *guest, uint64_t count)
{
	uint64_t frames[XP_MAX_BATCH];
	bool readable[XP_MAX_BATCH] = {false};

	if (!count || count > XP_MAX_BATCH)
		return false;
	memcpy(frames, guest->exchange->frames, count * sizeof(*frames));
	if (!guest->has_gone)
		read_frames(guest, frames, count, readable);
	memcpy(guest->exchange->readable, readable, count);
	return true;
}

/* The bytes are only passed on: it is the reader that parses them. */
static bool give_file(const struct xp_watched *guest, const char *path, uint64_t offset, struct xp_reply *reply)
{
	const uint64_t wanted = guest->exchange->frames[0];
	struct stat status;

	if (!guest->config.has_root || wanted > XP_MAX_BATCH * XP_PAGE_SIZE || offset > INT64_MAX)
		return false;

	const int fd = *path == '/' ? xp_image_open(guest->root, path, NULL) : -1;

	if (fd < 0)
		return true;

	const ssize_t size = pread(fd, guest->exchange->payload, wanted, (off_t)offset);

	if (size > 0 && !fstat(fd, &status))
		*reply = (struct xp_reply){.size = (size_t)size, .file_size = (uint64_t)status.st_size};
	close(fd);
	return true;
}

static bool take_reads(struct xp_watched *guest, const struct xp_buffer *payload)
{
	struct xp_read_list list;

	if (payload->size != sizeof(list) || ++guest->nr_lists > MAX_LISTS)
		return false;
	memcpy(&list, payload->data, sizeof(list));
	if (!xp_read_list_is_sound(&list))
		return false;
	set_reads(guest, &list);
	if (guest->stage == XP_STAGE_GLANCING) {
		guest->stage = XP_STAGE_GLANCED;
		guest->began = 0;
	}
	return true;
}

static bool take_cpus(struct xp_watched *guest, const struct xp_buffer *payload)
{
	const struct xp_guest_access *access = &guest->watch->access;
	const struct xp_guest_cpu *cpus = (const void *)payload->data;
	const size_t count = payload->size / sizeof(*cpus);

	if (!access->take_cpu || guest->has_cpus || count > XP_MAX_GUEST_CPUS)
		return false;
	guest->has_cpus = true;
	for (size_t i = 0; i < count; i++)
		access->take_cpu(access->context, guest->domain, &cpus[i]);
	return true;
}

/* The first table is the kernel's, and the rest are its modules'. A reader has no say in what a table stands for. */
static bool take_table(struct xp_watched *guest, struct xp_cursor in)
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
	table->domain = guest->domain;
	table->flags = 0;
	table->since = guest->log.began;
	table->time = recording_time(guest);
	guest->nr_tables++;
	xp_emit_symtab(guest->watch->sink, table);
	guest->kernel = xp_host_kernel(&guest->watch->sink->host, guest->domain);

	/* The modules' ORC tables follow their symbols. */
	if (guest->watch->unwinder)
		xp_unwinder_drop_guest_modules(guest->watch->unwinder, guest->domain);
	return true;
}

static bool take_orc(struct xp_watched *guest, struct xp_cursor in, uint64_t address)
{
	const size_t count = (size_t)(in.end - in.at) / (XP_ORC_IP_SIZE + XP_ORC_ENTRY_SIZE);
	struct xp_orc orc = {.ips_address = address};

	if (!guest->watch->unwinder || guest->nr_orc >= MAX_ORC_PER_ROUND)
		return false;
	guest->nr_orc++;
	xp_put(&orc.ips, in.at, count * XP_ORC_IP_SIZE);
	xp_put(&orc.entries, in.at + count * XP_ORC_IP_SIZE, count * XP_ORC_ENTRY_SIZE);
	xp_unwinder_add_guest_orc(guest->watch->unwinder, guest->domain, &orc);
	return true;
}

static void end_round(struct xp_watched *guest, uint64_t min_delay)
{
	const uint64_t now = xp_monotonic_ns();
	uint64_t delay = 0;

	/* The first look, which reads the whole kernel, says nothing of what the other rounds cost. */
	if (guest->stage == XP_STAGE_READY)
		delay = xp_snapshot_log_delay(&guest->log, now - guest->began);
	guest->due = now + MAX(delay, min_delay);
	guest->began = 0;
	guest->nr_orc = 0;
	if (guest->debt == XP_OWES_END)
		guest->debt = XP_OWES_NOTHING;
}

/* A round that has only done jobs has not looked at the guest as a whole, and leaves no snapshot. */
static bool take_items(struct xp_watched *guest, struct xp_cursor in)
{
	const uint64_t began = guest->began + guest->watch->clock_offset;

	end_round(guest, MIN_DELAY_NS);
	guest->stage = XP_STAGE_READY;
	expect_orc(guest, false);
	if (guest->waiting.sent)
		return false;
	if (!(guest->order & XP_CHECK_MODULES))
		return true;
	return xp_snapshot_log_add(&guest->log, guest->watch->sink, in, began, recording_time(guest));
}

static bool take_finding(struct xp_watched *guest, const struct xp_message *message, const struct xp_buffer *payload,
			 struct xp_reply *reply)
{
	const struct xp_cursor in = {.at = payload->data, .end = payload->data + payload->size};

	switch (message->kind) {
	case XP_WANT_FILE:
		return give_file(guest, xp_buffer_text(payload), message->address, reply);
	case XP_FOUND_READS:
		return take_reads(guest, payload);
	case XP_FOUND_CPUS:
		return take_cpus(guest, payload);
	case XP_FOUND_TABLE:
		return take_table(guest, in);
	case XP_FOUND_ORC:
		return take_orc(guest, in, message->address);
	case XP_FOUND_FACTS:
		return xp_waiting_take_facts(&guest->waiting, in);
	case XP_FOUND_PIECES:
		return xp_waiting_take_pieces(&guest->waiting, in);
	case XP_FOUND_ANSWERS:
		return xp_waiting_take_answers(&guest->waiting, in);
	case XP_FOUND_ITEMS:
		return take_items(guest, in);
	case XP_FOUND_NOTHING:
		end_round(guest, RETRY_DELAY_NS);
		guest->nr_failed_searches++;
		if (guest->nr_failed_searches == MAX_SEARCHES)
			xp_watched_give_up(guest, xp_buffer_text(payload));
		return true;
	case XP_FOUND_GAP:
		note_failure(guest, xp_buffer_text(payload));
		return ++guest->nr_gaps <= MAX_GAPS;
	case XP_FOUND_NO_LAYOUT:
		xp_watched_give_up(guest, xp_buffer_text(payload));
		return true;
	default:
		return false;
	}
}

/* False if the reader has broken the rules. */
static bool handle_message(struct xp_watched *guest, const struct xp_message *message, struct xp_reply *reply)
{
	struct xp_buffer payload = {0};

	if (!guest->began || message->size > XP_PAYLOAD_SIZE)
		return false;
	if (message->kind == XP_WANT_FRAMES)
		return give_frames(guest, message->size);

	/* A copy, which the child cannot change while it is parsed. */
	xp_put(&payload, guest->exchange->payload, message->size);

	const bool ok = !payload.failed && take_finding(guest, message, &payload, reply);

	xp_buffer_free(&payload);
	return ok;
}

void xp_watched_receive(struct xp_watched *guest)
{
	struct xp_message message;
	struct xp_reply reply = {0};
	const ssize_t size = recv(guest->socket, &message, sizeof(message), MSG_DONTWAIT);

	if (size < 0 && errno == EAGAIN)
		return;
	if (size != sizeof(message) || !handle_message(guest, &message, &reply))
		xp_watched_give_up(guest, "its reader broke down, or went beyond a limit");
	else if (guest->began)
		send_reply(guest, reply);
}
