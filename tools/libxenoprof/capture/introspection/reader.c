// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "capture/introspection/reader.h"

enum { PAGES_PER_LOOK = 32768 };

static uint64_t await_answer(void)
{
	struct xp_message answer;

	if (read(0, &answer, sizeof(answer)) != sizeof(answer))
		_exit(0);
	return answer.address;
}

static uint64_t tell(struct xp_message message)
{
	if (write(0, &message, sizeof(message)) != sizeof(message))
		_exit(0);
	return await_answer();
}

static uint64_t hand_over(struct xp_exchange *exchange, enum xp_message_kind kind, const void *data, size_t size,
			  uint64_t address)
{
	if (size > XP_PAYLOAD_SIZE)
		_exit(1);
	if (size)
		memcpy(exchange->payload, data, size);
	return tell((struct xp_message){kind, size, address});
}

static void ask_for_frames(void *context, const uint64_t *frames, size_t count, uint8_t *pages, bool *readable)
{
	struct xp_exchange *exchange = context;

	memcpy(exchange->frames, frames, count * sizeof(*frames));
	tell((struct xp_message){.kind = XP_WANT_FRAMES, .size = count});
	memcpy(pages, exchange->payload, count * XP_PAGE_SIZE);
	for (size_t i = 0; i < count; i++)
		readable[i] = exchange->readable[i];
}

static void hand_over_table(struct xp_exchange *exchange, struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	hand_over(exchange, XP_FOUND_TABLE, encoded.data, encoded.size, 0);
	xp_buffer_free(&encoded);
	xp_symtab_free(table);
}

static void hand_over_orc(struct xp_exchange *exchange, struct xp_guest *guest, uint64_t ips, uint64_t entries,
			  uint64_t count)
{
	struct xp_orc orc;

	if (!xp_guest_read_orc(guest, ips, entries, count, &orc))
		return;
	xp_put(&orc.ips, orc.entries.data, orc.entries.size);
	hand_over(exchange, XP_FOUND_ORC, orc.ips.data, orc.ips.size, ips);
	xp_orc_free(&orc);
}

static void follow_modules(struct xp_exchange *exchange, struct xp_guest *guest, struct xp_buffer *known, bool with_orc)
{
	struct xp_buffer list = {0};

	xp_guest_list_modules(guest, &list);

	const struct xp_guest_module *modules = (const void *)list.data;
	const size_t count = list.size / sizeof(*modules);

	if (list.size != known->size || (list.size && memcmp(list.data, known->data, list.size) != 0)) {
		struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_MODULES, "modules");

		for (size_t i = 0; i < count; i++)
			if (!table || !xp_guest_add_module_symbols(guest, &modules[i], table))
				_exit(1);
		if (!table)
			_exit(1);
		xp_symtab_finish(table);
		hand_over_table(exchange, table);
		for (size_t i = 0; with_orc && i < count; i++)
			hand_over_orc(exchange, guest, modules[i].orc_ips, modules[i].orc, modules[i].orc_count);
	}
	xp_buffer_free(known);
	*known = list;
}

void xp_read_guest(struct xp_exchange *exchange, bool is_pv, uint64_t syscall_entry, bool with_orc)
{
	struct xp_guest guest = {.space.source = {ask_for_frames, exchange}, .is_pv = is_pv};
	struct xp_buffer modules = {0}, items = {0};
	const uint64_t *at = guest.landmarks;
	struct xp_symtab *kernel;
	struct xp_error why;

	if (!xp_drop_privileges())
		_exit(1);
	for (uint64_t root = await_answer(); !(kernel = xp_guest_find_kernel(&guest, syscall_entry, root, &why));)
		root = hand_over(exchange, XP_FOUND_NOTHING, why.message, strlen(why.message), 0);
	hand_over_table(exchange, kernel);

	xp_space_forget(&guest.space, PAGES_PER_LOOK);
	if (with_orc)
		hand_over_orc(exchange, &guest, at[XP_AT_ORC_IPS], at[XP_AT_ORC],
			      (at[XP_AT_ORC_IPS_END] - at[XP_AT_ORC_IPS]) / XP_ORC_IP_SIZE);
	if (!xp_guest_read_layout(&guest, &why)) {
		hand_over(exchange, XP_FOUND_NO_LAYOUT, why.message, strlen(why.message), 0);
		_exit(0);
	}
	for (;;) {
		xp_space_forget(&guest.space, PAGES_PER_LOOK);
		follow_modules(exchange, &guest, &modules, with_orc);
		items.size = 0;
		xp_guest_list_processes(&guest, &items);
		hand_over(exchange, XP_FOUND_ITEMS, items.data, items.size, 0);
	}
}
