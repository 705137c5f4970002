// SPDX-License-Identifier: GPL-2.0-or-later
/* Where a guest's kernel keeps the members that we read, from its BTF: no version is known by number. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "capture/introspection/linux.h"

enum { MAX_BTF_SIZE = 32 << 20, MAX_NESTING = 8, MAX_MEMBERS_SEEN = 1 << 20 };

#define DESCRIBE(name, structure, way) {structure, way},
static const struct wanted {
	const char *structure, *way;
} wanted[XP_NR_MEMBERS] = {XP_MEMBERS(DESCRIBE)};

struct search {
	const struct btf *btf;
	size_t seen;
};

/* way is names between dots; members without a name are looked through. */
static bool find_member(struct search *search, uint32_t id, const char *way, unsigned int nesting,
			struct xp_member_place *place)
{
	const int resolved = btf__resolve_type(search->btf, id);
	const struct btf_type *type = resolved < 0 ? NULL : btf__type_by_id(search->btf, (uint32_t)resolved);
	const size_t length = strcspn(way, ".");

	if (!type || !btf_is_composite(type) || nesting > MAX_NESTING)
		return false;
	for (uint32_t i = 0; i < btf_vlen(type) && search->seen++ < MAX_MEMBERS_SEEN; i++) {
		const struct btf_member *member = btf_members(type) + i;
		const char *name = btf__name_by_offset(search->btf, member->name_off);
		const bool named = name && !strncmp(name, way, length) && !name[length];

		if (named && !way[length]) {
			const int64_t size = btf__resolve_size(search->btf, member->type);

			*place = (struct xp_member_place){0, size > 0 ? (uint32_t)size : 0};
		} else if (!(named || (name && !*name)) ||
			   !find_member(search, member->type, named ? way + length + 1 : way, nesting + 1, place)) {
			continue;
		}
		place->offset += btf_member_bit_offset(type, i) / CHAR_BIT;
		return true;
	}
	return false;
}

static void find_members(struct xp_guest *guest, const struct btf *btf)
{
	struct search search = {.btf = btf};

	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name = btf_is_struct(type) ? btf__name_by_offset(btf, type->name_off) : NULL;

		for (size_t i = 0; name && i < XP_NR_MEMBERS; i++)
			if (!guest->members[i].size && !strcmp(name, wanted[i].structure))
				find_member(&search, id, wanted[i].way, 0, &guest->members[i]);
	}
}

/* Sections that libbpf would read where they claim to be, aligned or not. */
static bool is_aligned(const struct xp_buffer *bytes)
{
	const struct btf_header *header = (const void *)bytes->data;

	return bytes->size >= sizeof(*header) && header->magic == BTF_MAGIC &&
	       !((header->hdr_len | header->type_off) % 4);
}

bool xp_guest_read_layout(struct xp_guest *guest, struct xp_error *error)
{
	const uint64_t start = guest->landmarks[XP_AT_BTF], size = guest->landmarks[XP_AT_BTF_END] - start;
	struct xp_buffer bytes = {0};
	struct btf *btf = NULL;

	libbpf_set_print(NULL);
	memset(guest->members, 0, sizeof(guest->members));
	if (size <= MAX_BTF_SIZE && xp_space_append(&guest->space, start, size, &bytes) && is_aligned(&bytes))
		btf = btf__new(bytes.data, (uint32_t)size);
	xp_buffer_free(&bytes);
	if (!btf)
		return xp_fail(
			error, XP_ERROR_TODO,
			"its kernel has no readable BTF; it needs CONFIG_DEBUG_INFO_BTF and CONFIG_KALLSYMS_ALL");
	find_members(guest, btf);
	btf__free(btf);

	for (size_t i = 0; i <= XP_MM_ROOT; i++)
		if (!guest->members[i].size)
			return xp_fail(error, XP_ERROR_TODO, "its kernel has no member %s in struct %s", wanted[i].way,
				       wanted[i].structure);
	return true;
}
