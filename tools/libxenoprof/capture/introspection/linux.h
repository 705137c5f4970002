/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a 64-bit Linux's memory tells of it. It runs on meanwhile, and may lie: every walk is bounded. */
#ifndef XP_GUEST_LINUX_H
#define XP_GUEST_LINUX_H

#include "capture/introspection/space.h"
#include "unwind/unwind.h"

/* The kernel's variables and marks that are needed. */
enum xp_landmark {
	XP_AT_INIT_TASK,
	XP_AT_MODULES,
	XP_AT_BTF,
	XP_AT_BTF_END,
	XP_AT_ORC_IPS,
	XP_AT_ORC_IPS_END,
	XP_AT_ORC,
	XP_AT_NOTES,
	XP_AT_NOTES_END,
	XP_AT_PTI,
	XP_NR_LANDMARKS,
};

/* The members of its structures that are needed: a name for each, the structure and the way to it. */
/* clang-format off */
#define XP_MEMBERS(each) \
	each(TASK_LIST, "task_struct", "tasks") \
	each(TASK_MM, "task_struct", "mm") \
	each(TASK_PID, "task_struct", "tgid") \
	each(TASK_NAME, "task_struct", "comm") \
	each(TASK_BIRTH, "task_struct", "start_time") \
	each(TASK_EXECS, "task_struct", "self_exec_id") \
	each(MM_ROOT, "mm_struct", "pgd") \
	each(MODULE_STATE, "module", "state") \
	each(MODULE_LIST, "module", "list") \
	each(MODULE_NAME, "module", "name") \
	each(MODULE_SYMBOLS, "module", "kallsyms") \
	each(SYMBOLS_TABLE, "mod_kallsyms", "symtab") \
	each(SYMBOLS_COUNT, "mod_kallsyms", "num_symtab") \
	each(SYMBOLS_NAMES, "mod_kallsyms", "strtab") \
	each(SYMBOLS_TYPES, "mod_kallsyms", "typetab") \
	each(MODULE_ORC_COUNT, "module", "arch.num_orcs") \
	each(MODULE_ORC_IPS, "module", "arch.orc_unwind_ip") \
	each(MODULE_ORC, "module", "arch.orc_unwind") \
	each(MM_AREAS, "mm_struct", "mm_mt.ma_root") \
	each(MM_VDSO, "mm_struct", "context.vdso") \
	each(RANGE_PIVOTS, "maple_range_64", "pivot") \
	each(RANGE_SLOTS, "maple_range_64", "slot") \
	each(GAP_RANGE_PIVOTS, "maple_arange_64", "pivot") \
	each(GAP_RANGE_SLOTS, "maple_arange_64", "slot") \
	each(AREA_START, "vm_area_struct", "vm_start") \
	each(AREA_END, "vm_area_struct", "vm_end") \
	each(AREA_MM, "vm_area_struct", "vm_mm") \
	each(AREA_FLAGS, "vm_area_struct", "vm_flags") \
	each(AREA_PAGE, "vm_area_struct", "vm_pgoff") \
	each(AREA_FILE, "vm_area_struct", "vm_file") \
	each(FILE_MOUNT, "file", "f_path.mnt") \
	each(FILE_ENTRY, "file", "f_path.dentry") \
	each(FILE_INODE, "file", "f_inode") \
	each(INODE_SIZE, "inode", "i_size") \
	each(ENTRY_PARENT, "dentry", "d_parent") \
	each(ENTRY_NAME, "dentry", "d_name.name") \
	each(MOUNT_PUBLIC, "mount", "mnt") \
	each(MOUNT_ROOT, "mount", "mnt.mnt_root") \
	each(MOUNT_PARENT, "mount", "mnt_parent") \
	each(MOUNT_POINT, "mount", "mnt_mountpoint")
/* clang-format on */

#define XP_MEMBER_NAME(name, structure, way) XP_##name,
enum xp_member_id { XP_MEMBERS(XP_MEMBER_NAME) XP_NR_MEMBERS };

struct xp_member_place {
	uint32_t offset, size; /* a size of 0 if this kernel lacks it */
};

struct xp_guest {
	struct xp_space space;
	bool is_pv;
	uint64_t landmarks[XP_NR_LANDMARKS];
	struct xp_member_place members[XP_NR_MEMBERS];
};

/* kernel.c. space.source and is_pv must be set. Returns its symbols, or NULL. */
struct xp_symtab *xp_guest_find_kernel(struct xp_guest *guest, uint64_t syscall_entry, uint64_t root,
				       struct xp_error *error);
bool xp_guest_read_orc(struct xp_guest *guest, uint64_t ips, uint64_t entries, uint64_t count, struct xp_orc *orc);
/* These give 0 and "" for what cannot be read. */
uint64_t xp_guest_word(struct xp_guest *guest, uint64_t address, size_t size);
uint64_t xp_guest_member(struct xp_guest *guest, uint64_t object, enum xp_member_id member);
void xp_guest_string(struct xp_guest *guest, uint64_t address, char *text, size_t size);
/* The next object on a list, or 0 at its end. Begin with an object of 0. */
uint64_t xp_guest_next(struct xp_guest *guest, uint64_t head, uint64_t object, enum xp_member_id link);

/* layout.c: from its BTF. */
bool xp_guest_read_layout(struct xp_guest *guest, struct xp_error *error);

/* modules.c */
struct xp_guest_module {
	uint64_t address, symbols;
	uint64_t orc_ips, orc, orc_count;
	char name[64];
};

/* Append a struct xp_guest_module for each one. */
void xp_guest_list_modules(struct xp_guest *guest, struct xp_buffer *list);
bool xp_guest_add_module_symbols(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_symtab *table);

/*
 * processes.c. Appends an item for each process and each mapping of code: its size, and then root, pid,
 * start, end, offset, two numbers that tell this life of the process from others, a name and an identity.
 */
void xp_guest_list_processes(struct xp_guest *guest, struct xp_buffer *items);

#endif
