/* SPDX-License-Identifier: GPL-2.0-or-later */
/* All that differs between machines, as one table for each. The recording's machine chooses it, not the reader's. */
#ifndef XP_ARCH_ARCH_H
#define XP_ARCH_ARCH_H

#include "arch/frame_sizes.h"
#include "arch/orc.h"
#include "arch/stack.h"

#define XP_EXIT_NAME_SIZE 32

enum { XP_MAX_USED_ADDRESSES = 32 };

/*
 * How code of one word size uses its stack. Code that keeps frame pointers has a link in each frame: the frame pointer
 * points at its caller's, and the next word is the return address.
 */
struct xp_abi {
	uint16_t elf_machine;
	unsigned int word_size;
	/* The numbers that DWARF gives to these. */
	unsigned int sp, fp, return_address;
	/* The registers that a walk can follow beside those: so many numbers from 0, and their indexes in xp_registers.
	 */
	unsigned int nr_others;
	uint8_t others[XP_NR_REGISTERS];
	/*
	 * Whether a call leaves the return address in a register. Then a leaf has no link, and a link may lie anywhere
	 * in its frame. Otherwise the caller's frame begins right behind it.
	 */
	bool has_link_register;
	/* Where a return address may be signed: the bits that are the address. */
	unsigned int unsigned_bits;
};

/* What libopcodes calls an architecture, and its two word sizes: a bfd_arch_ constant, and two bfd_mach_ ones. */
struct xp_opcodes {
	unsigned int architecture;
	unsigned long machine, machine_32bit;
};

/* Gives a page walk the page that holds a physical address, or NULL. It is good until the next call. */
typedef const uint8_t *xp_page_getter(void *context, uint64_t physical);

/* An architecture. A function that it has no use for is NULL, and a number 0. */
struct xp_arch {
	const char *name;

	/* Instructions */

	/* How far before a return address lies a byte of the call. That byte, and not the next, names the caller. */
	unsigned int call_site_offset;
	/* Where instructions come in bundles: the size of one, and how far apart its slots' addresses are. */
	unsigned int bundle_size, slot_step;
	struct xp_opcodes opcodes;
	/* If these bytes look like the start of a direct call or jump, where that would lead; or 0. */
	uint64_t (*guess_branch_target)(const uint8_t *bytes, size_t size, uint64_t address);
	/* Addresses of variables that this code may use. Returns how many. With it, a Linux needs no KALLSYMS_ALL. */
	size_t (*find_used_addresses)(const uint8_t *code, size_t size, uint64_t address,
				      uint64_t used[XP_MAX_USED_ADDRESSES]);

	/* Addresses */

	/* Programs lie below user_end, and a kernel from kernel_start on. No address between them is valid. */
	uint64_t user_end, kernel_start;
	/* Linux's image and its modules lie from here on. */
	uint64_t linux_code_start;
	/* Its text begins at a multiple of this, behind a gap. */
	uint64_t linux_text_step;
	/* Where Linux maps all RAM, and has its array of struct page, unless KASLR has moved them; 0 if that varies. */
	uint64_t linux_direct_map, linux_page_array;
	/* Xen is linked into an aligned area of this size. Its boot image has the offsets in that as its addresses. */
	uint64_t xen_area_size;
	/* Whether an address is in the entry code that Xen generates for each CPU. xen_start is that of its image. */
	bool (*is_xen_stub)(uint64_t address, uint64_t xen_start);

	/* Stacks */

	/* Whether its samples can have callers. */
	bool has_stacks;
	struct xp_abi abi, abi_32bit;
	/* In a program: the step over a frame that Linux or its vDSO has built, which is told by its content. Or
	 * NO_RULE. */
	enum xp_step (*user_frame_step)(const struct xp_windows *windows, struct xp_registers *registers);
	/* For a 64-bit program's code that has no tables, of less than 4 GiB. Its data shows whose addresses are taken.
	 */
	void (*derive_frame_sizes)(const struct xp_program_part *code, const struct xp_program_part *data,
				   size_t nr_data, struct xp_frame_sizes *sizes);
	/* In a Linux with frame pointers: the step from its entry code to what that interrupted. NO_RULE elsewhere. */
	enum xp_step (*entry_frame_step)(const struct xp_windows *windows, struct xp_registers *registers);
	/* Where Xen has one: a step from code that was interrupted in the hypercall page. The type may be 0. */
	enum xp_step (*hypercall_page_step)(unsigned int domain_type, const struct xp_windows *windows,
					    struct xp_registers *registers);
	/* Where Linux has ORC tables: as xp_orc_prepare() and xp_orc_step(). */
	bool (*orc_prepare)(struct xp_orc *orc);
	enum xp_step (*orc_step)(const struct xp_orc *orc, uint64_t slide, const struct xp_windows *windows,
				 struct xp_registers *registers);

	/* Guests' memory */

	/* The table for a guest with that paging_control; NULL if its memory cannot be read. */
	const struct xp_arch *(*for_paging)(uint64_t control);
	/* Translate a valid address, from the page that is the top-level table. False unless it maps ordinary memory.
	 */
	bool (*walk_page_table)(const uint8_t *top, uint64_t address, xp_page_getter *get_page, void *context,
				uint64_t *physical);
	/* Where no register has Linux's system-call entry: the end of the text that this table maps, or 0. */
	uint64_t (*find_kernel_text)(uint64_t table, xp_page_getter *get_page, void *context);
	/* There, with KPTI, the kernel's table lies this far behind the one that it has in user mode. */
	uint64_t kpti_kernel_distance;
	/* With KPTI a process has a second top-level table, for user mode. Its address is the first's with this bit
	 * set. */
	uint64_t kpti_user_bit;
	/* Whether two top-level tables map the same program. */
	bool (*maps_same_program)(const uint8_t *top, const uint8_t *other);
	/* From some pages of a Linux's code, and their addresses: the per-CPU offset of its current task, or 0. */
	uint64_t (*guess_current_task)(const uint8_t *pages, const uint64_t *addresses, size_t count);
	/* Those are one page in so many, from the start of the text. */
	unsigned int glance_stride;
	/* What seccomp calls it: an AUDIT_ARCH_ constant. */
	uint32_t audit_arch;

	/* VM exits */

	/* The name of a VM exit's reason. One that is not known keeps its number. */
	const char *(*exit_reason_name)(bool is_amd, uint32_t reason, char text[XP_EXIT_NAME_SIZE]);
};

extern const struct xp_arch xp_arch_x86_64, xp_arch_arm64, xp_arch_ia64;
/* For reading the memory of a guest that has five levels of page tables. */
struct xp_arch xp_arch_x86_64_la57(void);

/* NULL if the memory of such a guest cannot be read. */
static inline const struct xp_arch *xp_arch_for_paging(const struct xp_arch *arch, uint64_t control)
{
	return arch->for_paging ? arch->for_paging(control) : arch;
}

static inline const struct xp_abi *xp_abi_of(const struct xp_arch *arch, const struct xp_registers *registers)
{
	return registers->is_32bit ? &arch->abi_32bit : &arch->abi;
}

/* A signature lies in the bits that no address uses, but for bit 55, which tells the kernel's half. */
static inline uint64_t xp_strip_signature(const struct xp_abi *abi, uint64_t address)
{
	const uint64_t unused = abi->unsigned_bits ? UINT64_MAX << abi->unsigned_bits : 0;

	return address >> 55 & 1 ? address | unused : address & ~unused;
}

/* An address in the instruction that a frame is at: the one that was interrupted, or the call. */
static inline uint64_t xp_call_site(const struct xp_arch *arch, const struct xp_registers *registers)
{
	return registers->interrupted ? registers->pc : registers->pc - arch->call_site_offset;
}

#endif
