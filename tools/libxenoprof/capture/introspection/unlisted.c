// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the variables of a kernel whose symbol list has only its functions, as those of most arm64 kernels do. Some are
 * exported to modules, some are told by their first bytes, and the rest by the code that uses them.
 */
#include <elf.h>
#include <linux/btf.h>

#include "capture/introspection/linux.h"

/* The notes lie right before the BTF, or a page boundary away. */
enum { NOTES_WITHIN = 2 * XP_PAGE_SIZE, BUILD_ID_SIZE = 20 };
/* The start of the function that lists the modules. */
enum { WALKER_SIZE = 512 };

/* The kernel's read-only data. */
struct data {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

/* The variables that we need of those that modules may use. */
static const struct {
	const char *name;
	enum xp_guest_symbol symbol;
} exports[] = {
	{"init_task", XP_AT_INIT_TASK},
	{"nr_cpu_ids", XP_AT_NR_CPUS},
	{"__per_cpu_offset", XP_AT_PER_CPU_BASES},
};

static uint64_t relative_at(const struct data *data, size_t at)
{
	return at + (uint64_t)(int64_t)(int32_t)xp_load(data->bytes + at, sizeof(int32_t));
}

static bool has_name_at(const struct data *data, uint64_t at, const char *name)
{
	const size_t size = strlen(name) + 1;

	return at < data->size && size <= data->size - at && !memcmp(data->bytes + at, name, size);
}

/* A struct kernel_symbol has its value, its name and its namespace, each as a distance from itself. These have none. */
static void find_exports(struct xp_guest *guest, const struct data *data)
{
	const size_t field = sizeof(int32_t);

	for (size_t at = 0; at + 3 * field <= data->size; at += field) {
		const uint64_t name = relative_at(data, at + field);

		if (name >= data->size || !has_name_at(data, relative_at(data, at + 2 * field), ""))
			continue;
		for (size_t i = 0; i < XP_COUNT(exports); i++)
			if (data->bytes[name] == (uint8_t)*exports[i].name && has_name_at(data, name, exports[i].name))
				guest->addresses[exports[i].symbol] = data->address + relative_at(data, at);
	}
}

static void find_notes(struct xp_guest *guest, const struct data *data, size_t btf)
{
	static const struct {
		Elf64_Nhdr header;
		char name[sizeof(ELF_NOTE_GNU)];
	} start = {{sizeof(ELF_NOTE_GNU), BUILD_ID_SIZE, NT_GNU_BUILD_ID}, ELF_NOTE_GNU};
	const size_t from = btf - MIN(btf, NOTES_WITHIN);
	const uint8_t *note = memmem(data->bytes + from, btf - from, &start, sizeof(start));

	if (!note)
		return;
	guest->addresses[XP_AT_NOTES] = data->address + (size_t)(note - data->bytes);
	guest->addresses[XP_AT_NOTES_END] = guest->addresses[XP_AT_NOTES] + sizeof(start) + BUILD_ID_SIZE;
}

/* The kernel's own is the largest. Its strings follow its types. */
static void find_btf(struct xp_guest *guest, const struct data *data)
{
	const struct btf_header start = {.magic = BTF_MAGIC, .version = BTF_VERSION, .hdr_len = sizeof(start)};
	const uint8_t *end = data->bytes + data->size;
	uint64_t best_size = 0;
	size_t best = 0;

	for (const uint8_t *at = data->bytes;
	     (at = memmem(at, (size_t)(end - at), &start, offsetof(struct btf_header, type_len))); at++) {
		struct btf_header header = {0};

		memcpy(&header, at, MIN(sizeof(header), (size_t)(end - at)));

		const uint64_t size = sizeof(header) + (uint64_t)header.type_len + header.str_len;

		if (header.str_off == header.type_len && size <= (size_t)(end - at) && size > best_size) {
			best_size = size;
			best = (size_t)(at - data->bytes);
		}
	}
	if (!best_size)
		return;
	guest->addresses[XP_AT_BTF] = data->address + best;
	guest->addresses[XP_AT_BTF_END] = data->address + best + best_size;
	find_notes(guest, data, best);
}

/* It has pages to itself, and ends with its section headers. */
static void find_vdso(struct xp_guest *guest, const struct data *data)
{
	for (size_t at = 0; at + sizeof(Elf64_Ehdr) <= data->size; at += XP_PAGE_SIZE) {
		Elf64_Ehdr header;

		memcpy(&header, data->bytes + at, sizeof(header));
		if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN ||
		    header.e_machine != guest->space.arch->abi.elf_machine)
			continue;
		guest->addresses[XP_AT_VDSO_START] = data->address + at;
		guest->addresses[XP_AT_VDSO_END] =
			data->address + at +
			roundup(header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize, XP_PAGE_SIZE);
		return;
	}
}

void xp_guest_find_unlisted(struct xp_guest *guest, const struct xp_buffer *image, uint64_t address)
{
	const struct data data = {.bytes = image->data, .size = image->size, .address = address};

	find_exports(guest, &data);
	find_btf(guest, &data);
	find_vdso(guest, &data);
	guest->addresses[XP_AT_CURRENT_TASK] = xp_guest_glance(&guest->space, guest->addresses[XP_AT_TEXT]);
}

/* A module has a pointer to itself. */
static bool is_list_of_modules(struct xp_guest *guest, uint64_t head)
{
	const uint64_t first = xp_guest_next(guest, head, 0, XP_MODULE_LIST);

	return first && xp_guest_member(guest, first, XP_MODULE_SELF) == first &&
	       xp_guest_member(guest, first, XP_MODULE_EARLIER) == head;
}

uint64_t xp_guest_find_module_list(struct xp_guest *guest)
{
	const uint64_t walker = guest->addresses[XP_AT_MODULE_WALKER];
	const struct xp_arch *arch = guest->space.arch;
	uint64_t used[XP_MAX_USED_ADDRESSES];
	uint8_t code[WALKER_SIZE];

	if (!arch->find_used_addresses || !xp_space_read_kernel(&guest->space, walker, code, sizeof(code)))
		return 0;

	const size_t count = arch->find_used_addresses(code, sizeof(code), walker, used);

	for (size_t i = 0; i < count; i++)
		if (is_list_of_modules(guest, used[i]))
			return used[i];
	return 0;
}
