// SPDX-License-Identifier: GPL-2.0-or-later
/* Xen's hypercall-defs.c names the handler of NAME do_NAME, compat_NAME or hvm_NAME, for every kind of guest. */
#include "analysis/cuts.h"
#include "analysis/hypercall_frames.h"
#include "analysis/hypercalls.h"

enum { MAX_NAME_SIZE = 64, MAX_KEPT_STACKS = 1 << 15 };

/* The functions that choose a handler. The live patch has its own in front of the first two. */
static const char *const dispatchers[] = {
	"pv_hypercall",		"hvm_hypercall",     "detour_pv_hypercall",
	"detour_hvm_hypercall", "do_trap_hypercall", /* Arm's, where it is not inlined */
};

/* A handler that ends in a jump to one of these leaves no frame, as in Debian's Xen 4.17 and 4.20. */
static const struct {
	const char *function, *hypercall;
} tail_calls[] = {
	{.function = "arch_memory_op", .hypercall = "memory_op"},
	{.function = "memory_exchange", .hypercall = "memory_op"},
	{.function = "common_vcpu_op", .hypercall = "vcpu_op"},
	{.function = "compat_common_vcpu_op", .hypercall = "vcpu_op"},
	{.function = "vcpu_yield", .hypercall = "sched_op"},
	{.function = "pci_physdev_op", .hypercall = "physdev_op"},
	{.function = "set_debugreg", .hypercall = "set_debugreg"},
};

/* A walk from Xen's entry inwards. */
struct xp_hypercall_walk {
	struct xp_span holds;
	const char *hypercall;
	bool awaits_handler; /* the last frame was a dispatcher's */
	bool is_dispatched, has_unknown_frame;
};

static const char *hypercall_of_handler(const char *function)
{
	static const char *const prefixes[] = {"do_", "compat_", "hvm_"};

	for (size_t i = 0; i < XP_COUNT(prefixes); i++)
		if (!strncmp(function, prefixes[i], strlen(prefixes[i])))
			return xp_hypercall_named(function + strlen(prefixes[i]));
	return NULL;
}

static const char *hypercall_of_tail_call(const char *function)
{
	for (size_t i = 0; i < XP_COUNT(tail_calls); i++)
		if (!strcmp(function, tail_calls[i].function))
			return tail_calls[i].hypercall;
	return NULL;
}

static void take_function(struct xp_hypercall_walk *walk, const char *symbol)
{
	char function[MAX_NAME_SIZE];

	/* The compiler adds endings such as ".cold". */
	snprintf(function, sizeof(function), "%.*s", (int)strcspn(symbol, "."), symbol);

	const bool is_dispatcher = xp_find_name(dispatchers, XP_COUNT(dispatchers), function) < XP_COUNT(dispatchers);
	const char *hypercall = hypercall_of_handler(function);

	if (!hypercall && walk->awaits_handler)
		hypercall = hypercall_of_tail_call(function);
	if (hypercall)
		walk->hypercall = hypercall;
	walk->awaits_handler = is_dispatcher || strstr(function, "do_multicall_call");
	if (is_dispatcher)
		walk->is_dispatched = true;
}

static bool has_all_of_xen(const struct xp_host *host, const struct xp_site *site)
{
	const bool is_cut_in_xen = site->nr_frames == site->nr_xen && site->cut == XP_CUT_TOO_DEEP;

	if (!host->depth || (host->flags & XP_HOST_GUEST) || xp_lacks_frame_pointers(host))
		return false;
	return !is_cut_in_xen;
}

static struct xp_hypercall_walk walk_stack(struct xp_resolver *resolver, const struct xp_site *site, uint64_t time)
{
	struct xp_resolve_request request = {.site = site, .time = time};
	struct xp_hypercall_walk walk = {.holds = XP_ALWAYS};

	for (request.index = site->nr_xen; request.index--;) {
		struct xp_resolved_frames frames;

		xp_resolve(resolver, &request, &frames, &walk.holds);
		if (frames.items[0].symbol)
			take_function(&walk, frames.items[0].symbol);
		else
			walk.has_unknown_frame = true;
		if (walk.hypercall && strcmp(walk.hypercall, "multicall") != 0)
			break;
	}
	return walk;
}

/* That of the site's frames in Xen. If they are new, it holds at no time. NULL if out of memory. */
static struct xp_hypercall_walk *kept_walk(struct xp_hypercall_finder *finder, const struct xp_site *site)
{
	if (finder->walks.count == MAX_KEPT_STACKS) {
		xp_interner_clear(&finder->stacks);
		finder->walks.count = 0;
	}
	if (!xp_reserve(&finder->walks, finder->walks.count + 1))
		return NULL;

	const uint32_t index = xp_intern(&finder->stacks, site->frames, site->nr_xen * sizeof(*site->frames));

	if (index == finder->walks.count)
		finder->walks.items[finder->walks.count++] = (struct xp_hypercall_walk){.holds = XP_NEVER};
	return index == XP_NONE ? NULL : &finder->walks.items[index];
}

struct xp_found_hypercall xp_find_hypercall(struct xp_hypercall_finder *finder, struct xp_resolver *resolver,
					    const struct xp_host *host, const struct xp_site *site, uint64_t time)
{
	if (site->mode != XENOPROF_MODE_XEN)
		return (struct xp_found_hypercall){.is_known = true};

	struct xp_hypercall_walk *walk = kept_walk(finder, site);

	if (!walk)
		return (struct xp_found_hypercall){.is_known = false};
	if (!xp_span_has(walk->holds, time))
		*walk = walk_stack(resolver, site, time);
	if (walk->hypercall)
		return (struct xp_found_hypercall){.name = walk->hypercall, .is_known = true};
	return (struct xp_found_hypercall){
		.is_known = !walk->is_dispatched && !walk->has_unknown_frame && has_all_of_xen(host, site),
	};
}

void xp_hypercall_finder_free(struct xp_hypercall_finder *finder)
{
	xp_interner_free(&finder->stacks);
	free(finder->walks.items);
}
