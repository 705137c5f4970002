/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The findings of Xen's ABI: the recorder's reads from a guest's kernel, and the pages of its program's code. */
#ifndef XP_SOURCE_KVM_BPF_FINDINGS_H
#define XP_SOURCE_KVM_BPF_FINDINGS_H

#include "source/kvm/bpf/memory.h"

/* Linux maps nothing below the first. A word that points so near to the stack is taken to point into it. */
enum { LOWEST_CODE = 0x10000, STACK_REACH = 1 << 20 };
enum { MAX_STACK_WORDS = 1024, WORDS_AT_ONCE = 32, MAX_LOOKUPS = 48 };

/* Append the words of one read, and return whether it worked. */
__noinline int add_read(struct work *work, const struct xp_kvm_orders *orders, uint64_t index)
{
	if (!work || !orders || index >= XENOPROF_MAX_READS)
		return false;

	const struct xenoprof_read *read = &orders->reads[index];
	const uint64_t size = ((uint64_t)read->size + WORD - 1) / WORD * WORD;
	uint64_t earlier = read->base;

	barrier_var(earlier);

	const uint64_t base = earlier < XENOPROF_MAX_READS ? work->firsts[earlier] : work->place.per_cpu_base;
	const uint64_t address = base + read->offset;
	uint64_t *first = data_at(work, work->size);

	work->firsts[index] = 0;
	if (!base || !is_kernel(address) || work->size + size > DATA_ROOM)
		return false;
	/* The rest of the last word would be what another guest's sample left. */
	*(uint64_t *)data_at(work, work->size + size - WORD) = 0;
	if (read->flags & XENOPROF_READ_ADDRESS) {
		if (!translate(work, orders, address))
			return false;
		*first = work->physical;
	} else if (copy(work, orders, address, read->size, work->size) != read->size) {
		return false;
	}
	work->firsts[index] = *first;
	work->size += (uint32_t)size;
	work->findings.nr_words += (uint16_t)(size / WORD);
	return true;
}

/* Append the page that an address of the program's is in, if that is code and has not been looked up yet. */
__noinline int add_code_page(struct work *work, const struct xp_kvm_orders *orders, uint64_t address)
{
	if (!work || !orders || address < LOWEST_CODE || is_kernel(address))
		return 0;

	const uint64_t number = address >> PAGE_BITS;
	uint32_t *tried = &work->tried[number % NR_TRIED];
	struct xenoprof_code_page *page = data_at(work, work->size);

	if (*tried == (uint32_t)number || work->nr_lookups == MAX_LOOKUPS)
		return 0;
	if (work->findings.nr_pages == XENOPROF_MAX_CODE_PAGES || work->size + sizeof(*page) > DATA_ROOM)
		return 0;
	*tried = (uint32_t)number;
	work->nr_lookups++;
	if (!translate(work, orders, number * PAGE + XENOPROF_CODE_WORD_AT) || (work->leaf & ENTRY_NO_EXECUTE))
		return 0;
	if (!read_physical(orders, work->physical, &page->word, WORD))
		return 0;
	page->address = number * PAGE;
	page->frame = work->physical >> PAGE_BITS;
	work->size += sizeof(*page);
	work->findings.nr_pages++;
	return 0;
}

/* Nothing is unwound here, so each word of the program's stack may be a caller. This looks at some, from first on. */
__noinline int add_caller_pages(struct work *work, const struct xp_kvm_orders *orders, uint64_t first)
{
	if (!work)
		return 0;

	const uint64_t *words = data_at(work, work->program_stack_at + first * WORD);
	const uint64_t count = work->program_stack_size / WORD - first;
	const uint64_t code_span = user_end(work) - LOWEST_CODE;
	const uint64_t stack_start = work->program_sp - STACK_REACH;

	for (uint64_t i = 0; i < WORDS_AT_ONCE && i < count; i++)
		if (words[i] - LOWEST_CODE < code_span && words[i] - stack_start >= UINT64_C(2) * STACK_REACH)
			add_code_page(work, orders, words[i]);
	return 0;
}

/* They come after any stacks. */
__noinline int add_findings(struct work *work, const struct xp_kvm_orders *orders)
{
	if (!work || !orders)
		return 0;

	const uint32_t start = work->size;

	work->findings = (struct xenoprof_findings){.id = orders->list_id};
	work->size += sizeof(work->findings);
	for (uint32_t i = 0; i < XENOPROF_MAX_READS && i < orders->nr_reads; i++)
		if (!add_read(work, orders, i))
			work->findings.failed |= 1U << i;

	work->nr_lookups = 0;
	__builtin_memset(work->tried, 0, sizeof(work->tried));
	add_code_page(work, orders, is_kernel(work->place.pc) ? work->program_pc : work->place.pc);
	for (uint64_t i = 0; i < MAX_STACK_WORDS && i < work->program_stack_size / WORD; i += WORDS_AT_ONCE)
		add_caller_pages(work, orders, i);

	*(struct xenoprof_findings *)data_at(work, start) = work->findings;
	work->record.findings_size = (uint16_t)(work->size - start);
	return 0;
}

#endif
