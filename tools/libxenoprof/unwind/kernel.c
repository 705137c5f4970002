// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the way to unwind a kernel, and keeps the tables for it. */
#include "unwind/frame_pointer.h"
#include "unwind/kernel.h"

static bool has_function(const struct xp_symtab *table, const char *name)
{
	xp_each (symbol, &table->symbols)
		if (!strcmp(xp_symtab_string(table, symbol->name), name))
			return true;
	return false;
}

/* These two ask which unwinder a kernel has for itself. */
static bool is_linux(const struct xp_symtab *table)
{
	return has_function(table, "unwind_next_frame");
}

static bool uses_orc(const struct xp_symtab *table)
{
	return has_function(table, "unwind_init") || has_function(table, "unwind_module_init") ||
	       has_function(table, "orc_find");
}

static void notify_unknown_format(const struct xp_kernel_unwinder *kernels, uint16_t domain)
{
	xp_notifyf(
		&kernels->notifier, XP_NOTICE(UNWIND_TABLES_MISSING, XP_OF_DOMAIN(domain)),
		"Domain %u's kernel stacks have no callers: its ORC tables have a layout that this xenoprof does not "
		"know. Upgrade xenoprof.",
		domain);
}

void xp_kernel_unwinder_reload_modules(struct xp_kernel_unwinder *kernels)
{
	xp_orc_set_free(&kernels->own_modules);
	xp_orc_set_add_running_modules(&kernels->own_modules, xp_host_arch(kernels->host));
}

/* Lockdown hides /proc/kcore; a file that proved to be the running kernel has the same tables. */
static bool load_own_image(struct xp_kernel_unwinder *kernels, const struct xp_orc_location *location,
			   const char *image)
{
	const struct xp_symtab *live = xp_host_symtab(kernels->host, XP_SYMTAB_KERNEL_LIVE);

	if (!location->ips || !image || !live || strcmp(live->path, image) != 0)
		return false;
	if (!xp_orc_set_add_file(&kernels->own_kernel, xp_host_arch(kernels->host), image))
		return false;
	kernels->own_slide = location->ips - kernels->own_kernel.tables.items[0].ips_address;
	return true;
}

void xp_kernel_unwinder_load_own(struct xp_kernel_unwinder *kernels, const struct xp_orc_location *location,
				 const char *image)
{
	const struct xp_symtab *live = xp_host_symtab(kernels->host, XP_SYMTAB_KERNEL_LIVE);

	if (!xp_host_arch(kernels->host)->orc_step || (live && is_linux(live) && !uses_orc(live))) {
		kernels->own_has_frame_pointers = true;
		return;
	}
	if (xp_orc_set_add_running_kernel(&kernels->own_kernel, xp_host_arch(kernels->host), location)) {
		xp_kernel_unwinder_reload_modules(kernels);
		return;
	}
	if (load_own_image(kernels, location, image) || xp_out_of_memory())
		return;
	if (kernels->own_kernel.saw_unknown_format) {
		notify_unknown_format(kernels, kernels->self);
		return;
	}
	xp_notifyf(&kernels->notifier, XP_NOTICE(UNWIND_TABLES_MISSING, XP_OF_DOMAIN(kernels->self)),
		   "This kernel's stacks have no callers: its ORC tables were not found in /proc/kallsyms and "
		   "/proc/kcore. Under lockdown, give its vmlinux.");
}

struct xp_orc_set *xp_kernel_unwinder_guest(struct xp_kernel_unwinder *kernels, uint16_t domain)
{
	if (domain >= kernels->introspected.count && !xp_resize(&kernels->introspected, (size_t)domain + 1))
		return NULL;
	return &kernels->introspected.items[domain];
}

/* NULL if out of memory. */
static const struct xp_kernel_file *file_of(struct xp_kernel_unwinder *kernels, const struct xp_arch *arch,
					    const struct xp_symtab *table)
{
	xp_each (known, &kernels->files)
		if (known->table_id == table->id)
			return known;

	struct xp_kernel_file *file = xp_push(&kernels->files);

	if (!file)
		return NULL;
	file->table_id = table->id;
	if (table->kind != XP_SYMTAB_KERNEL_LIVE && xp_orc_set_add_file(&file->orc, arch, table->path))
		return file;
	if (xp_out_of_memory())
		return NULL;

	/* Any other kernel is taken to keep frame pointers if its ELF file has no tables. A list has no identity. */
	file->is_linux = is_linux(table);
	file->has_frame_pointers =
		file->is_linux ? !uses_orc(table) : *table->identity && !file->orc.saw_unknown_format;
	return file;
}

/* It is empty, or NULL, for a guest that has not been introspected. */
static const struct xp_orc_set *introspected_set(const struct xp_kernel_unwinder *kernels, uint16_t domain)
{
	return domain < kernels->introspected.count ? &kernels->introspected.items[domain] : NULL;
}

bool xp_kernel_unwinder_expects(const struct xp_kernel_unwinder *kernels, uint16_t domain)
{
	const struct xp_orc_set *set = introspected_set(kernels, domain);

	return set && set->is_expected;
}

static void notify_no_tables(const struct xp_kernel_unwinder *kernels, uint16_t domain)
{
	if (kernels->is_introspecting)
		return;
	xp_notifyf(&kernels->notifier, XP_NOTICE(UNWIND_TABLES_MISSING, XP_OF_DOMAIN(domain)),
		   "Domain %u's kernel stacks have no callers. To unwind them, record with --introspect, or with its "
		   "vmlinux or vmlinuz.",
		   domain);
}

/* NULL if it is not known. */
static const struct xp_symbol *find_function(const struct xp_host *host, uint16_t domain, uint64_t address)
{
	const struct xp_symtab *table = xp_host_kernel(host, domain);
	uint64_t slide = 0;

	if (!table || table->kind == XP_SYMTAB_KERNEL_LIVE)
		return xp_host_running_function(host, domain, address);
	return xp_kernel_slide(host, domain, table, &slide) < XP_FIT_NO_SLIDE ? xp_symtab_find(table, address - slide)
									      : NULL;
}

/* Of a function that is not known, it is better to seem to call itself than to be a leaf with the wrong caller. */
static bool step_out_of_leaf(const struct xp_host *host, const struct xp_arch *arch, struct xp_site *site,
			     const struct xp_windows *windows, struct xp_registers *registers)
{
	const uint64_t caller = xp_unsaved_link_register(&arch->abi, windows, registers);

	/* Entry code still has the program's, and a kernel that is not Linux may lie anywhere. */
	if (!caller || (caller >= arch->kernel_start) != (registers->pc >= arch->kernel_start))
		return false;

	const struct xp_symbol *own = find_function(host, site->domain, registers->pc);

	if (own && own == find_function(host, site->domain, caller - arch->call_site_offset))
		return false;
	if (registers->pc < arch->linux_code_start)
		site->flags |= XP_STACK_GUESSED;
	registers->pc = caller;
	xp_enter_caller(registers);
	return true;
}

/* The caller must lie among the kernel's functions. */
static enum xp_step frame_pointer_step(const struct xp_symtab *table, uint64_t slide, const struct xp_arch *arch,
				       struct xp_site *site, const struct xp_windows *windows,
				       struct xp_registers *registers)
{
	const enum xp_step step = xp_frame_pointer_step(arch, windows, registers);

	site->flags |= XP_STACK_GUESSED;
	if (step == XP_STEP_CALLER && !xp_symtab_spans(table, xp_call_site(arch, registers) - slide))
		return XP_STEP_STUCK;
	return step;
}

/* Linux's chain also leads from one stack to another, through modules, and on to the code that was interrupted. */
static enum xp_step linux_frame_step(const struct xp_arch *arch, struct xp_site *site, const struct xp_windows *windows,
				     struct xp_registers *registers)
{
	enum xp_step step = arch->entry_frame_step(windows, registers);

	/* On a machine where Linux never has tables, this is its own way, and no build would do better. */
	if (arch->orc_step)
		site->flags |= XP_STACK_GUESSED;
	if (step != XP_STEP_NO_RULE)
		return step;
	/* An interrupt's stack may lie above that of the task, so a saved frame pointer may lead down. */
	if (!registers->interrupted)
		registers->sp = MIN(registers->sp, registers->fp);
	step = xp_frame_pointer_step(arch, windows, registers);
	if (step == XP_STEP_CALLER && registers->pc < arch->linux_code_start)
		return XP_STEP_STUCK;
	return step;
}

/* For a guest of which introspection has given no tables. */
static enum xp_step step_by_symtab(struct xp_kernel_unwinder *kernels, const struct xp_arch *arch, struct xp_site *site,
				   const struct xp_windows *windows, struct xp_registers *registers)
{
	const struct xp_symtab *table = xp_host_kernel(kernels->host, site->domain);
	uint64_t slide = 0;

	if (!table) {
		notify_no_tables(kernels, site->domain);
		return XP_STEP_NO_RULE;
	}
	if (xp_kernel_slide(kernels->host, site->domain, table, &slide) >= XP_FIT_NO_SLIDE)
		return XP_STEP_NO_RULE;

	const struct xp_kernel_file *file = file_of(kernels, arch, table);

	if (!file)
		return XP_STEP_NO_RULE;
	if (file->has_frame_pointers && file->is_linux)
		return linux_frame_step(arch, site, windows, registers);
	if (file->has_frame_pointers)
		return frame_pointer_step(table, slide, arch, site, windows, registers);
	if (file->orc.saw_unknown_format)
		notify_unknown_format(kernels, site->domain);
	else if (!file->orc.tables.count)
		notify_no_tables(kernels, site->domain);
	return xp_orc_set_step(&file->orc, arch, slide, windows, registers);
}

/* The page has two names, of which a table keeps one. */
static bool is_in_hypercall_page(const struct xp_host *host, uint16_t domain, uint64_t address)
{
	const struct xp_symtab *table = xp_host_kernel(host, domain);
	uint64_t slide = 0;

	if (!table || xp_kernel_slide(host, domain, table, &slide) >= XP_FIT_NO_SLIDE)
		return false;

	const uint64_t page = (address - slide) / XP_PAGE_SIZE * XP_PAGE_SIZE;
	const struct xp_symbol *first = xp_symtab_find(table, page);

	if (!first || first->start != page)
		return false;

	const char *name = xp_symtab_string(table, first->name);

	return !strcmp(name, "hypercall_page") || !strcmp(name, "xen_hypercall_set_trap_table");
}

enum xp_step xp_kernel_step(struct xp_kernel_unwinder *kernels, const struct xp_arch *arch, struct xp_site *site,
			    const struct xp_windows *windows, struct xp_registers *registers)
{
	const uint16_t domain = site->domain;

	/* Xen writes that page, so the kernel's own tables are wrong about it. */
	if (arch->hypercall_page_step && registers->interrupted &&
	    is_in_hypercall_page(kernels->host, domain, registers->pc)) {
		const struct xp_host_domain *known = xp_host_domain(kernels->host, domain);

		return arch->hypercall_page_step(known ? known->type : 0, windows, registers);
	}
	if (registers->has_lr && step_out_of_leaf(kernels->host, arch, site, windows, registers))
		return XP_STEP_CALLER;
	/* Where Linux has no tables it always keeps frame pointers, so no symbol is needed to unwind it. */
	if (!arch->orc_step && registers->pc >= arch->linux_code_start)
		return linux_frame_step(arch, site, windows, registers);
	if (domain == kernels->self && kernels->own_has_frame_pointers)
		return linux_frame_step(arch, site, windows, registers);
	if (domain == kernels->self) {
		const enum xp_step step =
			xp_orc_set_step(&kernels->own_kernel, arch, kernels->own_slide, windows, registers);

		if (step != XP_STEP_NO_RULE)
			return step;
		return xp_orc_set_step(&kernels->own_modules, arch, 0, windows, registers);
	}

	const struct xp_orc_set *set = introspected_set(kernels, domain);

	if (set && set->tables.count)
		return xp_orc_set_step(set, arch, 0, windows, registers);
	if (set && set->saw_unknown_format) {
		notify_unknown_format(kernels, domain);
		return XP_STEP_NO_RULE;
	}
	return step_by_symtab(kernels, arch, site, windows, registers);
}

static const struct xp_symtab *find_table(const struct xp_host *host, uint64_t id)
{
	xp_each (table, &host->symtabs)
		if ((*table)->id == id)
			return *table;
	return NULL;
}

void xp_kernel_unwinder_load_file(struct xp_kernel_unwinder *kernels, uint64_t table_id)
{
	const struct xp_symtab *table = find_table(kernels->host, table_id);

	if (table)
		file_of(kernels, xp_host_arch(kernels->host), table);
}

void xp_kernel_unwinder_forget_files(struct xp_kernel_unwinder *kernels)
{
	size_t nr_kept = 0;

	xp_each (file, &kernels->files) {
		if (find_table(kernels->host, file->table_id))
			kernels->files.items[nr_kept++] = *file;
		else
			xp_orc_set_free(&file->orc);
	}
	kernels->files.count = nr_kept;
}

void xp_kernel_unwinder_free(struct xp_kernel_unwinder *kernels)
{
	xp_each (file, &kernels->files)
		xp_orc_set_free(&file->orc);
	free(kernels->files.items);
	xp_each (set, &kernels->introspected)
		xp_orc_set_free(set);
	free(kernels->introspected.items);
	xp_orc_set_free(&kernels->own_kernel);
	xp_orc_set_free(&kernels->own_modules);
}
