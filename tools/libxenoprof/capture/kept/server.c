// SPDX-License-Identifier: GPL-2.0-or-later
/* The symbol reader's process. It keeps whole tables, and answers with the few symbols that are asked for. */
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/kept/protocol.h"
#include "capture/sandbox.h"
#include "recording/facts.h"
#include "symbols/symbols.h"

enum { SOCKET = 0, NICENESS = 5 };
/* A reply is sent once it has this much, so that one more name, and a table's head, still fit. */
enum { FULL_REPLY_SIZE = XP_MAX_REPLY_SIZE / 4, MAX_NAME_SIZE = XP_MAX_PERF_MAP_LINE, MAX_RANGES = 512 };

/* A program or a perf map. */
struct subject {
	uint64_t id;
	struct xp_symtab *table;
	struct xp_perf_map map;
};

/* What the process knows, and the request that it is serving. */
struct server {
	XP_VECTOR(struct subject) subjects;
	struct {
		struct xp_request_head head;
		union {
			uint64_t places[XP_MAX_PLACES];
			char texts[XP_MAX_PLACES * sizeof(uint64_t)];
		};
	} request;
	size_t body_size;
	int fds[XP_MAX_REQUEST_FDS]; /* or -1 */
	struct xp_buffer reply;
};

static void receive(struct server *server)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(server->fds))];
	struct iovec data = {.iov_base = &server->request, .iov_len = sizeof(server->request)};
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = sizeof(control),
	};
	const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(SOCKET, &message, 0));

	if (size < (ssize_t)sizeof(server->request.head))
		_exit(0);
	server->body_size = (size_t)size - sizeof(server->request.head);

	const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	memset(server->fds, -1, sizeof(server->fds));
	if (rights)
		memcpy(server->fds, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
}

static void begin_reply(struct server *server)
{
	server->reply.size = 0;
	xp_put_varint(&server->reply, XP_REPLY_MORE);
}

/* Without memory it ends, and the recorder starts another, which has more. */
static void send_reply(struct server *server, enum xp_reply_status status)
{
	if (xp_out_of_memory())
		_exit(1);
	server->reply.data[0] = (uint8_t)status;
	if (TEMP_FAILURE_RETRY(write(SOCKET, server->reply.data, server->reply.size)) < 0)
		_exit(1);
	begin_reply(server);
}

static bool read_program(struct server *server, struct subject *subject)
{
	const char *path = server->request.texts;
	const char *identity = strchr(path, '\0') + 1;
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_PROGRAM, path);
	struct xp_sysroot *sysroot = NULL;

	if (server->fds[1] >= 0)
		sysroot = xp_sysroot_adopt(server->fds[1]);
	server->fds[1] = -1;

	const bool is_read = table && xp_symtab_read_elf(table, sysroot, server->fds[0], NULL);
	char afterwards[XP_IDENTITY_SIZE];

	xp_sysroot_close(sysroot);
	/* It may have been written over since it was mapped, or while it was read. */
	xp_image_identity(server->fds[0], afterwards);
	if (!is_read || strcmp(table->identity, identity) != 0 || strcmp(afterwards, identity) != 0) {
		xp_symtab_free(table);
		return false;
	}
	xp_symtab_free(subject->table);
	subject->table = table;
	return true;
}

static int compare_places(const void *left, const void *right)
{
	return XP_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static void send_piece(struct server *server, struct xp_symtab *piece)
{
	xp_symtab_encode(piece, &server->reply);
	send_reply(server, XP_REPLY_MORE);
	piece->symbols.count = 0;
}

static bool find_functions(struct server *server, const struct xp_symtab *table)
{
	uint64_t *places = server->request.places;
	size_t count = 0;

	if (!table || table->code.count > MAX_RANGES)
		return false;
	for (size_t i = 0; i < server->body_size / sizeof(*places); i++)
		if (xp_symtab_address_of(table, places[i], 0, 0, &places[count]))
			count++;
	qsort(places, count, sizeof(*places), compare_places);

	struct xp_symtab piece = *table;
	const struct xp_symbol *previous = NULL;
	size_t size = 0;

	piece.symbols = (__typeof__(piece.symbols)){0};
	for (size_t i = 0; i < count; i++) {
		const struct xp_symbol *symbol = xp_symtab_find(table, places[i]);
		const size_t length = symbol ? strlen(xp_symtab_string(table, symbol->name)) : 0;
		struct xp_symbol *slot =
			length && length < MAX_NAME_SIZE && symbol != previous ? xp_push(&piece.symbols) : NULL;

		if (!slot)
			continue;
		*slot = *symbol;
		previous = symbol;
		size += length + sizeof(*symbol);
		if (size < FULL_REPLY_SIZE)
			continue;
		send_piece(server, &piece);
		size = 0;
	}
	send_piece(server, &piece);
	free(piece.symbols.items);
	return true;
}

static void put_line(struct server *server, const struct xp_perf_map *map, const struct xp_perf_map_line *line)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_JIT_SYMBOL,
		.jit_symbol = {.start = line->start,
			       .end = line->end,
			       .order = line->order,
			       .written_after = line->written_after,
			       .written_by = line->written_by},
		.texts = {(const char *)map->names.data + line->name},
	};

	xp_fact_encode(&fact, &server->reply);
	if (server->reply.size >= FULL_REPLY_SIZE)
		send_reply(server, XP_REPLY_MORE);
}

static size_t count_below(const uint64_t *places, size_t count, uint64_t address)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (places[middle] < address)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* From the newest line back. An address needs no line before one that is older than all its samples. */
static void find_lines(struct server *server, const struct xp_perf_map *map)
{
	const struct xp_request_head *head = &server->request.head;
	uint64_t *places = server->request.places;
	size_t count = server->body_size / sizeof(*places);

	qsort(places, count, sizeof(*places), compare_places);
	for (size_t i = map->lines.count; count && i-- && map->lines.items[i].order > head->lines.after_order;) {
		const struct xp_perf_map_line *line = &map->lines.items[i];
		const size_t first = count_below(places, count, line->start);

		if (first == count || places[first] >= line->end)
			continue;
		put_line(server, map, line);
		if (line->written_by > head->lines.earliest_time)
			continue;

		const size_t end = count_below(places, count, line->end);

		memmove(places + first, places + end, (count - end) * sizeof(*places));
		count -= end - first;
	}
}

static struct subject *find_or_add_subject(struct server *server, uint64_t id)
{
	xp_each (subject, &server->subjects)
		if (subject->id == id)
			return subject;

	struct subject *added = xp_push(&server->subjects);

	if (!added)
		_exit(1);
	added->id = id;
	return added;
}

static bool serve(struct server *server)
{
	struct subject *subject = find_or_add_subject(server, server->request.head.subject);

	switch (server->request.head.kind) {
	case XP_READ_PROGRAM:
		return read_program(server, subject);
	case XP_FIND_FUNCTIONS:
		return find_functions(server, subject->table);
	case XP_READ_PERF_MAP:
		return xp_perf_map_read(&subject->map, server->fds[0], &server->request.head.growth);
	case XP_FIND_JIT_LINES:
		find_lines(server, &subject->map);
		return true;
	default:
		xp_symtab_free(subject->table);
		xp_perf_map_free(&subject->map);
		*subject = server->subjects.items[--server->subjects.count];
		return true;
	}
}

void xp_serve_symbols(const struct xp_arch *arch)
{
	struct server server = {0};

	/* No library's complaint may land in a file that it was given. */
	while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_WRONLY) >= 0)
		continue;
	/* It has no use for the recorder's settings, such as the servers to ask for debug files. */
	clearenv();
	setpriority(PRIO_PROCESS, 0, MAX(NICENESS, getpriority(PRIO_PROCESS, 0)));
	if (!xp_enter_sandbox(arch, XP_MAY_READ_FILES))
		_exit(1);
	begin_reply(&server);
	for (;;) {
		receive(&server);

		const bool ok = serve(&server);

		for (size_t i = 0; i < XP_COUNT(server.fds); i++)
			if (server.fds[i] >= 0)
				close(server.fds[i]);
		send_reply(&server, ok ? XP_REPLY_DONE : XP_REPLY_FAILED);
	}
}
