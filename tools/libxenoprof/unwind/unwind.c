// SPDX-License-Identifier: GPL-2.0-or-later
/* Walks one stack from Xen out to the program: by tables where there are any, and else by frame pointers. */
#include "unwind/frames.h"
#include "unwind/kernel.h"
#include "unwind/own_files.h"
#include "unwind/program.h"
#include "unwind/recent_mappings.h"
#include "unwind/record.h"
#include "unwind/unwind.h"

/* The unwind tables of the kernels and the programs of a host. */
struct xp_unwinder {
	const struct xp_host *host;
	struct xp_kernel_unwinder kernels;
	struct xp_own_files own_files;
	struct xp_cfi *cfi;
	struct xp_recent_mappings mappings;
};

/* A walk up one stack. */
struct walk {
	struct xp_unwinder *unwinder;
	const struct xp_arch *arch;
	struct xp_site *site;
	uint64_t time;
	struct xp_windows windows;
	struct xp_registers registers;
};

static bool find_own_code(void *context, uint64_t address, struct xp_code *code)
{
	const struct walk *walk = context;
	struct xp_unwinder *unwinder = walk->unwinder;
	const struct xp_found_mapping *found = xp_recent_mapping(&unwinder->mappings, &unwinder->host->processes,
								 walk->site->pid, walk->time, address);

	if (!found)
		return false;
	*code = (struct xp_code){
		.from = found->around.from,
		.last = found->around.last,
		.bias = found->mapping.start - found->mapping.offset,
		.tables = xp_own_file_tables(&unwinder->own_files, found->mapping.file),
	};
	return true;
}

static void walk_program(struct walk *walk)
{
	const struct xp_program_walk program = {
		.arch = walk->arch,
		.cfi = walk->unwinder->cfi,
		.depth = walk->unwinder->host->depth,
		.find_code = walk->site->flags & XP_HAS_TASK ? find_own_code : NULL,
		.context = walk,
		.windows = &walk->windows,
		.registers = walk->registers,
	};

	xp_unwind_program(&program, walk->site);
}

static bool add_current_frame(const struct walk *walk, unsigned int layer)
{
	return xp_add_frame(walk->arch, walk->unwinder->host->depth, layer, &walk->registers, walk->site);
}

/* Returns whether it has come to a program, whose first frame the site then has. */
static bool walk_kernel(struct walk *walk)
{
	const struct xp_registers *registers = &walk->registers;

	for (;;) {
		const enum xp_step step = xp_kernel_step(&walk->unwinder->kernels, walk->arch, walk->site,
							 &walk->windows, &walk->registers);

		if (step == XP_STEP_OUTERMOST)
			return false;
		if (step != XP_STEP_CALLER) {
			xp_site_cut(walk->site, step == XP_STEP_NO_RULE ? XP_CUT_NO_TABLES : XP_CUT_UNREADABLE);
			return false;
		}
		if (registers->interrupted && registers->pc < walk->arch->user_end)
			return add_current_frame(walk, XENOPROF_MODE_USER);
		if (!add_current_frame(walk, XENOPROF_MODE_KERNEL))
			return false;
	}
}

static bool walk_to_program(struct walk *walk, unsigned int layer)
{
	return layer != XENOPROF_MODE_KERNEL || walk_kernel(walk);
}

static bool walk_guest(struct walk *walk, const struct xenoprof_guest_state *state)
{
	const unsigned int layer = state->mode == XENOPROF_MODE_KERNEL ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;

	walk->registers = (struct xp_registers){
		.pc = state->pc,
		.sp = state->sp,
		.fp = state->fp,
		.interrupted = true,
		.is_32bit = state->flags & XENOPROF_GUEST_NOT_64BIT,
	};

	if (walk->arch->abi.has_link_register)
		walk->registers.has_lr = xp_read_word(&walk->windows, XENOPROF_WINDOW_LINK, &walk->registers.lr);

	/* In any other mode the guest's PC is the sample's own, which the site has already. */
	if (walk->site->mode == XENOPROF_MODE_XEN && !add_current_frame(walk, layer))
		return false;
	if (walk->registers.is_32bit && (layer == XENOPROF_MODE_KERNEL || !state->nr_windows)) {
		xp_site_cut(walk->site, XP_CUT_32BIT);
		return false;
	}
	return walk_to_program(walk, layer);
}

/* Xen has walked its own stack. False if the site has no room for all of it. */
static bool add_xen_frames(const struct walk *walk, const struct xenoprof_sample *raw, bool has_guest)
{
	const struct xp_host *host = walk->unwinder->host;
	const uint64_t *frames = (const uint64_t *)(raw + 1);

	for (unsigned int i = 0; i < raw->nr_frames; i++)
		if (!xp_add_caller(host->depth, XENOPROF_MODE_XEN, frames[i], walk->site))
			return false;
	if (!has_guest || walk->site->mode != XENOPROF_MODE_XEN)
		return true;

	/* A gap keeps Xen's outermost known frame from seeming to be called by the guest. */
	if ((raw->flags & XENOPROF_SAMPLE_XEN_CUT) || (host->flags & XP_HOST_GUEST))
		return xp_add_caller(host->depth, XENOPROF_MODE_XEN, 0, walk->site);
	return true;
}

static struct xp_stack_rest rest_of(const struct walk *walk, bool has_program)
{
	return (struct xp_stack_rest){
		.has_program = has_program, .registers = walk->registers, .windows = walk->windows};
}

struct xp_stack_rest xp_unwind_kernel(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw,
				      struct xp_site *site)
{
	const struct xenoprof_guest_state *state = xp_record_guest_state(raw);
	struct walk walk = {.unwinder = unwinder, .arch = xp_host_arch(unwinder->host), .site = site};

	if (!add_xen_frames(&walk, raw, state != NULL))
		return rest_of(&walk, false);
	if ((raw->flags & XENOPROF_SAMPLE_UNJOINED) && site->mode == XENOPROF_MODE_XEN) {
		site->flags |= XP_STACK_UNJOINED;
	} else if (state) {
		walk.windows.first = (const uint8_t *)(state + 1);
		walk.windows.end = (const uint8_t *)raw + raw->record.size;

		const bool has_program = walk_guest(&walk, state);

		return rest_of(&walk, has_program);
	} else if (site->mode != XENOPROF_MODE_IDLE) {
		xp_site_cut(site, raw->flags & XENOPROF_SAMPLE_UNJOINED ? XP_CUT_UNREADABLE : XP_CUT_NOT_READ);
	}
	return rest_of(&walk, false);
}

void xp_unwind(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw, struct xp_site *site)
{
	const struct xp_stack_rest rest = xp_unwind_kernel(unwinder, raw, site);

	if (rest.has_program)
		xp_unwind_from(unwinder, &rest.registers, &rest.windows, raw->time, site);
}

static struct walk begin_walk(struct xp_unwinder *unwinder, const struct xp_registers *registers,
			      const struct xp_windows *windows, struct xp_site *site)
{
	return (struct walk){
		.unwinder = unwinder,
		.arch = xp_host_arch(unwinder->host),
		.site = site,
		.windows = *windows,
		.registers = *registers,
	};
}

struct xp_stack_rest xp_unwind_kernel_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
					   const struct xp_windows *windows, struct xp_site *site)
{
	struct walk walk = begin_walk(unwinder, registers, windows, site);
	const bool has_program = walk_to_program(&walk, xp_frame_layer(site, site->nr_frames - 1U));

	return rest_of(&walk, has_program);
}

void xp_unwind_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
		    const struct xp_windows *windows, uint64_t time, struct xp_site *site)
{
	struct walk walk = begin_walk(unwinder, registers, windows, site);

	walk.time = time;
	if (walk_to_program(&walk, xp_frame_layer(site, site->nr_frames - 1U)))
		walk_program(&walk);
}

const struct xp_arch *xp_unwinder_arch(const struct xp_unwinder *unwinder)
{
	return xp_host_arch(unwinder->host);
}

void xp_unwinder_load_kernel_file(struct xp_unwinder *unwinder, uint64_t table_id)
{
	xp_kernel_unwinder_load_file(&unwinder->kernels, table_id);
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

void xp_unwinder_note_introspection(struct xp_unwinder *unwinder)
{
	unwinder->kernels.is_introspecting = true;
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
	xp_own_files_forget(&unwinder->own_files);
	xp_cfi_forget(unwinder->cfi);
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
	unwinder->own_files.host = host;
	unwinder->cfi = xp_cfi_new(xp_host_arch(host));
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
	xp_own_files_free(&unwinder->own_files);
	xp_cfi_free(unwinder->cfi);
	free(unwinder);
}
