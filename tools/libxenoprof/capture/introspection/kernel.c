// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds a guest's kernel. Its system-call entry is in the text, and the symbols lie in the data behind that. */
#include "capture/introspection/linux.h"
#include "symbols/kallsyms.h"

#define SEARCH_STEP (UINT64_C(2) << 20)
/* KASLR keeps the image within this much of its lowest place. */
#define IMAGE_RANGE (UINT64_C(1) << 30)

enum { MAX_SEARCH_STEPS = 48, MAX_STEPS_BEHIND_TOKENS = 2, MAX_SEARCH_PAGES = 32768, MAX_NOTES_SIZE = 4096 };
enum { GLANCE_PAGES = 128 };

static const char *const symbol_names[XP_NR_GUEST_SYMBOLS] = {
	[XP_AT_INIT_TASK] = "init_task",
	[XP_AT_MODULES] = "modules",
	[XP_AT_BTF] = "__start_BTF",
	[XP_AT_BTF_END] = "__stop_BTF",
	[XP_AT_ORC_IPS] = "__start_orc_unwind_ip",
	[XP_AT_ORC_IPS_END] = "__stop_orc_unwind_ip",
	[XP_AT_ORC] = "__start_orc_unwind",
	[XP_AT_NOTES] = "__start_notes",
	[XP_AT_NOTES_END] = "__stop_notes",
	[XP_AT_TRAMPOLINE] = "entry_SYSCALL_64_trampoline",
	[XP_AT_CURRENT_TASK] = "current_task",
	[XP_AT_HOT_DATA] = "pcpu_hot",
	[XP_AT_RUN_QUEUE] = "runqueues",
	[XP_AT_APIC_ID] = "x86_cpu_to_apicid",
	[XP_AT_NR_CPUS] = "nr_cpu_ids",
	[XP_AT_PER_CPU_BASES] = "__per_cpu_offset",
	[XP_AT_DIRECT_MAP_BASE] = "page_offset_base",
	[XP_AT_PAGE_ARRAY_BASE] = "vmemmap_base",
	[XP_AT_VDSO] = "vdso_image_64",
	[XP_AT_VDSO_32] = "vdso_image_32",
	[XP_AT_VDSO_START] = "vdso_start",
	[XP_AT_VDSO_END] = "vdso_end",
	[XP_AT_TEXT] = "_stext",
	[XP_AT_DATA_END] = "_sinittext",
	[XP_AT_MODULE_WALKER] = "module_get_kallsym",
};

/* What later kernels, or those for Arm, call some of them. */
static const char *const other_names[XP_NR_GUEST_SYMBOLS] = {
	[XP_AT_CURRENT_TASK] = "__entry_task",
	[XP_AT_VDSO] = "vdso64_image",
	[XP_AT_VDSO_32] = "vdso32_image",
};

/* A search for a guest's symbols, and the table that takes them. */
struct search {
	struct xp_guest *guest;
	struct xp_symtab *table;
	bool is_readable; /* whether a page table could be read at all */
	enum xp_kallsyms_result result;
};

static bool take_symbol(void *context, const struct xp_listed_symbol *symbol)
{
	const struct search *search = context;
	size_t index = xp_find_name(symbol_names, XP_NR_GUEST_SYMBOLS, symbol->name);

	if (index == XP_NR_GUEST_SYMBOLS)
		index = xp_find_name(other_names, XP_NR_GUEST_SYMBOLS, symbol->name);
	if (index < XP_NR_GUEST_SYMBOLS)
		search->guest->addresses[index] = symbol->address;
	return xp_symtab_add_listed(search->table, symbol);
}

/* With KPTI, Linux 4.19 has its entry outside its image. That then begins at the first place that is mapped. */
static uint64_t find_start(struct xp_space *space, uint64_t entry)
{
	const uint64_t lowest = space->arch->linux_code_start;
	uint64_t physical;

	for (uint64_t address = lowest; entry < lowest && address < lowest + IMAGE_RANGE; address += SEARCH_STEP)
		if (xp_space_translate(space, 0, address, &physical))
			return address;
	return entry & ~(space->arch->linux_text_step - 1);
}

uint64_t xp_guest_find_text(struct xp_space *space, uint64_t syscall_entry)
{
	const uint64_t step = space->arch->linux_text_step;
	const uint64_t first = find_start(space, syscall_entry);
	uint64_t start = first;
	uint64_t physical;

	while (first - start < MAX_SEARCH_STEPS * SEARCH_STEP && xp_space_translate(space, 0, start - step, &physical))
		start -= step;
	return start;
}

uint64_t xp_guest_glance(struct xp_space *space, uint64_t text)
{
	uint8_t *pages = xp_alloc_array(GLANCE_PAGES, XP_PAGE_SIZE);
	uint64_t addresses[GLANCE_PAGES];
	bool is_read[GLANCE_PAGES];

	if (!pages)
		return 0;
	for (size_t i = 0; i < GLANCE_PAGES; i++)
		addresses[i] = text + i * space->arch->glance_stride * XP_PAGE_SIZE;
	xp_space_read_pages(space, addresses, GLANCE_PAGES, pages, is_read);

	const uint64_t offset = space->arch->guess_current_task(pages, addresses, GLANCE_PAGES);

	free(pages);
	return offset;
}

/* The image has been read from start on, as far as the symbol list. */
static void find_unlisted(struct xp_guest *guest, struct xp_buffer *image, uint64_t start)
{
	const uint64_t size = MIN(guest->addresses[XP_AT_DATA_END] - start, MAX_SEARCH_STEPS * SEARCH_STEP);

	if (guest->addresses[XP_AT_INIT_TASK] || !guest->space.arch->find_used_addresses)
		return;
	if (size > image->size)
		xp_space_append(&guest->space, start + image->size, size - image->size, image);
	xp_guest_find_unlisted(guest, image, start);
}

/* Read on from the entry, a step at a time, until what has been read holds the whole list. */
static bool search_through(struct search *search, uint64_t entry, uint64_t page_table)
{
	struct xp_space *space = &search->guest->space;
	struct xp_buffer image = {0};
	unsigned int nr_unknown = 0;

	xp_space_forget(space, MAX_SEARCH_PAGES);
	if (!xp_space_keep_kernel_half(space, page_table))
		return false;
	search->is_readable = true;

	const uint64_t start = find_start(space, entry);

	for (uint64_t step = 0; step < MAX_SEARCH_STEPS && !xp_out_of_memory(); step++) {
		const uint64_t address = start + step * SEARCH_STEP;

		if (address < start)
			break;
		xp_space_append(space, address, SEARCH_STEP, &image);
		search->result = xp_decode_kallsyms(image.data, image.size, start, take_symbol, search);
		nr_unknown += search->result == XP_KALLSYMS_UNKNOWN;
		if (search->result == XP_KALLSYMS_DECODED || nr_unknown > MAX_STEPS_BEHIND_TOKENS)
			break;
	}
	if (search->result == XP_KALLSYMS_DECODED)
		find_unlisted(search->guest, &image, start);
	xp_buffer_free(&image);
	return search->result == XP_KALLSYMS_DECODED;
}

static bool find_symbols(struct search *search, uint64_t entry, uint64_t page_table)
{
	const uint64_t user_bit = search->guest->space.arch->kpti_user_bit;

	if (search_through(search, entry, page_table))
		return true;

	/* With KPTI it may be the table for user mode, which maps hardly any of the kernel. */
	if (!(page_table & user_bit))
		return false;
	return search_through(search, entry, page_table & ~user_bit);
}

static void read_build_id(struct xp_guest *guest, struct xp_symtab *table)
{
	const uint64_t start = guest->addresses[XP_AT_NOTES];
	const uint64_t size = guest->addresses[XP_AT_NOTES_END] - start;
	uint8_t notes[MAX_NOTES_SIZE];

	if (size <= sizeof(notes) && xp_space_read_kernel(&guest->space, start, notes, size))
		xp_identity_in_notes(notes, size, table->identity);
}

/* Whether the entry is another mapping of the code that these symbols call the trampoline. */
static bool is_trampoline(struct xp_guest *guest, uint64_t entry)
{
	uint64_t entered, named;

	if (!guest->addresses[XP_AT_TRAMPOLINE] || !xp_space_translate(&guest->space, 0, entry, &entered))
		return false;
	return xp_space_translate(&guest->space, 0, guest->addresses[XP_AT_TRAMPOLINE], &named) && entered == named;
}

static bool read_kernel(struct xp_guest *guest, struct xp_symtab *table, uint64_t syscall_entry, uint64_t page_table,
			struct xp_error *error)
{
	struct search search = {.guest = guest, .table = table, .result = XP_KALLSYMS_ABSENT};
	const bool is_found = find_symbols(&search, syscall_entry, page_table);

	if (xp_out_of_memory())
		return xp_no_memory(error);
	if (!search.is_readable)
		return xp_fail(error, XP_ERROR_PERMISSION, "the hypervisor does not let its memory be read");
	if (search.result == XP_KALLSYMS_UNKNOWN)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "its symbol list has a layout that this xenoprof does not know; give its vmlinux or "
			       "System.map");
	if (!is_found)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "no symbol list was found behind its system-call entry; it is not a 64-bit Linux "
			       "with CONFIG_KALLSYMS");
	if (syscall_entry != (guest->is_pv ? table->entry_pv : table->entry_hvm) &&
	    !is_trampoline(guest, syscall_entry))
		return xp_fail(error, XP_ERROR_BAD_DATA,
			       "the symbol list in its memory does not agree with its system-call entry");
	read_build_id(guest, table);
	xp_symtab_finish(table);
	return true;
}

struct xp_symtab *xp_guest_find_kernel(struct xp_guest *guest, uint64_t syscall_entry, uint64_t page_table,
				       struct xp_error *error)
{
	struct xp_symtab *table = xp_symtab_new(XP_SYMTAB_KERNEL_LIVE, "vmlinux");

	memset(guest->addresses, 0, sizeof(guest->addresses));
	if (!table) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!read_kernel(guest, table, syscall_entry, page_table, error)) {
		xp_symtab_free(table);
		return NULL;
	}
	return table;
}
