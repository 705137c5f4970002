/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reads a guest's virtual memory at a sample, which is in an interrupt or an NMI of its vCPU's thread.
 *
 * The guest's memory is that of the current process, so bpf_probe_read_user() reaches it. That takes no fault, and
 * fails for a page that is not there. What the guest has in its tables steers only the next read, within its own RAM.
 *
 * A function that is not static is verified once, and not at each call. It must then check its pointers itself.
 */
#ifndef XP_SOURCE_KVM_BPF_MEMORY_H
#define XP_SOURCE_KVM_BPF_MEMORY_H

#include "source/kvm/bpf/shared.h"

#define ENTRY_ADDRESS UINT64_C(0x000ffffffffff000)
#define ENTRY_NO_EXECUTE (UINT64_C(1) << 63)

enum { ENTRY_PRESENT = 1 << 0, ENTRY_USER = 1 << 2, ENTRY_UNCACHED = 3 << 3, ENTRY_LARGE = 1 << 7 };
enum { WORD = 8, PAGE_BITS = 12, PAGE = 1 << PAGE_BITS, LEVEL_BITS = 9, MOST_LEVELS = 5, LARGEST_PAGE_LEVEL = 3 };
enum { NR_TRIED = 64, NR_KNOWN_ENTRIES = 32 };
enum {
	FINDINGS_ROOM = sizeof(struct xenoprof_findings) + XENOPROF_MAX_READ_BYTES +
			XENOPROF_MAX_CODE_PAGES * sizeof(struct xenoprof_code_page),
	DATA_ROOM = XENOPROF_MAX_STACK_BYTES + FINDINGS_ROOM,
};

/* What the probe needs of a vCPU, and the recorder does not. Each is 0 if it is not known. */
struct place {
	uint64_t pc, per_cpu_base;
};

/* An entry of a page table, and its physical address plus 1. */
struct known_entry {
	uint64_t key, value;
};

/* All that one sample works on. It is too large for the stack, so each CPU has one. */
struct work {
	uint32_t nr_lookups;
	struct place place;
	uint64_t physical, leaf; /* of the last translation: the address, and the entry that gave it */
	struct known_entry entries[NR_KNOWN_ENTRIES]; /* that this sample has read */
	uint64_t firsts[XENOPROF_MAX_READS];
	uint32_t tried[NR_TRIED]; /* the numbers of pages that were looked up for code */
	struct xenoprof_findings findings;
	/* The copy of a program's stack: its place in the data, its size, and the program's PC. */
	uint32_t program_stack_at, program_stack_size;
	uint64_t program_sp, program_pc;
	uint32_t size; /* of the data so far */
	/* What is sent begins here. perf puts 4 bytes before it, which leaves the record aligned. */
	uint32_t start;
	struct xp_kvm_record record;
	/* The verifier cannot see that a copy ends within the room, so there is a page to spare. */
	uint8_t data[DATA_ROOM + PAGE];
};

static inline bool is_kernel(uint64_t address)
{
	return address >> 63;
}

/* The data from that offset on, with at least a page of room. */
static inline void *data_at(struct work *work, uint64_t offset)
{
	barrier_var(offset);
	return work->data + (offset <= DATA_ROOM ? offset : DATA_ROOM);
}

/* Where the process has that address of the guest's; or 0. */
__noinline uint64_t host_address(const struct xp_kvm_orders *orders, uint64_t physical)
{
	for (uint32_t i = 0; orders && i < XP_KVM_MAX_SLOTS && i < orders->nr_slots; i++)
		if (physical - orders->slots[i].start < orders->slots[i].size)
			return orders->slots[i].host_address + (physical - orders->slots[i].start);
	return 0;
}

static inline bool read_physical(const struct xp_kvm_orders *orders, uint64_t physical, void *out, uint32_t size)
{
	const uint64_t address = host_address(orders, physical);

	return address && !bpf_probe_read_user(out, size, (const void *)address);
}

/* 0 if it cannot be read. A sample's walks share most entries, and each read costs hundreds of instructions. */
__noinline uint64_t read_entry(struct work *work, const struct xp_kvm_orders *orders, uint64_t physical)
{
	if (!work || !orders)
		return 0;

	struct known_entry *known = &work->entries[(physical / WORD + physical / PAGE) % NR_KNOWN_ENTRIES];

	if (known->key != physical + 1) {
		known->key = physical + 1;
		if (!read_physical(orders, physical, &known->value, WORD))
			known->value = 0;
	}
	return known->value;
}

static inline int count_levels(const struct work *work)
{
	return work->record.state.flags & XP_KVM_FIVE_LEVELS ? MOST_LEVELS : MOST_LEVELS - 1;
}

/* The first address above a program's. */
static inline uint64_t user_end(const struct work *work)
{
	return UINT64_C(1) << (PAGE_BITS + LEVEL_BITS * count_levels(work) - 1);
}

/* Into work->physical and work->leaf. A program's address must be one that the program may use. */
__noinline int translate(struct work *work, const struct xp_kvm_orders *orders, uint64_t address)
{
	if (!work || !orders)
		return false;

	const struct xp_kvm_state *state = &work->record.state;
	const uint64_t needed = is_kernel(address) ? ENTRY_PRESENT : ENTRY_PRESENT | ENTRY_USER;
	uint64_t table = is_kernel(address) && orders->kernel_table ? orders->kernel_table : state->page_table;

	if (!table || (is_kernel(address) ? ~address : address) >= user_end(work))
		return false;
	for (int level = count_levels(work); level; level--) {
		const int shift = PAGE_BITS + LEVEL_BITS * (level - 1);
		const uint64_t offset_mask = (UINT64_C(1) << shift) - 1;
		const uint64_t entry = read_entry(work, orders, table + (address >> shift) % (1 << LEVEL_BITS) * WORD);

		/* What a guest maps uncached may be a device. */
		if ((entry & (needed | ENTRY_UNCACHED)) != needed)
			return false;
		if (level == 1 || (entry & ENTRY_LARGE)) {
			work->physical = (entry & ENTRY_ADDRESS & ~offset_mask) | (address & offset_mask);
			work->leaf = entry;
			return level <= LARGEST_PAGE_LEVEL;
		}
		table = entry & ENTRY_ADDRESS;
	}
	return false;
}

/* Copy as far as the end of the page into the data. Returns how much that was, or 0. */
__noinline uint64_t copy_within_page(struct work *work, const struct xp_kvm_orders *orders, uint64_t address,
				     uint64_t size, uint64_t offset)
{
	if (!work || !orders || !translate(work, orders, address))
		return 0;
	if (size > PAGE - address % PAGE)
		size = PAGE - address % PAGE;
	barrier_var(size);
	if (size > PAGE)
		return 0;
	return read_physical(orders, work->physical, data_at(work, offset), (uint32_t)size) ? size : 0;
}

/* Likewise, up to the first page that cannot be read. The caller has made sure of the room. */
__noinline uint64_t copy(struct work *work, const struct xp_kvm_orders *orders, uint64_t address, uint64_t size,
			 uint64_t offset)
{
	uint64_t done = 0;

	for (int i = 0; i <= XENOPROF_MAX_STACK_BYTES / PAGE && done < size; i++) {
		const uint64_t part = copy_within_page(work, orders, address + done, size - done, offset + done);

		if (!part)
			break;
		done += part;
	}
	return done;
}

#endif
