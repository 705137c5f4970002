// SPDX-License-Identifier: GPL-2.0-only
/* Takes the place of unwind.c, in a Xen with frame pointers: walks both ways, and prints the tally at unload. */
#include "../../xen/arch/x86/oprofile/xen_stack.h"
#include "patch.h"

/* NOLINTBEGIN(bugprone-suspicious-include): the product's two walks, each under a name of its own. */
#define xenoprof_walk_xen_stack walk_by_rules
#include "../../xen/livepatch/unwind.c"
#undef xenoprof_walk_xen_stack
#define xenoprof_walk_xen_stack walk_by_pointers
#include "../../xen/arch/x86/oprofile/frame_pointer.c"
#undef xenoprof_walk_xen_stack
/* NOLINTEND(bugprone-suspicious-include) */

static atomic_t same, blind, cut, different;
static struct xenoprof_capture other[NR_CPUS];
static unsigned long example;

/* Frame pointers cannot show the caller of code that was interrupted before it had made its frame. */
static bool is_frameless(unsigned long interrupted, bool is_leaf)
{
	const struct unwind_rule rule = find_rule(interrupted);

	if (rule.kind == UNWIND_INTERRUPT)
		return is_leaf;
	/* It has not pushed rbp, or has done no more. */
	return rule.kind == UNWIND_SP && (!rule.saved_fp || rule.distance == WORD);
}

static atomic_t *compare(const struct xenoprof_capture *rules, const struct xenoprof_capture *pointers,
			 unsigned long pc)
{
	unsigned int matched = 0;

	for (unsigned int i = 0; i < rules->nr_frames; i++) {
		const unsigned long inner = i ? rules->frames[i - 1] - 1 : pc;

		if (matched < pointers->nr_frames && rules->frames[i] == pointers->frames[matched])
			matched++;
		else if (!is_frameless(inner, !i))
			return &different;
	}
	if (matched < pointers->nr_frames)
		return &different;
	return matched == rules->nr_frames ? &same : &blind;
}

bool xenoprof_walk_xen_stack(const struct cpu_user_regs *regs, struct xenoprof_capture *cap, unsigned int depth)
{
	struct xenoprof_capture *pointers = &other[smp_processor_id()];
	const bool is_whole = walk_by_rules(regs, cap, depth);
	atomic_t *outcome = &cut;

	pointers->nr_frames = 0;
	if (is_whole && walk_by_pointers(regs, pointers, depth))
		outcome = compare(cap, pointers, regs->rip);
	if (outcome == &different)
		example = regs->rip;
	atomic_inc(outcome);
	return is_whole;
}

static void cf_check print_tally(void)
{
	printk("livepatch: test: walks {\"same\": %d, \"blind\": %d, \"cut\": %d, \"different\": %d, \"at\": "
	       "\"%ps\"}\n",
	       atomic_read(&same), atomic_read(&blind), atomic_read(&cut), atomic_read(&different), _p(example));
}
LIVEPATCH_UNLOAD_HOOK(print_tally);
