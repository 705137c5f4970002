// SPDX-License-Identifier: GPL-2.0-or-later
/* The reader's own loop: find the kernel once, and then take a snapshot whenever the parent asks. */
#include <unistd.h>

#include "capture/introspection/linux.h"
#include "capture/introspection/reader.h"
#include "capture/introspection/sandbox.h"

enum { SOCKET = 0, PAGES_PER_SNAPSHOT = 32768 };

/* All that the child keeps. */
struct reader {
	struct xp_exchange *exchange;
	const struct xp_reader_config *config;
	struct xp_guest guest;
	struct xp_buffer modules; /* the list that was last sent */
};

/* Returns the page table that the answer gives. Once the parent has gone, so does the child. */
static uint64_t await_answer(void)
{
	struct xp_message answer;

	if (read(SOCKET, &answer, sizeof(answer)) != sizeof(answer))
		_exit(0);
	return answer.address;
}

/* After a failed allocation, what was found may have holes that would misname code. So nothing more is sent. */
static uint64_t send_message(struct xp_message message)
{
	if (xp_out_of_memory())
		_exit(1);
	if (write(SOCKET, &message, sizeof(message)) != sizeof(message))
		_exit(0);
	return await_answer();
}

static uint64_t send_payload(const struct reader *reader, struct xp_message message, const void *payload)
{
	if (message.size > XP_PAYLOAD_SIZE)
		_exit(1);
	if (message.size)
		memcpy(reader->exchange->payload, payload, message.size);
	return send_message(message);
}

static uint64_t send_error(const struct reader *reader, enum xp_message_kind kind, const struct xp_error *error)
{
	return send_payload(reader, (struct xp_message){.kind = kind, .size = strlen(error->message)}, error->message);
}

/* The frame source of the child. */
static void ask_for_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	struct xp_exchange *exchange = context;

	memcpy(exchange->frames, frames, count * sizeof(*frames));
	send_message((struct xp_message){.kind = XP_WANT_FRAMES, .size = count});
	memcpy(pages, exchange->payload, count * XP_PAGE_SIZE);
	for (size_t i = 0; i < count; i++)
		readable[i] = exchange->readable[i];
}

/* These two free what they have sent. */
static void send_table(const struct reader *reader, struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	send_payload(reader, (struct xp_message){.kind = XP_FOUND_TABLE, .size = encoded.size}, encoded.data);
	xp_buffer_free(&encoded);
	xp_symtab_free(table);
}

static void send_orc(const struct reader *reader, struct xp_orc *orc)
{
	struct xp_buffer *both = &orc->ips;

	xp_put(both, orc->entries.data, orc->entries.size);
	send_payload(reader, (struct xp_message){.kind = XP_FOUND_ORC, .size = both->size, .address = orc->ips_address},
		     both->data);
	xp_orc_free(orc);
}

static void send_modules(struct reader *reader)
{
	const struct xp_guest_module *modules = (const void *)reader->modules.data;
	const size_t count = reader->modules.size / sizeof(*modules);
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_MODULES, "modules");
	struct xp_orc orc;

	if (!table)
		_exit(1);
	for (size_t i = 0; i < count; i++)
		if (!xp_guest_add_module_symbols(&reader->guest, &modules[i], table))
			_exit(1);
	xp_symtab_finish(table);
	send_table(reader, table);
	if (!reader->config->wants_orc)
		return;
	for (size_t i = 0; i < count; i++)
		if (xp_guest_read_module_orc(&reader->guest, &modules[i], &orc))
			send_orc(reader, &orc);
}

static bool are_equal(const struct xp_buffer *a, const struct xp_buffer *b)
{
	if (a->size != b->size)
		return false;
	return !a->size || !memcmp(a->data, b->data, a->size);
}

static void send_modules_if_changed(struct reader *reader)
{
	struct xp_buffer list = {0};

	xp_guest_list_modules(&reader->guest, &list);

	const bool has_changed = !are_equal(&list, &reader->modules);

	xp_buffer_free(&reader->modules);
	reader->modules = list;
	if (has_changed)
		send_modules(reader);
}

/* A guest may still be booting, so this tries for as long as the parent lets it. */
static void send_kernel(struct reader *reader)
{
	struct xp_guest *guest = &reader->guest;
	uint64_t page_table = await_answer();
	struct xp_error error;
	struct xp_orc orc;

	for (;;) {
		struct xp_symtab *table =
			xp_guest_find_kernel(guest, reader->config->syscall_entry, page_table, &error);

		if (table) {
			send_table(reader, table);
			break;
		}
		page_table = send_error(reader, XP_FOUND_NOTHING, &error);
	}
	xp_space_forget(&guest->space, PAGES_PER_SNAPSHOT);
	if (reader->config->wants_orc && xp_guest_read_kernel_orc(guest, &orc))
		send_orc(reader, &orc);
}

void xp_read_guest(struct xp_exchange *exchange, const struct xp_reader_config *config)
{
	struct reader reader = {
		.exchange = exchange,
		.config = config,
		.guest.space = {.arch = config->arch, .source = {.read = ask_for_frames, .context = exchange}},
		.guest.is_pv = config->is_pv,
	};
	struct xp_buffer items = {0};
	struct xp_error error;

	/* A mark that came with the fork is the parent's business. */
	xp_take_out_of_memory();
	if (!xp_drop_privileges(config->arch))
		_exit(1);
	send_kernel(&reader);
	if (!xp_guest_read_layout(&reader.guest, &error)) {
		send_error(&reader, XP_FOUND_NO_LAYOUT, &error);
		_exit(0);
	}
	if (!xp_guest_check_modules(&reader.guest, &error))
		send_error(&reader, XP_FOUND_GAP, &error);
	if (!xp_guest_check_mappings(&reader.guest, &error))
		send_error(&reader, XP_FOUND_GAP, &error);
	for (;;) {
		xp_space_forget(&reader.guest.space, PAGES_PER_SNAPSHOT);
		send_modules_if_changed(&reader);
		items.size = 0;
		xp_guest_list_processes(&reader.guest, &items);
		send_payload(&reader, (struct xp_message){.kind = XP_FOUND_ITEMS, .size = items.size}, items.data);
	}
}
