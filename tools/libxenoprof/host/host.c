// SPDX-License-Identifier: GPL-2.0-or-later
/* Builds the host from facts: its machine, events, domains, counts and notes. */
#include "host/by_time.h"
#include "host/host.h"

/* The start of a note's key. Its text and its subject follow, each with a NUL, so equal notes are kept once. */
struct note_head {
	uint64_t count;
	uint32_t kind;
	uint16_t has_domain, domain;
};

/* A text that is too long is cut. */
static void copy_text(char *out, size_t size, const struct xp_fact *fact, enum xp_fact_text which)
{
	snprintf(out, size, "%s", xp_fact_text(fact, which));
}

static bool replace_text(char **owned, const char *text)
{
	free(*owned);
	*owned = xp_strdup(text);
	return *owned != NULL;
}

static enum xp_source_kind source_named(const char *name)
{
	static const char *const names[] = {
		[XP_SOURCE_XEN] = "xen",
		[XP_SOURCE_POLL] = "poll",
		[XP_SOURCE_LINUX] = "linux",
	};
	const size_t source = xp_find_name(names, XP_COUNT(names), name);

	return source < XP_COUNT(names) ? (enum xp_source_kind)source : XP_SOURCE_AUTO;
}

static void apply_host(struct xp_host *host, const struct xp_fact *fact)
{
	host->domain = (uint16_t)fact->host.domain;
	host->cpu_khz = fact->host.cpu_khz;
	host->depth = (unsigned int)fact->host.depth;
	host->flags = (unsigned int)fact->host.flags;
	host->separate = (unsigned int)fact->host.separate;
	copy_text(host->source_name, sizeof(host->source_name), fact, XP_FACT_HOST_SOURCE);
	copy_text(host->cpu_model, sizeof(host->cpu_model), fact, XP_FACT_HOST_CPU_MODEL);
	copy_text(host->cpu_vendor, sizeof(host->cpu_vendor), fact, XP_FACT_HOST_CPU_VENDOR);
	copy_text(host->xen_build_id, sizeof(host->xen_build_id), fact, XP_FACT_HOST_XEN_BUILD_ID);
	host->source = source_named(host->source_name);
}

static void apply_event(struct xp_host *host, const struct xp_fact *fact)
{
	if (fact->event.id >= XP_MAX_EVENTS)
		return;

	struct xp_host_event *event = &host->events[fact->event.id];

	event->source = (unsigned int)fact->event.source;
	event->modes = (unsigned int)fact->event.modes;
	event->code = fact->event.code;
	event->period = fact->event.period;
	copy_text(event->name, sizeof(event->name), fact, XP_FACT_TEXT);
	host->nr_events = MAX(host->nr_events, (unsigned int)fact->event.id + 1);
}

static struct xp_host_domain *find_or_add_domain(struct xp_host *host, uint16_t id)
{
	const uint32_t index = xp_intern(&host->domain_ids, &id, sizeof(id));

	if (index == XP_NONE)
		return NULL;
	if (index >= host->domains.count && !xp_resize(&host->domains, index + 1))
		return NULL;
	host->domains.items[index].id = id;
	return &host->domains.items[index];
}

static bool count_name(struct xp_host *host, const char *name, int change)
{
	const uint32_t index = name ? xp_intern(&host->domain_names, name, strlen(name)) : XP_NONE;

	if (index != XP_NONE)
		host->domain_names.entries.items[index].value += (uint64_t)change;
	return index != XP_NONE;
}

/* A fact with no name or no system-call entry leaves the earlier one in place. */
static bool apply_domain(struct xp_host *host, const struct xp_fact *fact)
{
	if (fact->domain.id > XP_MAX_DOMAIN)
		return true;

	struct xp_host_domain *domain = find_or_add_domain(host, (uint16_t)fact->domain.id);
	const uint64_t entry = fact->domain.syscall_entry;
	const char *name = xp_fact_text(fact, XP_FACT_TEXT);

	if (!domain)
		return false;
	domain->role = (unsigned int)MIN(fact->domain.role, XENOPROF_ROLE_CONTROL);
	domain->type = (unsigned int)MIN(fact->domain.type, XENOPROF_TYPE_HVM);
	domain->nr_vcpus = (unsigned int)fact->domain.nr_vcpus;
	domain->table = fact->domain.table;
	if (entry) {
		if (domain->syscall_entry && domain->syscall_entry != entry)
			domain->kernel_changed = true;
		domain->syscall_entry = entry;
	}
	if (!*name)
		return true;
	count_name(host, domain->name, -1);
	if (!replace_text(&domain->name, name))
		return false;
	return count_name(host, name, 1);
}

static bool apply_counts(struct xp_host *host, const struct xp_counts *counts)
{
	if (counts->cpu >= XP_MAX_CPUS)
		return true;
	if (counts->cpu >= host->cpus.count && !xp_resize(&host->cpus, counts->cpu + 1))
		return false;
	host->cpus.items[counts->cpu] = *counts;
	return true;
}

static bool apply_note(struct xp_host *host, const struct xp_fact *fact)
{
	const struct note_head head = {
		.count = fact->note.count,
		.kind = xp_notice_kind_named(xp_fact_text(fact, XP_FACT_NOTE_KIND)),
		.has_domain = fact->note.has_domain != 0,
		.domain = (uint16_t)fact->note.domain,
	};
	struct xp_buffer key = {0};
	uint32_t index = XP_NONE;

	xp_put(&key, &head, sizeof(head));
	xp_put_string(&key, xp_fact_text(fact, XP_FACT_NOTE_TEXT));
	xp_put_string(&key, xp_fact_text(fact, XP_FACT_NOTE_SUBJECT));
	if (!key.failed)
		index = xp_intern(&host->notes, key.data, key.size);
	xp_buffer_free(&key);
	return index != XP_NONE;
}

static bool apply_guest_root(struct xp_host *host, const struct xp_fact *fact)
{
	const char *text = xp_fact_text(fact, XP_FACT_TEXT);

	return xp_intern(&host->guest_roots, text, strlen(text)) != XP_NONE;
}

static bool add_fact(struct xp_host *host, const struct xp_fact *fact)
{
	switch (fact->kind) {
	case XP_FACT_HOST:
		apply_host(host, fact);
		return true;
	case XP_FACT_EVENT:
		apply_event(host, fact);
		return true;
	case XP_FACT_DOMAIN:
		return apply_domain(host, fact);
	case XP_FACT_COUNTS:
		return apply_counts(host, &fact->counts);
	case XP_FACT_NOTE:
		return apply_note(host, fact);
	case XP_FACT_IMAGE_FILTER:
		return replace_text(&host->image_filter, xp_fact_text(fact, XP_FACT_TEXT));
	case XP_FACT_GUEST_ROOT:
		return apply_guest_root(host, fact);
	case XP_FACT_PATCH_SYMBOL:
		return xp_patch_symbols_apply(&host->patch_symbols, fact);
	case XP_FACT_GUEST_ENTRY:
	case XP_FACT_GUEST_ENTRY_GONE:
	case XP_FACT_SNAPSHOT:
		return xp_snapshots_apply(&host->snapshots, &host->processes, fact);
	case XP_FACT_GUEST_PROCESS:
	case XP_FACT_GUEST_MAPPING:
		return xp_guest_processes_apply(&host->guest_processes, &host->processes, fact);
	case XP_FACT_TASK:
	case XP_FACT_MAPPING:
	case XP_FACT_TASKS_LOST:
		return xp_processes_add(&host->processes, fact);
	case XP_FACT_THREAD:
	case XP_FACT_GUEST_THREAD:
		return xp_threads_add(&host->threads, fact);
	case XP_FACT_JIT_SYMBOL:
	case XP_FACT_KERNEL_CODE:
		return xp_generated_symbols_apply(&host->generated, fact);
	case XP_FACT_CODE:
		return xp_kept_code_apply(&host->kept_code, fact);
	case XP_FACT_ARCHIVED:
		host->is_archived = true;
		host->was_archived_with_sysroot = fact->archived.had_sysroot;
		return true;
	default:
		return xp_accounts_apply(&host->accounts, fact);
	}
}

bool xp_host_apply(struct xp_host *host, const struct xp_fact *fact)
{
	const bool is_added = add_fact(host, fact);

	return xp_processes_settle(&host->processes) && is_added;
}

static bool visit_fact(void *host, const struct xp_fact *fact)
{
	return add_fact(host, fact);
}

static void visit_end(void *context)
{
	struct xp_host *host = context;

	xp_processes_settle(&host->processes);
	xp_processes_shorten_ancestry(&host->processes);
	xp_threads_settle(&host->threads);
	xp_each (table, &host->symtabs)
		if ((*table)->flags & XP_SYMTAB_PARTIAL)
			xp_sort_in(&(*table)->symbols, start, 0);
}

static bool visit_symbols(void *host, struct xp_cursor *encoded)
{
	struct xp_symtab *table = xp_symtab_decode(encoded);

	/* The reader reports a malformed table as damage. */
	if (!table && encoded->failed)
		return true;
	return xp_host_add_symtab(host, table);
}

struct xp_reader_visitor xp_host_visitor(struct xp_host *host)
{
	return (struct xp_reader_visitor){
		.fact = visit_fact, .symbols = visit_symbols, .end = visit_end, .context = host};
}

const struct xp_arch *xp_host_arch(const struct xp_host *host)
{
	if (host->flags & XP_HOST_ARM64)
		return &xp_arch_arm64;
	return host->flags & XP_HOST_IA64 ? &xp_arch_ia64 : &xp_arch_x86_64;
}

const struct xp_host_domain *xp_host_domain(const struct xp_host *host, uint16_t id)
{
	const uint32_t index = xp_intern_find(&host->domain_ids, &id, sizeof(id));

	return index < host->domains.count ? &host->domains.items[index] : NULL;
}

bool xp_host_has_domain_named(const struct xp_host *host, const char *name)
{
	const uint32_t index = xp_intern_find(&host->domain_names, name, strlen(name));

	return index != XP_NONE && host->domain_names.entries.items[index].value;
}

void xp_host_remove_domain(struct xp_host *host, uint16_t id)
{
	size_t nr_kept = 0;

	xp_interner_clear(&host->domain_ids);
	xp_interner_clear(&host->domain_names);
	xp_each (domain, &host->domains) {
		if (domain->id == id || xp_intern(&host->domain_ids, &domain->id, sizeof(domain->id)) == XP_NONE) {
			free(domain->name);
			continue;
		}
		count_name(host, domain->name, 1);
		host->domains.items[nr_kept++] = *domain;
	}
	host->domains.count = nr_kept;
}

bool xp_host_has_kvm_guests(const struct xp_host *host)
{
	return (host->flags & XP_HOST_KVM) && host->domains.count > 1;
}

bool xp_host_introspects(const struct xp_host *host)
{
	if (host->flags & XP_HOST_INTROSPECTS)
		return true;

	/* Release 0.1 does not set that flag. The option is for every guest, so any one of them shows it. */
	xp_each (domain, &host->domains)
		if (xp_was_introspected(&host->snapshots, domain->id))
			return true;
	for (uint32_t i = 0; i < host->notes.entries.count; i++)
		if (xp_host_notice(host, i).kind == XP_NOTICE_INTROSPECTION_FAILED)
			return true;
	return false;
}

struct xp_raw_notice xp_host_notice(const struct xp_host *host, uint32_t index)
{
	const struct note_head *head = xp_interned_key(&host->notes, index);
	const char *text = (const char *)(head + 1);
	const char *subject = strchr(text, '\0') + 1;

	return (struct xp_raw_notice){
		.kind = head->kind,
		.subject = *subject ? subject : NULL,
		.has_domain = head->has_domain,
		.domain = head->domain,
		.count = head->count,
		.text = text,
	};
}

bool xp_domain_matches(const char *wanted, uint16_t id, const char *name)
{
	uint64_t number;

	if (xp_parse_number(wanted, 10, UINT64_MAX, &number))
		return number == id;
	return name && !strcmp(wanted, name);
}

void xp_host_free(struct xp_host *host)
{
	free(host->image_filter);
	xp_interner_free(&host->guest_roots);
	free(host->cpus.items);
	xp_interner_free(&host->notes);
	xp_interner_free(&host->domain_ids);
	xp_interner_free(&host->domain_names);
	xp_each (domain, &host->domains)
		free(domain->name);
	free(host->domains.items);
	xp_each (table, &host->symtabs)
		xp_symtab_free(*table);
	free(host->symtabs.items);
	xp_symtab_index_free(&host->symtab_index);
	xp_patch_symbols_free(&host->patch_symbols);
	xp_processes_free(&host->processes);
	xp_guest_processes_free(&host->guest_processes);
	xp_threads_free(&host->threads);
	xp_snapshots_free(&host->snapshots);
	xp_generated_symbols_free(&host->generated);
	xp_kept_code_free(&host->kept_code);
	xp_host_accounts_free(&host->accounts);
	memset(host, 0, sizeof(*host));
}
