// SPDX-License-Identifier: GPL-2.0-or-later
/* One stack from Xen out to the program: tables where there are any, and else frame pointers. */
#include "unwind/unwind.h"

enum { WORD = 8 };
#define USER_END (UINT64_C(1) << 47)
#define LOWEST_CODE UINT64_C(0x10000)
#define STACK_REACH (UINT64_C(8) << 20)

/* How to unwind the kernel of one of the host's tables. */
struct kernel_rules {
	bool tried;
	bool by_frame_pointer;
	struct xp_orc_set orc;
};

struct xp_unwinder {
	const struct xp_host *host;
	struct xp_notifier notifier;
	uint16_t self;
	struct xp_orc_set own_kernel, own_modules;
	uint64_t own_slide;
	XP_VECTOR(struct kernel_rules) kernels; /* by table id */
	XP_VECTOR(struct xp_orc_set) learnt;	/* by domain: its kernel's first */
	struct xp_cfi *cfi;
};

struct walk {
	struct xp_unwinder *unwinder;
	struct xp_site *site;
	uint64_t time;
	struct xp_windows windows;
	struct xp_registers registers;
	const struct xp_mapping *mapping; /* the last one found, since most callers lie in the same */
	struct xp_span mapped;		  /* the addresses that it stands for */
};

bool xp_read_word(const struct xp_windows *windows, uint64_t address, uint64_t *word)
{
	if (windows->read)
		return windows->read(windows->context, address, word);
	for (const uint8_t *at = windows->first; (size_t)(windows->end - at) >= sizeof(struct xenoprof_window);) {
		const struct xenoprof_window *window = (const void *)at;

		at += sizeof(*window);
		if (window->size > (size_t)(windows->end - at) || window->size < WORD || window->size % WORD)
			break;
		if (address - window->address <= window->size - WORD) {
			memcpy(word, at + (address - window->address), WORD);
			return true;
		}
		at += window->size;
	}
	return false;
}

static enum xp_step follow_frame_pointer(struct walk *walk)
{
	struct xp_registers *registers = &walk->registers;
	struct xp_registers caller = {.sp = registers->fp + 2 * (uint64_t)WORD};

	walk->site->flags |= XP_STACK_GUESSED;
	if (!registers->fp && !registers->interrupted)
		return XP_STEP_OUTERMOST;
	if (registers->fp < registers->sp || registers->fp % WORD ||
	    !xp_read_word(&walk->windows, registers->fp, &caller.fp) ||
	    !xp_read_word(&walk->windows, registers->fp + WORD, &caller.pc))
		return XP_STEP_STUCK;
	*registers = caller;
	return XP_STEP_CALLER;
}

static enum xp_step step_through(const struct xp_orc_set *set, uint64_t slide, struct walk *walk)
{
	enum xp_step step = XP_STEP_NO_RULE;

	for (size_t i = 0; i < set->tables.count && step == XP_STEP_NO_RULE; i++)
		step = xp_orc_step(&set->tables.items[i], slide, &walk->windows, &walk->registers);
	return step;
}

/* Only an ELF file shows that a kernel has no ORC tables, and so keeps frame pointers. */
static const struct kernel_rules *rules_for(struct xp_unwinder *unwinder, const struct xp_symtab *table)
{
	while (unwinder->kernels.count <= table->id)
		if (!xp_push(&unwinder->kernels))
			return NULL;

	struct kernel_rules *rules = &unwinder->kernels.items[table->id];

	if (!rules->tried)
		rules->by_frame_pointer = !xp_orc_add_file(&rules->orc, table->path) && *table->identity;
	rules->tried = true;
	return rules;
}

static enum xp_step kernel_step(struct walk *walk)
{
	struct xp_unwinder *unwinder = walk->unwinder;
	const struct xp_host *host = unwinder->host;
	const uint16_t domain = walk->site->domain;
	const struct xp_symtab *table = xp_host_kernel(host, domain);
	bool by_frame_pointer = false;
	enum xp_step step = XP_STEP_NO_RULE;
	uint64_t slide = 0;

	if (domain == unwinder->self) {
		step = step_through(&unwinder->own_kernel, unwinder->own_slide, walk);
		if (step == XP_STEP_NO_RULE)
			step = step_through(&unwinder->own_modules, 0, walk);
	} else if (domain < unwinder->learnt.count && unwinder->learnt.items[domain].tables.count) {
		step = step_through(&unwinder->learnt.items[domain], 0, walk);
	} else if (table && table->kind == XP_SYMTAB_KERNEL_LIVE) {
		by_frame_pointer = true; /* introspection would have found its ORC tables */
	} else {
		const bool fits = table && xp_kernel_slide(host, domain, table, &slide) < XP_FIT_NO_SLIDE;
		const struct kernel_rules *rules = fits ? rules_for(unwinder, table) : NULL;

		if (!table || (rules && !rules->by_frame_pointer && !rules->orc.tables.count))
			xp_notifyf(&unwinder->notifier, XP_NOTICE(UNWIND_TABLES_MISSING),
				   "Domain %u's kernel stacks have no callers. To unwind them, record with "
				   "--introspect, or with its "
				   "vmlinux or vmlinuz.",
				   domain);
		by_frame_pointer = rules && rules->by_frame_pointer;
		step = rules ? step_through(&rules->orc, slide, walk) : XP_STEP_NO_RULE;
	}
	if (step != XP_STEP_NO_RULE || !by_frame_pointer || !table)
		return step;

	step = follow_frame_pointer(walk);
	return step != XP_STEP_CALLER || xp_symtab_spans(table, xp_call_site(&walk->registers) - slide) ? step
													: XP_STEP_STUCK;
}

static const struct xp_mapping *mapping_at(struct walk *walk)
{
	const uint64_t address = xp_call_site(&walk->registers);
	struct xp_span unused = XP_ALWAYS;

	if (!walk->mapping || address < walk->mapped.from || address > walk->mapped.last) {
		walk->mapped = XP_ALWAYS;
		walk->mapping = xp_process_mapping(&walk->unwinder->host->processes, walk->site->pid, walk->time,
						   address, &unused, &walk->mapped);
	}
	return walk->mapping;
}

/* A return address must be in mapped code or, where the mappings are not known, at least not in the stack. */
static enum xp_step user_step(struct walk *walk)
{
	const bool known = walk->site->flags & XP_HAS_TASK;
	const struct xp_mapping *mapping = known ? mapping_at(walk) : NULL;
	const struct xp_registers *registers = &walk->registers;
	enum xp_step step = XP_STEP_NO_RULE;

	if (mapping)
		step = xp_cfi_step(walk->unwinder->cfi, &walk->unwinder->host->processes, mapping, &walk->windows,
				   &walk->registers);
	if (step == XP_STEP_NO_RULE)
		step = follow_frame_pointer(walk);
	if (step != XP_STEP_CALLER)
		return step;
	if (known)
		return mapping_at(walk) ? step : XP_STEP_STUCK;
	return registers->pc >= LOWEST_CODE && registers->pc < USER_END &&
			       registers->pc - registers->sp + STACK_REACH > 2 * STACK_REACH
		       ? step
		       : XP_STEP_STUCK;
}

static bool add_caller(const struct xp_unwinder *unwinder, struct xp_site *site, unsigned int layer, uint64_t address)
{
	if (site->nr_frames > unwinder->host->depth)
		return false;
	xp_site_add(site, layer, address);
	return true;
}

/* Returns whether the walk reached the outermost frame. */
static bool walk_out(struct walk *walk, unsigned int layer)
{
	const struct xp_registers *registers = &walk->registers;

	for (;;) {
		const enum xp_step step = layer == XENOPROF_MODE_KERNEL ? kernel_step(walk) : user_step(walk);

		if (step != XP_STEP_CALLER)
			return step == XP_STEP_OUTERMOST;
		if (layer == XENOPROF_MODE_KERNEL && registers->interrupted && registers->pc < USER_END)
			layer = XENOPROF_MODE_USER;
		if (!add_caller(walk->unwinder, walk->site, layer, xp_call_site(registers) + 1))
			return false;
	}
}

static bool walk_guest(struct walk *walk, const struct xenoprof_guest_state *state)
{
	const unsigned int layer = state->mode == XENOPROF_MODE_KERNEL ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;

	walk->registers = (struct xp_registers){state->pc, state->sp, state->fp, true};
	if (walk->site->mode == XENOPROF_MODE_XEN && !add_caller(walk->unwinder, walk->site, layer, state->pc + 1))
		return false;
	return !(state->flags & XENOPROF_GUEST_NOT_64BIT) && walk_out(walk, layer);
}

void xp_unwind_from(struct xp_unwinder *unwinder, const struct xp_registers *registers,
		    const struct xp_windows *windows, uint64_t time, struct xp_site *site)
{
	struct walk walk = {unwinder, site, time, *windows, .registers = *registers};

	if (!walk_out(&walk, xp_frame_layer(site, site->nr_frames - 1U)))
		site->flags |= XP_STACK_CUT;
}

void xp_unwind(struct xp_unwinder *unwinder, const struct xenoprof_sample *raw, struct xp_site *site)
{
	const uint64_t *frames = (const uint64_t *)(raw + 1);
	const struct xenoprof_guest_state *state = (const void *)(frames + raw->nr_frames);
	struct walk walk = {unwinder, site, raw->time,
			    .windows = {(const uint8_t *)(state + 1), .end = (const uint8_t *)raw + raw->record.size}};
	const bool has_guest = (raw->flags & XENOPROF_SAMPLE_GUEST) && walk.windows.first <= walk.windows.end;
	bool whole = true;

	for (unsigned int i = 0; i < raw->nr_frames && whole; i++)
		whole = add_caller(unwinder, site, XENOPROF_MODE_XEN, frames[i]);

	/* A gap keeps Xen's outermost known frame from seeming to be called by the guest. */
	if (whole && has_guest && site->mode == XENOPROF_MODE_XEN &&
	    ((raw->flags & XENOPROF_SAMPLE_XEN_CUT) || (unwinder->host->flags & XP_HOST_GUEST)))
		whole = add_caller(unwinder, site, XENOPROF_MODE_XEN, 0);

	if (raw->flags & XENOPROF_SAMPLE_UNJOINED && site->mode == XENOPROF_MODE_XEN)
		site->flags |= XP_STACK_UNJOINED;
	else if (!whole || (has_guest ? !walk_guest(&walk, state) : site->mode != XENOPROF_MODE_IDLE))
		site->flags |= XP_STACK_CUT;
}

void xp_unwinder_reload_modules(struct xp_unwinder *unwinder)
{
	xp_orc_set_free(&unwinder->own_modules);
	xp_orc_add_running_modules(&unwinder->own_modules);
}

void xp_unwinder_learn(struct xp_unwinder *unwinder, uint16_t domain, struct xp_orc *orc)
{
	struct xp_orc_set *set = domain < unwinder->learnt.count || xp_resize(&unwinder->learnt, domain + 1U)
					 ? &unwinder->learnt.items[domain]
					 : NULL;

	if (orc && set)
		xp_orc_add(set, orc);
	else if (orc)
		xp_orc_free(orc);
	while (!orc && set && set->tables.count > 1)
		xp_orc_free(&set->tables.items[--set->tables.count]);
}

/* Lockdown hides /proc/kcore; a file that proved to be the running kernel has the same tables. */
static bool use_own_image(struct xp_unwinder *unwinder, const struct xp_orc_location *orc, const char *image)
{
	const struct xp_symtab *live = xp_host_symtab(unwinder->host, XP_SYMTAB_KERNEL_LIVE);

	if (!image || !live || strcmp(live->path, image) != 0 || !xp_orc_add_file(&unwinder->own_kernel, image))
		return false;
	unwinder->own_slide = orc->ips - unwinder->own_kernel.tables.items[0].ips_address;
	return true;
}

struct xp_unwinder *xp_unwinder_new(const struct xp_host *host, struct xp_notifier notifier, uint16_t self,
				    const struct xp_orc_location *orc, const char *own_image)
{
	struct xp_unwinder *unwinder = calloc(1, sizeof(*unwinder));

	if (!unwinder || !(unwinder->cfi = xp_cfi_new())) {
		free(unwinder);
		return NULL;
	}
	unwinder->host = host;
	unwinder->notifier = notifier;
	unwinder->self = self;
	if (!orc)
		return unwinder;
	if (xp_orc_add_running_kernel(&unwinder->own_kernel, orc))
		xp_unwinder_reload_modules(unwinder);
	else if (!orc->ips || !use_own_image(unwinder, orc, own_image))
		xp_notifyf(&notifier, XP_NOTICE(UNWIND_TABLES_MISSING),
			   "This kernel's stacks have no callers: its ORC tables were not found in "
			   "/proc/kallsyms and /proc/kcore. "
			   "Under lockdown, give its vmlinux.");
	return unwinder;
}

void xp_unwinder_free(struct xp_unwinder *unwinder)
{
	if (!unwinder)
		return;
	xp_each (rules, &unwinder->kernels)
		xp_orc_set_free(&rules->orc);
	free(unwinder->kernels.items);
	xp_each (set, &unwinder->learnt)
		xp_orc_set_free(set);
	free(unwinder->learnt.items);
	xp_orc_set_free(&unwinder->own_kernel);
	xp_orc_set_free(&unwinder->own_modules);
	xp_cfi_free(unwinder->cfi);
	free(unwinder);
}
