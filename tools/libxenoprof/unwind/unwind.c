// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks one stack from Xen out to the program: by tables where there are any, and else by frame pointers. */
#include "unwind/cfi.h"
#include "unwind/frame_pointer.h"
#include "unwind/kernel.h"
#include "unwind/unwind.h"

/* Linux maps nothing below this, and by default lets a stack grow to that. */
#define LOWEST_CODE UINT64_C(0x10000)
#define MAX_STACK_SIZE (UINT64_C(8) << 20)

/* The unwind tables of the kernels and the programs of a host. */
struct xp_unwinder {
	const struct xp_host *host;
	struct xp_kernel_unwinder kernels;
	struct xp_cfi *cfi;
};

/* A walk up one stack. */
struct walk {
	struct xp_unwinder *unwinder;
	const struct xp_arch *arch;
	struct xp_site *site;
	uint64_t time;
	struct xp_windows windows;
	struct xp_registers registers;
	const struct xp_mapping *mapping; /* the last one found, since most callers lie in the same */
	struct xp_span mapped;		  /* the addresses that it stands for */
};

/* The mapping that the current frame's code lies in, or NULL. */
static const struct xp_mapping *current_mapping(struct walk *walk)
{
	const uint64_t address = xp_call_site(walk->arch, &walk->registers);
	struct xp_span times = XP_ALWAYS;

	if (!walk->mapping || address < walk->mapped.from || address > walk->mapped.last) {
		walk->mapped = XP_ALWAYS;
		walk->mapping = xp_process_mapping(&walk->unwinder->host->processes, walk->site->pid, walk->time,
						   address, &times, &walk->mapped);
	}
	return walk->mapping;
}

/* A return address must be in mapped code or, where the mappings are not known, at least not in the stack. */
static bool is_in_user_code(struct walk *walk)
{
	const uint64_t pc = walk->registers.pc;
	const uint64_t sp = walk->registers.sp;

	if (walk->site->flags & XP_HAS_TASK)
		return current_mapping(walk) != NULL;
	if (pc < LOWEST_CODE || pc >= walk->arch->user_end)
		return false;
	return MIN(pc - sp, sp - pc) > MAX_STACK_SIZE;
}

static enum xp_step user_step(struct walk *walk)
{
	const struct xp_mapping *mapping = walk->site->flags & XP_HAS_TASK ? current_mapping(walk) : NULL;
	enum xp_step step = XP_STEP_NO_RULE;

	if (mapping)
		step = xp_cfi_step(walk->unwinder->cfi, walk->arch, mapping, &walk->windows, &walk->registers);
	if (step == XP_STEP_NO_RULE) {
		walk->site->flags |= XP_STACK_GUESSED;
		step = xp_frame_pointer_step(walk->arch, &walk->windows, &walk->registers);
	}
	if (step == XP_STEP_CALLER && !is_in_user_code(walk))
		return XP_STEP_STUCK;
	return step;
}

static enum xp_step kernel_step(struct walk *walk)
{
	return xp_kernel_step(&walk->unwinder->kernels, walk->arch, walk->site, &walk->windows, &walk->registers);
}

/* False if the site is as deep as it may be. */
static bool add_caller(const struct walk *walk, unsigned int layer, uint64_t address)
{
	if (walk->site->nr_frames > walk->unwinder->host->depth)
		return false;
	xp_site_add(walk->site, layer, address);
	return true;
}

/* Readers take every caller for a return address, so an interrupted PC is stored as if it were one. */
static bool add_current_frame(const struct walk *walk, unsigned int layer)
{
	return add_caller(walk, layer, xp_call_site(walk->arch, &walk->registers) + walk->arch->call_site_offset);
}

/* Returns whether the walk reached the outermost frame. */
static bool walk_out(struct walk *walk, unsigned int layer)
{
	const struct xp_registers *registers = &walk->registers;

	for (;;) {
		const enum xp_step step = layer == XENOPROF_MODE_KERNEL ? kernel_step(walk) : user_step(walk);

		if (step != XP_STEP_CALLER)
			return step == XP_STEP_OUTERMOST;
		if (layer == XENOPROF_MODE_KERNEL && registers->interrupted && registers->pc < walk->arch->user_end)
			layer = XENOPROF_MODE_USER;
		if (!add_current_frame(walk, layer))
			return false;
	}
}

static bool walk_guest(struct walk *walk, const struct xenoprof_guest_state *state)
{
	const unsigned int layer = state->mode == XENOPROF_MODE_KERNEL ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;

	walk->registers = (struct xp_registers){.pc = state->pc, .sp = state->sp, .fp = state->fp, .interrupted = true};

	/* In any other mode the guest's PC is the sample's own, which the site has already. */
	if (walk->site->mode == XENOPROF_MODE_XEN && !add_current_frame(walk, layer))
		return false;
	if (state->flags & XENOPROF_GUEST_NOT_64BIT)
		return false;
	return walk_out(walk, layer);
}

/* Xen has walked its own stack. False if the site has no room for all of it. */
static bool add_xen_frames(const struct walk *walk, const struct xenoprof_sample *raw, bool has_guest)
{
	const uint64_t *frames = (const uint64_t *)(raw + 1);

	for (unsigned int i = 0; i < raw->nr_frames; i++)
		if (!add_caller(walk, XENOPROF_MODE_XEN, frames[i]))
			return false;
	if (!has_guest || walk->site->mode != XENOPROF_MODE_XEN)
		return true;

	/* A gap keeps Xen's outermost known frame from seeming to be called by the guest. */
	if ((raw->flags & XENOPROF_SAMPLE_XEN_CUT) || (walk->unwinder->host->flags & XP_HOST_GUEST))
		return add_caller(walk, XENOPROF_MODE_XEN, 0);
	return true;
}

void xp_unwind(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw, struct xp_site *site)
{
	/* Behind the sample come Xen's frames, the guest's state and the windows. */
	const struct xenoprof_guest_state *state = (const void *)((const uint64_t *)(raw + 1) + raw->nr_frames);
	struct walk walk = {
		.unwinder = unwinder,
		.arch = xp_host_arch(unwinder->host),
		.site = site,
		.time = raw->time,
		.windows = {.first = (const uint8_t *)(state + 1), .end = (const uint8_t *)raw + raw->record.size},
	};
	const bool has_guest = (raw->flags & XENOPROF_SAMPLE_GUEST) && walk.windows.first <= walk.windows.end;
	bool is_whole = add_xen_frames(&walk, raw, has_guest);

	if ((raw->flags & XENOPROF_SAMPLE_UNJOINED) && site->mode == XENOPROF_MODE_XEN) {
		site->flags |= XP_STACK_UNJOINED;
		return;
	}
	if (is_whole)
		is_whole = has_guest ? walk_guest(&walk, state) : site->mode == XENOPROF_MODE_IDLE;
	if (!is_whole)
		site->flags |= XP_STACK_CUT;
}

void xp_unwind_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
		    const struct xp_windows *windows, uint64_t time, struct xp_site *site)
{
	struct walk walk = {
		.unwinder = unwinder,
		.arch = xp_host_arch(unwinder->host),
		.site = site,
		.time = time,
		.windows = *windows,
		.registers = *registers,
	};

	if (!walk_out(&walk, xp_frame_layer(site, site->nr_frames - 1U)))
		site->flags |= XP_STACK_CUT;
}

void xp_unwinder_reload_modules(struct xp_unwinder *unwinder)
{
	xp_kernel_unwinder_reload_modules(&unwinder->kernels);
}

void xp_unwinder_add_guest_orc(struct xp_unwinder *unwinder, uint16_t domain, struct xp_orc *orc)
{
	struct xp_orc_set *set = xp_kernel_unwinder_guest(&unwinder->kernels, domain);

	if (set)
		xp_orc_set_add(set, xp_host_arch(unwinder->host), orc);
	else
		xp_orc_free(orc);
}

void xp_unwinder_drop_guest_modules(struct xp_unwinder *unwinder, uint16_t domain)
{
	struct xp_orc_set *set = xp_kernel_unwinder_guest(&unwinder->kernels, domain);

	if (set)
		xp_orc_set_truncate(set, 1);
}

void xp_unwinder_expect_guest_orc(struct xp_unwinder *unwinder, uint16_t domain, bool is_expected)
{
	struct xp_orc_set *set = xp_kernel_unwinder_guest(&unwinder->kernels, domain);

	if (set)
		set->is_expected = is_expected;
}

bool xp_unwinder_expects_guest_orc(const struct xp_unwinder *unwinder, uint16_t domain)
{
	return xp_kernel_unwinder_expects(&unwinder->kernels, domain);
}

void xp_unwinder_forget_guest(struct xp_unwinder *unwinder, uint16_t domain)
{
	if (!unwinder || domain >= unwinder->kernels.introspected.count)
		return;

	struct xp_orc_set *set = &unwinder->kernels.introspected.items[domain];

	xp_orc_set_free(set);
	*set = (struct xp_orc_set){0};
}

void xp_unwinder_forget(struct xp_unwinder *unwinder)
{
	if (!unwinder)
		return;
	xp_cfi_forget_files(unwinder->cfi);
	xp_kernel_unwinder_forget_files(&unwinder->kernels);
}

struct xp_unwinder *xp_unwinder_new(const struct xp_host *host, struct xp_notifier notifier, uint16_t self,
				    const struct xp_orc_location *orc, const char *own_image)
{
	struct xp_unwinder *unwinder = xp_alloc(sizeof(*unwinder));

	if (!unwinder)
		return NULL;
	unwinder->host = host;
	unwinder->kernels = (struct xp_kernel_unwinder){.host = host, .notifier = notifier, .self = self};
	unwinder->cfi = xp_cfi_new(host);
	if (!unwinder->cfi) {
		free(unwinder);
		return NULL;
	}
	if (orc)
		xp_kernel_unwinder_load_own(&unwinder->kernels, orc, own_image);
	return unwinder;
}

void xp_unwinder_free(struct xp_unwinder *unwinder)
{
	if (!unwinder)
		return;
	xp_kernel_unwinder_free(&unwinder->kernels);
	xp_cfi_free(unwinder->cfi);
	free(unwinder);
}
