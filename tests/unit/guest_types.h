/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The structures of a made-up Linux, with the members that introspection reads, and the BTF that describes them. */
#ifndef GUEST_TYPES_H
#define GUEST_TYPES_H

#include <bpf/btf.h>

#include "base/base.h"

/* Pointers are addresses in the guest. Where Linux has a nested structure with one member of use, so do these. */
struct task_struct {
	uint64_t mm, tasks, start_time, self_exec_id;
	uint64_t group_leader, real_parent, nvcsw, nivcsw, fs, stack, fsbase;
	uint32_t tgid, pid;
	char comm[16];
};

struct mm_struct {
	uint64_t mm_count, ma_root, pgd, vdso;
	uint64_t start_code, end_code, start_stack, exe_file;
};

struct maple_range_64 {
	uint64_t parent, pivot[15], slot[16];
};

struct maple_arange_64 {
	uint64_t parent, pivot[9], slot[10];
};

struct vm_area_struct {
	uint64_t vm_start, vm_end, vm_mm, vm_flags, vm_pgoff, vm_file;
};

struct file {
	uint64_t f_inode, mnt, dentry;
};

struct dentry {
	uint64_t d_parent, name, d_alias;
};

struct inode {
	uint64_t i_size, i_ino, i_generation, i_dentry, i_mapping;
};

struct address_space {
	uint64_t host, xa_head;
};

struct page {
	uint64_t flags, compound_head, mapping, index;
};

enum { PG_UPTODATE = 2 };

struct mount {
	uint64_t mnt_parent, mnt_mountpoint, mnt_root, mnt_mounts, mnt_child;
};

struct module {
	uint32_t state, num_orcs;
	uint64_t orc_unwind_ip, orc_unwind, list, kallsyms;
	char name[56];
};

struct mod_kallsyms {
	uint64_t symtab, num_symtab, strtab, typetab;
};

enum { LARGEST_MEMBER = 128 };

/* The type with the id N is an array of N bytes, so a member's size serves as its type. */
#define ADD_MEMBER(type, member) \
	btf__add_field(btf, #member, sizeof(((struct type *)NULL)->member), CHAR_BIT *offsetof(struct type, member), 0)
#define ADD_STRUCT(type) btf__add_struct(btf, #type, sizeof(struct type))
#define ADD_NESTED(name, id, type, first) btf__add_field(btf, name, id, CHAR_BIT *offsetof(struct type, first), 0)

/* A structure of pointers. Their names end with NULL. */
static inline int add_pointers(struct btf *btf, const char *name, const char *const *members)
{
	int count = 0;

	while (members[count])
		count++;

	const int id = btf__add_struct(btf, name, (uint32_t)count * sizeof(uint64_t));

	for (int i = 0; i < count; i++)
		btf__add_field(btf, members[i], sizeof(uint64_t), (uint32_t)i * 64, 0);
	return id;
}

#define ADD_POINTERS(name, ...) add_pointers(btf, name, (const char *const[]){__VA_ARGS__, NULL})

static inline void add_process_types(struct btf *btf)
{
	const int tree = ADD_POINTERS("maple_tree", "ma_root");
	const int context = ADD_POINTERS("mm_context", "vdso");

	/* Linux has nearly all of mm_struct inside a structure that has no name. */
	const int unnamed = btf__add_struct(btf, NULL, sizeof(struct mm_struct));

	ADD_NESTED("mm_mt", tree, mm_struct, ma_root);
	ADD_MEMBER(mm_struct, pgd);
	ADD_MEMBER(mm_struct, start_code);
	ADD_MEMBER(mm_struct, end_code);
	ADD_MEMBER(mm_struct, start_stack);
	ADD_MEMBER(mm_struct, exe_file);
	ADD_NESTED("context", context, mm_struct, vdso);
	ADD_STRUCT(mm_struct);
	ADD_NESTED(NULL, unnamed, mm_struct, mm_count);

	const int thread = ADD_POINTERS("thread_struct", "fsbase");

	ADD_POINTERS("rq", "nr_switches");
	ADD_STRUCT(task_struct);
	ADD_MEMBER(task_struct, stack);
	ADD_NESTED("thread", thread, task_struct, fsbase);
	ADD_MEMBER(task_struct, mm);
	ADD_MEMBER(task_struct, tasks);
	ADD_MEMBER(task_struct, start_time);
	ADD_MEMBER(task_struct, self_exec_id);
	ADD_MEMBER(task_struct, group_leader);
	ADD_MEMBER(task_struct, real_parent);
	ADD_MEMBER(task_struct, nvcsw);
	ADD_MEMBER(task_struct, nivcsw);
	ADD_MEMBER(task_struct, fs);
	ADD_MEMBER(task_struct, tgid);
	ADD_MEMBER(task_struct, pid);
	ADD_MEMBER(task_struct, comm);
	ADD_STRUCT(maple_range_64);
	ADD_MEMBER(maple_range_64, pivot);
	ADD_MEMBER(maple_range_64, slot);
	ADD_STRUCT(maple_arange_64);
	ADD_MEMBER(maple_arange_64, pivot);
	ADD_MEMBER(maple_arange_64, slot);
	ADD_POINTERS("vm_area_struct", "vm_start", "vm_end", "vm_mm", "vm_flags", "vm_pgoff", "vm_file");
}

static inline void add_file_types(struct btf *btf)
{
	const int path = ADD_POINTERS("path", "mnt", "dentry");
	const int string = ADD_POINTERS("qstr", "name");
	const int vfsmount = ADD_POINTERS("vfsmount", "mnt_root");

	ADD_POINTERS("inode", "i_size", "i_ino", "i_generation", "i_dentry", "i_mapping");
	btf__add_struct(btf, "fs_struct", 2 * sizeof(uint64_t));
	btf__add_field(btf, "root", path, 0, 0);
	ADD_STRUCT(file);
	ADD_MEMBER(file, f_inode);
	ADD_NESTED("f_path", path, file, mnt);
	ADD_STRUCT(dentry);
	ADD_MEMBER(dentry, d_parent);
	ADD_NESTED("d_name", string, dentry, name);
	ADD_MEMBER(dentry, d_alias);
	ADD_STRUCT(mount);
	ADD_MEMBER(mount, mnt_parent);
	ADD_MEMBER(mount, mnt_mountpoint);
	ADD_NESTED("mnt", vfsmount, mount, mnt_root);
	ADD_MEMBER(mount, mnt_mounts);
	ADD_MEMBER(mount, mnt_child);
}

static inline void add_cache_types(struct btf *btf)
{
	const int array = ADD_POINTERS("xarray", "xa_head");

	ADD_STRUCT(address_space);
	ADD_MEMBER(address_space, host);
	ADD_NESTED("i_pages", array, address_space, xa_head);
	ADD_POINTERS("xa_node", "shift", "slots");
	ADD_POINTERS("page", "flags", "compound_head", "mapping", "index");
	btf__add_enum(btf, "pageflags", sizeof(int));
	btf__add_enum_value(btf, "PG_uptodate", PG_UPTODATE);
}

static inline void add_module_types(struct btf *btf)
{
	const int arch = btf__add_struct(btf, "mod_arch_specific", offsetof(struct module, list));

	ADD_MEMBER(module, num_orcs);
	ADD_MEMBER(module, orc_unwind_ip);
	ADD_MEMBER(module, orc_unwind);
	ADD_STRUCT(module);
	ADD_MEMBER(module, state);
	ADD_NESTED("arch", arch, module, state);
	ADD_MEMBER(module, list);
	ADD_MEMBER(module, kallsyms);
	ADD_MEMBER(module, name);
	ADD_POINTERS("mod_kallsyms", "symtab", "num_symtab", "strtab", "typetab");
}

/* Release it with btf__free(). */
static inline struct btf *make_btf(void)
{
	struct btf *btf = btf__new_empty();
	const int byte = btf__add_int(btf, "char", 1, 0);

	for (uint32_t size = 2; size <= LARGEST_MEMBER; size++)
		btf__add_array(btf, byte, byte, size);
	add_process_types(btf);
	add_file_types(btf);
	add_cache_types(btf);
	add_module_types(btf);
	return btf;
}

#endif
