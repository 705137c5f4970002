// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a guest's kernel. Its system-call entry is in the text, and the symbols lie in the data behind that. */
#include "capture/introspection/linux.h"

/* With KPTI, a program's root is the page after the kernel's, and maps hardly any of the kernel. */
#define USER_ROOT_BIT XP_PAGE_SIZE
#define SEARCH_STEP (UINT64_C(2) << 20)

enum { SEARCH_STEPS = 48, SEARCH_PAGES = 32768, MAX_NOTES = 4096, MAX_ORC_ENTRIES = 2 << 20 };

static const char *const landmark_names[XP_NR_LANDMARKS] = {
	"init_task",
	"modules",
	"__start_BTF",
	"__stop_BTF",
	"__start_orc_unwind_ip",
	"__stop_orc_unwind_ip",
	"__start_orc_unwind",
	"__start_notes",
	"__stop_notes",
	"pti_init",
};

struct search {
	struct xp_guest *guest;
	struct xp_symtab *table;
};

static bool take_symbol(void *context, const struct xp_listed_symbol *symbol)
{
	const struct search *search = context;
	const size_t landmark = xp_find_name(landmark_names, XP_NR_LANDMARKS, symbol->name);

	if (landmark < XP_NR_LANDMARKS)
		search->guest->landmarks[landmark] = symbol->address;
	return xp_symtab_add_listed(search->table, symbol);
}

static bool search_from(struct search *search, uint64_t entry, uint64_t root)
{
	struct xp_space *space = &search->guest->space;
	struct xp_buffer image = {0};
	bool found = false;

	xp_space_forget(space, SEARCH_PAGES);
	if (!xp_space_keep_kernel_half(space, root))
		return false;
	for (uint64_t step = 0, start = entry & -SEARCH_STEP;
	     !found && step < SEARCH_STEPS && start + step * SEARCH_STEP >= start; step++) {
		xp_space_append(space, start + step * SEARCH_STEP, SEARCH_STEP, &image);
		found = xp_decode_kallsyms(image.data, image.size, take_symbol, search);
	}
	xp_buffer_free(&image);
	return found;
}

static void identify(struct xp_guest *guest, struct xp_symtab *table)
{
	const uint64_t start = guest->landmarks[XP_AT_NOTES], size = guest->landmarks[XP_AT_NOTES_END] - start;
	uint8_t notes[MAX_NOTES];

	if (size <= sizeof(notes) && xp_space_read(&guest->space, 0, start, notes, size))
		xp_identity_in_notes(notes, size, table->identity);
}

struct xp_symtab *xp_guest_find_kernel(struct xp_guest *guest, uint64_t syscall_entry, uint64_t root,
				       struct xp_error *error)
{
	struct search search = {guest, xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "vmlinux")};

	memset(guest->landmarks, 0, sizeof(guest->landmarks));
	if (!search.table) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!search_from(&search, syscall_entry, root) &&
	    (!(root & USER_ROOT_BIT) || !search_from(&search, syscall_entry, root - USER_ROOT_BIT))) {
		xp_set_error(error, XP_ERROR_TODO,
			     "no symbol list was found behind its system-call entry; it is not a 64-bit Linux "
			     "with CONFIG_KALLSYMS");
	} else if (syscall_entry != (guest->is_pv ? search.table->entry_pv : search.table->entry_hvm)) {
		xp_set_error(error, XP_ERROR_TODO,
			     "the symbol list in its memory does not agree with its system-call entry");
	} else {
		identify(guest, search.table);
		xp_symtab_finish(search.table);
		return search.table;
	}
	xp_symtab_free(search.table);
	return NULL;
}

bool xp_guest_read_orc(struct xp_guest *guest, uint64_t ips, uint64_t entries, uint64_t count, struct xp_orc *orc)
{
	*orc = (struct xp_orc){.ips_address = ips};
	if (count && count <= MAX_ORC_ENTRIES &&
	    xp_space_append(&guest->space, ips, count * XP_ORC_IP_SIZE, &orc->ips) &&
	    xp_space_append(&guest->space, entries, count * XP_ORC_ENTRY_SIZE, &orc->entries))
		return true;
	xp_orc_free(orc);
	return false;
}

uint64_t xp_guest_word(struct xp_guest *guest, uint64_t address, size_t size)
{
	uint64_t word = 0;

	return address >> 63 && xp_space_read(&guest->space, 0, address, &word, MIN(size, sizeof(word))) ? le64toh(word)
													 : 0;
}

uint64_t xp_guest_member(struct xp_guest *guest, uint64_t object, enum xp_member_id member)
{
	return xp_guest_word(guest, object + guest->members[member].offset, guest->members[member].size);
}

void xp_guest_string(struct xp_guest *guest, uint64_t address, char *text, size_t size)
{
	memset(text, 0, size);
	for (size_t done = 0, part; address >> 63 && done < size - 1 && strlen(text) == done; done += part) {
		part = MIN(size - 1 - done, XP_PAGE_SIZE - (address + done) % XP_PAGE_SIZE);
		xp_space_read(&guest->space, 0, address + done, text + done, part);
	}
	memset(text + strlen(text), 0, size - strlen(text));
}

uint64_t xp_guest_next(struct xp_guest *guest, uint64_t head, uint64_t object, enum xp_member_id link)
{
	const uint32_t offset = guest->members[link].offset;
	const uint64_t next =
		guest->members[link].size ? xp_guest_word(guest, object ? object + offset : head, sizeof(next)) : 0;

	return next && next != head ? next - offset : 0;
}
