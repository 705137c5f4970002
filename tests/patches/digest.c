// SPDX-License-Identifier: GPL-2.0-only
/* Changes nothing. When it is applied, it prints a digest of Xen's text and of the pointers that xenoprof swaps. */
#include <xen/notifier.h>
#include <xen/softirq.h>

#include "patch.h"

extern const uint8_t vectors[] asm("\"arch/x86/irq.c#direct_apic_vector\"");
extern const uint8_t softirqs[] asm("\"common/softirq.c#softirq_handlers\"");
extern const uint8_t nmi_callback[] asm("\"arch/x86/livepatch.c#saved_nmi_callback\"");
extern struct notifier_head cpu_chain asm("\"common/cpu.c#cpu_chain\"");

/* FNV-1a. */
static uint64_t add(uint64_t digest, const void *start, size_t size)
{
	const uint8_t *bytes = start;

	for (size_t i = 0; i < size; i++)
		digest = (digest ^ bytes[i]) * 0x100000001b3UL;
	return digest;
}

static void cf_check print_digest(void)
{
	uint64_t digest = add(0xcbf29ce484222325UL, _stext, _etext - _stext);
	const struct list_head *link;

	digest = add(digest, vectors, X86_NR_VECTORS * sizeof(void *));
	digest = add(digest, softirqs, NR_SOFTIRQS * sizeof(void *));
	digest = add(digest, nmi_callback, sizeof(void *));
	list_for_each (link, &cpu_chain.head)
		digest = add(digest, link, sizeof(*link));
	printk("livepatch: test: digest %016lx\n", digest);
}
LIVEPATCH_LOAD_HOOK(print_digest);
