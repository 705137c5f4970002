// SPDX-License-Identifier: GPL-2.0-or-later
/* Reads by process_vm_readv(), which, unlike /proc/PID/mem, refuses the registers of a device that a guest has. */
#include <errno.h>
#include <sys/uio.h>

#include "source/kvm/memory.h"

enum { REAL_MODE_FRAMES = 0xa0, TABLE_ENTRIES = 512, PRESENT = 1 };
/* Beside its image, a kernel maps at least all RAM, the area of vmalloc() and its array of pages. */
enum { LEAST_KERNEL_AREAS = 4 };

/* Returns how many bytes were read. Sets errno. */
static size_t read_process(uint32_t pid, uint64_t address, void *out, size_t size)
{
	const struct iovec local = {.iov_base = out, .iov_len = size};
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address in another process. */
	const struct iovec remote = {.iov_base = (void *)(uintptr_t)address, .iov_len = size};
	const ssize_t done = process_vm_readv((pid_t)pid, &local, 1, &remote, 1, 0);

	return (size_t)MAX(done, 0);
}

static int compare_slots(const void *left, const void *right)
{
	const struct xp_kvm_slot *a = left;
	const struct xp_kvm_slot *b = right;

	return a->size != b->size ? XP_ORDER(b->size, a->size) : XP_ORDER(a->start, b->start);
}

static bool are_same(const struct xp_kvm_slots *a, const struct xp_kvm_slots *b)
{
	return a->count == b->count && (!a->count || !memcmp(a->items, b->items, a->count * sizeof(*a->items)));
}

static struct xp_kvm_slots slots_among(const struct xp_buffer *list)
{
	const struct xp_kvm_item *items = (const void *)list->data;
	struct xp_kvm_slots slots = {0};

	for (size_t i = 0; i < list->size / sizeof(*items); i++) {
		struct xp_kvm_slot *slot = items[i].kind == XP_KVM_ITEM_SLOT ? xp_push(&slots) : NULL;

		if (slot)
			*slot = items[i].slot;
	}
	xp_sort(&slots, compare_slots);
	return slots;
}

void xp_kvm_memory_update(struct xp_kvm_memory *memory, const struct xp_buffer *items)
{
	const struct xp_kvm_slots slots = slots_among(items);

	if (are_same(&slots, &memory->listed)) {
		free(slots.items);
		return;
	}
	free(memory->listed.items);
	memory->listed = slots;
	memory->ram.count = 0;
	memory->refusal = 0;
	xp_each (slot, &slots) {
		uint8_t first;

		if (!read_process(memory->pid, slot->host_address, &first, sizeof(first))) {
			memory->refusal = errno;
			continue;
		}

		struct xp_kvm_slot *kept = xp_push(&memory->ram);

		if (kept)
			*kept = *slot;
	}
	if (memory->ram.count)
		memory->refusal = 0;
}

/* Where the process has a frame; or 0. */
static uint64_t host_address(const struct xp_kvm_memory *memory, uint64_t frame)
{
	xp_each (slot, &memory->ram) {
		const uint64_t index = frame - slot->start / XP_PAGE_SIZE;

		if (index < slot->size / XP_PAGE_SIZE)
			return slot->host_address + index * XP_PAGE_SIZE;
	}
	return 0;
}

void xp_kvm_read_frames(const struct xp_kvm_memory *memory, const uint64_t *frames, size_t count, uint8_t *pages,
			bool *readable)
{
	for (size_t first = 0; first < count;) {
		const uint64_t address = host_address(memory, frames[first]);
		size_t length = 1;

		while (address && first + length < count &&
		       host_address(memory, frames[first + length]) == address + length * XP_PAGE_SIZE)
			length++;

		const size_t size = address ? read_process(memory->pid, address, pages + first * XP_PAGE_SIZE,
							   length * XP_PAGE_SIZE)
					    : 0;

		for (size_t i = 0; i < size / XP_PAGE_SIZE; i++)
			readable[first++] = true;
		if (size < length * XP_PAGE_SIZE)
			readable[first++] = false;
	}
}

/* The context of a page walk. */
struct walk {
	const struct xp_kvm_memory *memory;
	uint8_t page[XP_PAGE_SIZE];
};

static const uint8_t *get_page(void *context, uint64_t physical)
{
	struct walk *walk = context;
	const uint64_t frame = physical / XP_PAGE_SIZE;
	bool is_readable;

	xp_kvm_read_frames(walk->memory, &frame, 1, walk->page, &is_readable);
	return is_readable ? walk->page : NULL;
}

/* Before 2022 that table had only the image. */
static bool has_whole_kernel(const uint8_t *top)
{
	unsigned int nr_areas = 0;

	for (size_t index = TABLE_ENTRIES / 2; index < TABLE_ENTRIES; index++)
		nr_areas += top[index * sizeof(uint64_t)] & PRESENT;
	return nr_areas >= LEAST_KERNEL_AREAS;
}

/* Linux takes the highest place that is free. */
uint64_t xp_find_kernel_table(const struct xp_kvm_memory *memory, const struct xp_arch *arch, uint64_t syscall_entry)
{
	struct walk walk = {.memory = memory};

	for (uint64_t frame = REAL_MODE_FRAMES - 1; frame; frame--) {
		const uint8_t *top = get_page(&walk, frame * XP_PAGE_SIZE);
		uint64_t physical;

		if (top && has_whole_kernel(top) &&
		    arch->walk_page_table(top, syscall_entry, get_page, &walk, &physical))
			return frame * XP_PAGE_SIZE;
	}
	return 0;
}

void xp_kvm_memory_free(struct xp_kvm_memory *memory)
{
	free(memory->listed.items);
	free(memory->ram.items);
}
