/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a 64-bit Linux's memory tells of it. It runs on meanwhile, and may lie: every walk is bounded. */
#ifndef XP_CAPTURE_INTROSPECTION_LINUX_H
#define XP_CAPTURE_INTROSPECTION_LINUX_H

#include "capture/introspection/access.h"
#include "capture/introspection/space.h"
#include "symbols/symtab.h"
#include "xenoprof_abi.h"

/* Linux's TASK_COMM_LEN. */
#define XP_TASK_NAME_SIZE 16

/* The kernel's symbols whose addresses are needed. */
enum xp_guest_symbol {
	XP_AT_INIT_TASK,
	XP_AT_MODULES,
	XP_AT_BTF,
	XP_AT_BTF_END,
	XP_AT_ORC_IPS,
	XP_AT_ORC_IPS_END,
	XP_AT_ORC,
	XP_AT_NOTES,
	XP_AT_NOTES_END,
	XP_AT_TRAMPOLINE,
	XP_AT_CURRENT_TASK, /* these two are per-CPU variables, of which a kernel has one */
	XP_AT_HOT_DATA,
	XP_AT_RUN_QUEUE, /* per-CPU too */
	XP_AT_APIC_ID,	 /* and so is this */
	XP_AT_NR_CPUS,
	XP_AT_PER_CPU_BASES,
	XP_AT_DIRECT_MAP_BASE,
	XP_AT_PAGE_ARRAY_BASE,
	XP_AT_VDSO,
	XP_AT_VDSO_32,
	XP_AT_VDSO_START, /* on Arm, in place of those two */
	XP_AT_VDSO_END,
	XP_AT_TEXT, /* these three lead to the variables of a list that has only functions */
	XP_AT_DATA_END,
	XP_AT_MODULE_WALKER,
	XP_NR_GUEST_SYMBOLS,
};

/*
 * The members of its structures that are needed: our name for each, the structure, and the path to it.
 * A member that has moved has several paths, between bars.
 * They come in groups, which layout.c checks. One that is missing reads as 0.
 */
/* clang-format off */
#define XP_MEMBERS(each) \
	each(TASK_LIST, "task_struct", "tasks") \
	each(TASK_MM, "task_struct", "mm") \
	each(TASK_PID, "task_struct", "tgid") \
	each(TASK_NAME, "task_struct", "comm") \
	each(TASK_START_TIME, "task_struct", "start_time") \
	each(TASK_EXEC_ID, "task_struct", "self_exec_id") \
	each(MM_PAGE_TABLE, "mm_struct", "pgd") \
	each(TASK_TID, "task_struct", "pid") \
	each(TASK_LEADER, "task_struct", "group_leader") \
	each(TASK_PARENT, "task_struct", "real_parent") \
	each(TASK_YIELDS, "task_struct", "nvcsw") \
	each(TASK_PREEMPTIONS, "task_struct", "nivcsw") \
	each(MM_CODE_START, "mm_struct", "start_code") \
	each(MM_CODE_END, "mm_struct", "end_code") \
	each(MM_STACK_START, "mm_struct", "start_stack") \
	each(MM_PROGRAM, "mm_struct", "exe_file") \
	each(TASK_IN_EXEC, "task_struct", "in_execve") \
	each(TASK_STACK, "task_struct", "stack") \
	each(TASK_THREAD_POINTER, "task_struct", "thread.fsbase|thread.uw.tp_value") \
	each(QUEUE_SWITCHES, "rq", "nr_switches") \
	each(HOT_CURRENT_TASK, "pcpu_hot", "current_task") \
	each(MODULE_STATE, "module", "state") \
	each(MODULE_LIST, "module", "list") \
	each(MODULE_NAME, "module", "name") \
	each(MODULE_SYMBOLS, "module", "kallsyms") \
	each(SYMBOLS_TABLE, "mod_kallsyms", "symtab") \
	each(SYMBOLS_COUNT, "mod_kallsyms", "num_symtab") \
	each(SYMBOLS_NAMES, "mod_kallsyms", "strtab") \
	each(SYMBOLS_TYPES, "mod_kallsyms", "typetab") \
	each(MODULE_SELF, "module", "mkobj.mod") \
	each(MODULE_EARLIER, "module", "list.prev") \
	each(MODULE_ORC_COUNT, "module", "arch.num_orcs") \
	each(MODULE_ORC_IPS, "module", "arch.orc_unwind_ip") \
	each(MODULE_ORC, "module", "arch.orc_unwind") \
	each(MM_VDSO, "mm_struct", "context.vdso") \
	each(MM_AREA_LIST, "mm_struct", "mmap") \
	each(AREA_NEXT, "vm_area_struct", "vm_next") \
	each(MM_AREAS, "mm_struct", "mm_mt.ma_root") \
	each(RANGE_PIVOTS, "maple_range_64", "pivot") \
	each(RANGE_SLOTS, "maple_range_64", "slot") \
	each(GAP_RANGE_PIVOTS, "maple_arange_64", "pivot") \
	each(GAP_RANGE_SLOTS, "maple_arange_64", "slot") \
	each(AREA_START, "vm_area_struct", "vm_start") \
	each(AREA_END, "vm_area_struct", "vm_end") \
	each(AREA_MM, "vm_area_struct", "vm_mm") \
	each(AREA_FLAGS, "vm_area_struct", "vm_flags") \
	each(AREA_PAGE_OFFSET, "vm_area_struct", "vm_pgoff") \
	each(AREA_FILE, "vm_area_struct", "vm_file") \
	each(FILE_MOUNT, "file", "f_path.mnt") \
	each(FILE_DENTRY, "file", "f_path.dentry") \
	each(FILE_INODE, "file", "f_inode") \
	each(INODE_SIZE, "inode", "i_size") \
	each(DENTRY_PARENT, "dentry", "d_parent") \
	each(DENTRY_NAME, "dentry", "d_name.name") \
	each(MOUNT_VFSMOUNT, "mount", "mnt") \
	each(MOUNT_ROOT, "mount", "mnt.mnt_root") \
	each(MOUNT_PARENT, "mount", "mnt_parent") \
	each(MOUNT_POINT, "mount", "mnt_mountpoint") \
	each(MOUNT_CHILDREN, "mount", "mnt_mounts") \
	each(MOUNT_SIBLINGS, "mount", "mnt_child") \
	each(TASK_FS, "task_struct", "fs") \
	each(FS_ROOT_MOUNT, "fs_struct", "root.mnt") \
	each(INODE_NUMBER, "inode", "i_ino") \
	each(INODE_GENERATION, "inode", "i_generation") \
	each(INODE_NAMES, "inode", "i_dentry") \
	each(DENTRY_ALIAS, "dentry", "d_u.d_alias|d_alias") \
	each(INODE_CACHE, "inode", "i_mapping") \
	each(CACHE_INODE, "address_space", "host") \
	each(CACHE_PAGES, "address_space", "i_pages.xa_head") \
	each(NODE_SHIFT, "xa_node", "shift") \
	each(NODE_SLOTS, "xa_node", "slots") \
	each(PAGE_FLAGS, "page", "flags") \
	each(PAGE_HEAD, "page", "compound_head|compound_info") \
	each(PAGE_CACHE, "page", "mapping") \
	each(PAGE_INDEX, "page", "index|__folio_index") \
	each(INODE_SECONDS, "inode", "i_mtime.tv_sec|__i_mtime.tv_sec|i_mtime_sec") \
	each(INODE_NANOSECONDS, "inode", "i_mtime.tv_nsec|__i_mtime.tv_nsec|i_mtime_nsec") \
	each(TASK_STACK_AREA, "task_struct", "stack_vm_area") \
	each(STACK_AREA_PAGES, "vm_struct", "pages") \
	each(VDSO_DATA, "vdso_image", "data") \
	each(VDSO_SIZE, "vdso_image", "size")
/* clang-format on */

#define XP_MEMBER_CONSTANT(name, structure, path) XP_##name,
/* A constant for each of those members. */
enum xp_member_id { XP_MEMBERS(XP_MEMBER_CONSTANT) XP_NR_MEMBERS };

/* Where a member lies in its structure. */
struct xp_member_place {
	uint32_t offset, size; /* a size of 0 if this kernel lacks it */
	uint8_t bit;	       /* for a bit-field: where it begins in the byte at the offset */
};

/* A guest that runs Linux. Set the space's architecture and source, and is_pv; the rest is found out. */
struct xp_guest {
	struct xp_space space;
	bool is_pv;
	uint64_t addresses[XP_NR_GUEST_SYMBOLS]; /* the symbols' addresses, or 0 */
	struct xp_member_place members[XP_NR_MEMBERS];
	uint32_t page_struct_size;	 /* 0 if its page cache cannot be read */
	uint64_t uptodate_flag;		 /* of a page that has its file's bytes */
	uint64_t direct_map, page_array; /* for frame 0; both 0 until they are needed */
};

/* A module that is loaded, by the addresses of its parts. Lists of these are compared as bytes. */
struct xp_guest_module {
	uint64_t address, symbols;
	uint64_t orc_ips, orc, orc_count;
	char name[64];
};

/* The first step. Returns the kernel's symbols, or NULL. page_table is any that the guest has in use. */
struct xp_symtab *xp_guest_find_kernel(struct xp_guest *guest, uint64_t syscall_entry, uint64_t page_table,
				       struct xp_error *error);
/* The second: find the members, in the kernel's BTF. */
bool xp_guest_read_layout(struct xp_guest *guest, struct xp_error *error);
/* These fail if the layout lacks what is needed for those, which are then left unread. */
bool xp_guest_check_modules(struct xp_guest *guest, struct xp_error *error);
bool xp_guest_check_mappings(struct xp_guest *guest, struct xp_error *error);
bool xp_guest_check_page_cache(struct xp_guest *guest, struct xp_error *error);
bool xp_guest_check_tasks(struct xp_guest *guest, struct xp_error *error);
/* Whether it shows a CPU's task switches, and what tells a thread's registers from another's. */
bool xp_guest_shows_switches(const struct xp_guest *guest);

/* Where a kernel's text begins: the first of the large pages that are mapped up to its system-call entry. */
uint64_t xp_guest_find_text(struct xp_space *space, uint64_t syscall_entry);
/* The per-CPU offset of the current task, as some pages of that text suggest; or 0. */
uint64_t xp_guest_glance(struct xp_space *space, uint64_t text);
/* For a symbol list that has no variables. The image has the kernel's read-only data, from that address on. */
void xp_guest_find_unlisted(struct xp_guest *guest, const struct xp_buffer *image, uint64_t address);
/* Likewise, once the layout is known. It is 0 for as long as no module is loaded. */
uint64_t xp_guest_find_module_list(struct xp_guest *guest);

bool xp_guest_read_kernel_orc(struct xp_guest *guest, struct xp_orc *orc);
bool xp_guest_read_module_orc(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_orc *orc);
/* Append a struct xp_guest_cpu for each one. */
void xp_guest_list_cpus(struct xp_guest *guest, struct xp_buffer *cpus);
/* Append a struct xp_guest_module for each one. */
void xp_guest_list_modules(struct xp_guest *guest, struct xp_buffer *list);
/* False if out of memory. */
bool xp_guest_add_module_symbols(struct xp_guest *guest, const struct xp_guest_module *module, struct xp_symtab *table);
/* Append an item of a snapshot for each process, and for each of its mappings of code. */
void xp_guest_list_processes(struct xp_guest *guest, struct xp_buffer *items);

/* A walk through the areas of an address space that overlap from..last. It ends once it has taken XP_MAX_STEPS. */
struct xp_area_walk {
	struct xp_guest *guest;
	uint64_t from, last;
	void (*visit)(void *context, uint64_t area); /* of a struct vm_area_struct */
	void *context;
	size_t steps;
};

#define XP_MAX_STEPS ((size_t)1 << 22)
/* Linux's flag of an area of code. */
#define XP_VM_EXEC 4

void xp_guest_visit_areas(struct xp_area_walk *walk, uint64_t mm);

/* These two build a path at the end of storage, and return where it begins; or NULL. The first is of a struct file. */
const char *xp_guest_file_path(struct xp_guest *guest, uint64_t file, char storage[PATH_MAX]);
const char *xp_guest_inode_path(struct xp_guest *guest, uint64_t inode, char storage[PATH_MAX]);

/* What a frame holds, by the page cache. False if it holds no file's bytes, or no longer has that word. */
bool xp_guest_frame_owner(struct xp_guest *guest, const struct xenoprof_code_page *page, uint64_t *inode,
			  uint64_t *offset);
/* Copy at most XP_MAX_BATCH pages of a file, as far as the page cache has them. The others are left as zeros. */
void xp_guest_read_cached(struct xp_guest *guest, uint64_t inode, uint64_t first, size_t count, uint8_t *pages,
			  bool *is_read);

/* Values in the kernel's memory. These give 0 and "" for what cannot be read. */
uint64_t xp_guest_word(struct xp_guest *guest, uint64_t address, size_t size);
uint64_t xp_guest_member(struct xp_guest *guest, uint64_t object, enum xp_member_id member);
/* The rest of text is filled with zeros. */
void xp_guest_string(struct xp_guest *guest, uint64_t address, char *text, size_t size);
/* The next object on a list_head, or 0 at its end. Begin with an object of 0. */
uint64_t xp_guest_next(struct xp_guest *guest, uint64_t head, uint64_t object, enum xp_member_id link);

#endif
