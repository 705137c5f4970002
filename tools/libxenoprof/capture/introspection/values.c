// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads numbers, strings, lists and ORC tables from the memory of a guest's kernel. */
#include "capture/introspection/linux.h"

enum { MAX_ORC_ENTRIES = 2 << 20 };

uint64_t xp_guest_word(struct xp_guest *guest, uint64_t address, size_t size)
{
	uint64_t word = 0;

	if (!xp_space_read_kernel(&guest->space, address, &word, MIN(size, sizeof(word))))
		return 0;
	return le64toh(word);
}

uint64_t xp_guest_member(struct xp_guest *guest, uint64_t object, enum xp_member_id member)
{
	return xp_guest_word(guest, object + guest->members[member].offset, guest->members[member].size);
}

void xp_guest_string(struct xp_guest *guest, uint64_t address, char *text, size_t size)
{
	const size_t most = size - 1;
	size_t length = 0;

	/* A page at a time, since the one behind the string's end may not be mapped. */
	while (length < most) {
		const size_t part = MIN(most - length, XP_PAGE_SIZE - (address + length) % XP_PAGE_SIZE);

		if (!xp_space_read_kernel(&guest->space, address + length, text + length, part))
			break;

		const size_t found = strnlen(text + length, part);

		length += found;
		if (found < part)
			break;
	}
	memset(text + length, 0, size - length);
}

uint64_t xp_guest_next(struct xp_guest *guest, uint64_t head, uint64_t object, enum xp_member_id link)
{
	const struct xp_member_place *place = &guest->members[link];

	if (!place->size)
		return 0;

	/* A list_head begins with its pointer to the next one. */
	const uint64_t next = xp_guest_word(guest, object ? object + place->offset : head, sizeof(next));

	if (!next || next == head)
		return 0;
	return next - place->offset;
}

static bool read_orc(struct xp_guest *guest, uint64_t ips, uint64_t entries, uint64_t count, struct xp_orc *orc)
{
	*orc = (struct xp_orc){.ips_address = ips};
	if (!count || count > MAX_ORC_ENTRIES)
		return false;
	if (!xp_space_append(&guest->space, ips, count * XP_ORC_IP_SIZE, &orc->ips) ||
	    !xp_space_append(&guest->space, entries, count * XP_ORC_ENTRY_SIZE, &orc->entries)) {
		xp_orc_free(orc);
		return false;
	}
	return true;
}

bool xp_guest_read_kernel_orc(struct xp_guest *guest, struct xp_orc *orc)
{
	const uint64_t ips = guest->addresses[XP_AT_ORC_IPS];
	const uint64_t count = (guest->addresses[XP_AT_ORC_IPS_END] - ips) / XP_ORC_IP_SIZE;

	return read_orc(guest, ips, guest->addresses[XP_AT_ORC], count, orc);
}

bool xp_guest_read_module_orc(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_orc *orc)
{
	return read_orc(guest, module->orc_ips, module->orc, module->orc_count, orc);
}
