// SPDX-License-Identifier: GPL-2.0-or-later
/* Checks a list of reads, and makes them where Xen cannot. */
#include "capture/introspection/read_list.h"

/* The kernel's half of one address space. */
struct kernel {
	const struct xp_arch *arch;
	struct xp_domain_frames *frames;
	uint64_t page_table;
};

bool xp_read_list_is_sound(const struct xp_read_list *list)
{
	size_t size = 0;

	if (list->count > XENOPROF_MAX_READS)
		return false;
	for (uint32_t i = 0; i < list->count; i++) {
		const struct xenoprof_read *read = &list->reads[i];

		size += roundup(read->size, sizeof(uint64_t));
		if (!read->size || size > XENOPROF_MAX_READ_BYTES)
			return false;
		if (read->base >= i && read->base != XENOPROF_BASE_CPU)
			return false;
	}
	return true;
}

static bool translate(const struct kernel *kernel, uint64_t address, uint64_t *physical)
{
	const uint8_t *top = xp_mapped_page(kernel->frames, kernel->page_table);

	if (!top || address < kernel->arch->kernel_start)
		return false;
	return kernel->arch->walk_page_table(top, address, xp_mapped_page, kernel->frames, physical);
}

static bool make_read(const struct kernel *kernel, const struct xenoprof_read *read, uint64_t base, uint64_t *words)
{
	const uint64_t address = base + read->offset;

	if (read->flags & XENOPROF_READ_ADDRESS)
		return translate(kernel, address, words);
	words[(read->size - 1U) / sizeof(*words)] = 0;
	for (size_t done = 0; done < read->size;) {
		uint64_t physical;

		if (!translate(kernel, address + done, &physical))
			return false;

		const uint8_t *page = xp_mapped_page(kernel->frames, physical);
		const size_t part = MIN(read->size - done, XP_PAGE_SIZE - physical % XP_PAGE_SIZE);

		if (!page)
			return false;
		memcpy((uint8_t *)words + done, page + physical % XP_PAGE_SIZE, part);
		done += part;
	}
	return true;
}

static void make_reads(const struct xp_read_list *list, const struct kernel *kernel, uint64_t per_cpu_base,
		       struct xp_findings_room *room)
{
	struct xenoprof_findings *findings = &room->findings;
	uint64_t firsts[XENOPROF_MAX_READS] = {0};

	*findings = (struct xenoprof_findings){.id = list->id};
	for (uint32_t i = 0; i < list->count; i++) {
		const struct xenoprof_read *read = &list->reads[i];
		const uint64_t base = read->base == XENOPROF_BASE_CPU ? per_cpu_base : firsts[read->base];
		uint64_t *words = room->words + findings->nr_words;

		if (!base || !make_read(kernel, read, base, words)) {
			findings->failed |= 1U << i;
			continue;
		}
		firsts[i] = *words;
		findings->nr_words += howmany(read->size, sizeof(*words));
	}
}

void xp_make_reads(const struct xp_read_list *list, const struct xp_arch *arch, struct xp_domain_frames *frames,
		   uint64_t page_table, uint64_t per_cpu_base, struct xp_findings_room *room)
{
	struct kernel kernel = {.arch = arch, .frames = frames, .page_table = page_table};

	make_reads(list, &kernel, per_cpu_base, room);

	/* With KPTI it may be the table for user mode. */
	if (!(room->findings.failed & 1) || !(page_table & arch->kpti_user_bit))
		return;
	kernel.page_table &= ~arch->kpti_user_bit;
	make_reads(list, &kernel, per_cpu_base, room);
}
