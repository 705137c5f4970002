// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds where a guest's kernel keeps the members that we read, from its BTF: no version is known by number. */
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "base/whole_file.h"
#include "capture/introspection/linux.h"
#include "symbols/enomem.h"

enum { MAX_NESTING = 8, MAX_MEMBERS_SEEN = 1 << 20 };

static const struct xp_size_limit btf_limit = {.size = 32 << 20, .what = "a guest's BTF"};

/* A member as the kernel's source names it. A path is names between dots. */
struct member_name {
	const char *structure, *path;
};

#define MEMBER_NAME(id, in_structure, by_path) [XP_##id] = {.structure = (in_structure), .path = (by_path)},
static const struct member_name member_names[XP_NR_MEMBERS] = {XP_MEMBERS(MEMBER_NAME)};

/* A search through types that may refer to each other without end. */
struct search {
	const struct btf *btf;
	size_t nr_members_seen;
};

static bool find_member(struct search *search, uint32_t type_id, const char *path, unsigned int nesting,
			struct xp_member_place *place);

/* Whether the path leads to this member, or into it. The offset that it gives is from this member's start. */
static bool match_member(struct search *search, const struct btf_member *member, const char *path, unsigned int nesting,
			 struct xp_member_place *place)
{
	const char *name = btf__name_by_offset(search->btf, member->name_off);
	const size_t length = strcspn(path, ".|");

	if (!name)
		return false;

	/* The members of a struct or union that has no name count as those of the one around it. */
	if (!*name)
		return find_member(search, member->type, path, nesting + 1, place);
	if (strncmp(name, path, length) != 0 || name[length])
		return false;
	if (path[length] == '.')
		return find_member(search, member->type, path + length + 1, nesting + 1, place);

	const int64_t size = btf__resolve_size(search->btf, member->type);

	*place = (struct xp_member_place){.size = size > 0 ? (uint32_t)size : 0};
	return true;
}

static bool find_member(struct search *search, uint32_t type_id, const char *path, unsigned int nesting,
			struct xp_member_place *place)
{
	const int resolved = btf__resolve_type(search->btf, type_id);
	const struct btf_type *type = resolved < 0 ? NULL : btf__type_by_id(search->btf, (uint32_t)resolved);

	if (!type || !btf_is_composite(type) || nesting > MAX_NESTING)
		return false;
	for (uint32_t i = 0; i < btf_vlen(type) && search->nr_members_seen < MAX_MEMBERS_SEEN; i++) {
		search->nr_members_seen++;
		if (match_member(search, &btf_members(type)[i], path, nesting, place)) {
			place->offset += btf_member_bit_offset(type, i) / CHAR_BIT;
			place->bit |= btf_member_bit_offset(type, i) % CHAR_BIT;
			return true;
		}
	}
	return false;
}

static void find_by_any_path(struct search *search, uint32_t type_id, const char *paths, struct xp_member_place *place)
{
	while (!find_member(search, type_id, paths, 0, place)) {
		paths = strchr(paths, '|');
		if (!paths)
			return;
		paths++;
	}
}

static void take_page_flags(struct xp_guest *guest, const struct btf *btf, const struct btf_type *type)
{
	for (uint32_t i = 0; i < btf_vlen(type); i++) {
		const struct btf_enum *flag = &btf_enum(type)[i];
		const char *name = btf__name_by_offset(btf, flag->name_off);

		if (name && !strcmp(name, "PG_uptodate") && (uint32_t)flag->val < sizeof(uint64_t) * CHAR_BIT)
			guest->uptodate_flag = UINT64_C(1) << flag->val;
	}
}

/* The offset of a variable in the section of per-CPU data; or -1. */
static int64_t find_variable(const struct btf *btf, const struct btf_type *section, const char *name)
{
	for (uint32_t i = 0; i < btf_vlen(section); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(section)[i];
		const struct btf_type *variable = btf__type_by_id(btf, place->type);
		const char *its_name = variable ? btf__name_by_offset(btf, variable->name_off) : NULL;

		if (its_name && !strcmp(its_name, name))
			return place->offset;
	}
	return -1;
}

/* Where the symbols have no variables, it is found from its neighbour. */
static void find_run_queue(struct xp_guest *guest, const struct btf *btf, const struct btf_type *section)
{
	const int64_t task = find_variable(btf, section, "__entry_task");
	const int64_t queue = find_variable(btf, section, "runqueues");

	if (task >= 0 && queue >= 0 && guest->addresses[XP_AT_CURRENT_TASK])
		guest->addresses[XP_AT_RUN_QUEUE] = guest->addresses[XP_AT_CURRENT_TASK] + (uint64_t)(queue - task);
}

static void find_members(struct xp_guest *guest, const struct btf *btf)
{
	struct search search = {.btf = btf};

	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		const char *name =
			btf_is_struct(type) || btf_is_enum(type) ? btf__name_by_offset(btf, type->name_off) : NULL;

		if (btf_is_datasec(type) && !guest->addresses[XP_AT_RUN_QUEUE])
			find_run_queue(guest, btf, type);
		if (!name || !*name)
			continue;
		if (btf_is_enum(type)) {
			if (!strcmp(name, "pageflags"))
				take_page_flags(guest, btf, type);
			continue;
		}
		if (!guest->page_struct_size && !strcmp(name, "page"))
			guest->page_struct_size = type->size;
		for (size_t i = 0; i < XP_NR_MEMBERS; i++)
			if (!guest->members[i].size && *name == *member_names[i].structure &&
			    !strcmp(name, member_names[i].structure))
				find_by_any_path(&search, id, member_names[i].path, &guest->members[i]);
	}
}

/* libbpf reads the types where the header says that they are, whether that is aligned or not. */
static bool has_sound_header(const struct xp_buffer *bytes)
{
	const struct btf_header *header = (const void *)bytes->data;

	if (bytes->size < sizeof(*header) || header->magic != BTF_MAGIC)
		return false;
	return header->hdr_len % sizeof(uint32_t) == 0 && header->type_off % sizeof(uint32_t) == 0;
}

/* It is 0 if the symbols do not give both ends. */
static uint64_t btf_size(const struct xp_guest *guest)
{
	const uint64_t start = guest->addresses[XP_AT_BTF];
	const uint64_t end = guest->addresses[XP_AT_BTF_END];

	return start && end > start ? end - start : 0;
}

static struct btf *read_btf(struct xp_guest *guest)
{
	const uint64_t start = guest->addresses[XP_AT_BTF];
	const uint64_t size = btf_size(guest);
	struct xp_buffer bytes = {0};
	struct btf *btf = NULL;

	libbpf_set_print(NULL);
	if (xp_space_append(&guest->space, start, size, &bytes) && has_sound_header(&bytes))
		btf = XP_MARK_ENOMEM(btf__new(bytes.data, (uint32_t)size));
	xp_buffer_free(&bytes);
	return btf;
}

/* For the members from first to last. what is what they are needed for. */
static bool check_group(const struct xp_guest *guest, enum xp_member_id first, enum xp_member_id last, const char *what,
			struct xp_error *error)
{
	for (size_t i = first; i <= last; i++)
		if (!guest->members[i].size)
			return xp_fail(
				error, XP_ERROR_UNSUPPORTED,
				"its %s have a layout that this xenoprof does not know, with no member %s in struct %s",
				what, member_names[i].path, member_names[i].structure);
	return true;
}

bool xp_guest_check_modules(struct xp_guest *guest, struct xp_error *error)
{
	const bool has_modules = guest->addresses[XP_AT_MODULES] || guest->addresses[XP_AT_MODULE_WALKER];

	if (!has_modules || check_group(guest, XP_MODULE_STATE, XP_SYMBOLS_TYPES, "modules", error))
		return true;
	guest->members[XP_MODULE_LIST].size = 0;
	return false;
}

/* Before Linux 6.1 a process has a list of its areas, and from then on a tree. */
bool xp_guest_check_mappings(struct xp_guest *guest, struct xp_error *error)
{
	const bool has_list = check_group(guest, XP_MM_AREA_LIST, XP_AREA_NEXT, "mappings", NULL);

	if (check_group(guest, has_list ? XP_AREA_START : XP_MM_AREAS, XP_MOUNT_POINT, "mappings", error))
		return true;
	guest->members[XP_MM_AREA_LIST].size = 0;
	guest->members[XP_MM_AREAS].size = 0;
	return false;
}

bool xp_guest_check_page_cache(struct xp_guest *guest, struct xp_error *error)
{
	if (check_group(guest, XP_MOUNT_CHILDREN, XP_PAGE_INDEX, "cached files", error))
		return true;
	guest->page_struct_size = 0;
	return false;
}

bool xp_guest_check_tasks(struct xp_guest *guest, struct xp_error *error)
{
	if (!guest->addresses[XP_AT_CURRENT_TASK] && !guest->addresses[XP_AT_HOT_DATA])
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "its symbols do not say where a CPU's current task is");
	return check_group(guest, XP_TASK_TID, XP_MM_PROGRAM, "tasks", error);
}

bool xp_guest_shows_switches(const struct xp_guest *guest)
{
	return guest->addresses[XP_AT_RUN_QUEUE] && check_group(guest, XP_TASK_STACK, XP_QUEUE_SWITCHES, "CPUs", NULL);
}

bool xp_guest_read_layout(struct xp_guest *guest, struct xp_error *error)
{
	memset(guest->members, 0, sizeof(guest->members));
	guest->page_struct_size = 0;
	guest->uptodate_flag = 0;
	if (btf_size(guest) > btf_limit.size)
		return xp_fail_too_large(error, "its kernel's BTF", btf_limit);

	struct btf *btf = read_btf(guest);

	if (!btf && xp_out_of_memory())
		return xp_no_memory(error);
	if (!btf)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "its kernel has no readable BTF; it needs CONFIG_DEBUG_INFO_BTF%s",
			       guest->space.arch->find_used_addresses ? "" : " and CONFIG_KALLSYMS_ALL");
	find_members(guest, btf);
	btf__free(btf);
	return check_group(guest, XP_TASK_LIST, XP_MM_PAGE_TABLE, "processes", error);
}
