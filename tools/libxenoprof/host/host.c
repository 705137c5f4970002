// SPDX-License-Identifier: GPL-2.0-or-later
/* Domains, events, counts and symbol tables, gathered from facts. */
#include "host/host.h"

/* Linux moves itself in steps of this size. */
#define SLIDE_ALIGNMENT (UINT64_C(2) << 20)

#define COPY_TEXT(field, text) snprintf(field, sizeof(field), "%s", (text) ? (text) : "")

static bool apply_domain(struct xp_host *host, const struct xp_fact *fact)
{
	const uint16_t id = (uint16_t)fact->domain.id;
	const uint32_t index = xp_intern(&host->domain_ids, &id, sizeof(id));

	if (index == XP_NONE || (index == host->domains.count && !xp_push(&host->domains)))
		return false;

	struct xp_host_domain *domain = &host->domains.items[index];
	const uint64_t entry = fact->domain.syscall_entry;

	domain->id = id;
	domain->role = (unsigned int)MIN(fact->domain.role, XENOPROF_ROLE_CONTROL);
	domain->type = (unsigned int)MIN(fact->domain.type, XENOPROF_TYPE_HVM);
	domain->nr_vcpus = (unsigned int)fact->domain.nr_vcpus;
	domain->table = fact->domain.table;
	domain->kernel_changed |= entry && domain->syscall_entry && entry != domain->syscall_entry;
	if (entry)
		domain->syscall_entry = entry;
	if (!fact->texts[0] || !*fact->texts[0])
		return true;
	free(domain->name);
	domain->name = strdup(fact->texts[0]);
	return domain->name;
}

static void apply_event(struct xp_host *host, const struct xp_fact *fact)
{
	struct xp_host_event *event = &host->events[fact->event.id];

	event->source = (unsigned int)fact->event.source;
	event->modes = (unsigned int)fact->event.modes;
	event->code = fact->event.code;
	event->period = fact->event.period;
	COPY_TEXT(event->name, fact->texts[0]);
	host->nr_events = MAX(host->nr_events, (unsigned int)fact->event.id + 1);
}

static bool apply_counts(struct xp_host *host, const struct xp_counts *counts)
{
	while (host->cpus.count <= counts->cpu)
		if (!xp_push(&host->cpus))
			return false;
	host->cpus.items[counts->cpu] = *counts;
	return true;
}

static enum xp_source_kind source_named(const char *name)
{
	static const char *const names[] = {
		[XP_SOURCE_XEN] = "xen", [XP_SOURCE_POLL] = "poll", [XP_SOURCE_LINUX] = "linux"};
	const size_t source = xp_find_name(names, XP_COUNT(names), name);

	return source < XP_COUNT(names) ? (enum xp_source_kind)source : XP_SOURCE_AUTO;
}

/* A note's key is this, and then its text and its subject. */
struct note_head {
	uint64_t count;
	uint32_t kind;
	uint16_t has_domain, domain;
};

static bool apply_note(struct xp_host *host, const struct xp_fact *fact)
{
	const struct note_head head = {
		.count = fact->note.count,
		.kind = xp_notice_kind_named(fact->texts[1]),
		.has_domain = fact->note.has_domain != 0,
		.domain = (uint16_t)fact->note.domain,
	};
	struct xp_buffer key = {0};

	xp_put(&key, &head, sizeof(head));
	xp_put_string(&key, fact->texts[0]);
	xp_put_string(&key, fact->texts[2]);

	const bool ok = !key.failed && xp_intern(&host->notes, key.data, key.size) != XP_NONE;

	xp_buffer_free(&key);
	return ok;
}

struct xp_raw_notice xp_host_notice(const struct xp_host *host, uint32_t index)
{
	const struct note_head *head = xp_interned_key(&host->notes, index);
	const char *text = (const char *)(head + 1);
	const char *subject = strchr(text, 0) + 1;

	return (struct xp_raw_notice){
		.kind = head->kind,
		.subject = *subject ? subject : NULL,
		.has_domain = head->has_domain,
		.domain = head->domain,
		.count = head->count,
		.text = text,
	};
}

struct xp_fact xp_notice_fact(const struct xp_raw_notice *notice)
{
	return (struct xp_fact){
		.kind = XP_FACT_NOTE,
		.note = {.count = notice->count, .has_domain = notice->has_domain, .domain = notice->domain},
		.texts = {notice->text, xp_notice_name(notice->kind), notice->subject ? notice->subject : ""},
	};
}

const struct xp_arch *xp_host_arch(const struct xp_host *host)
{
	return host->flags & XP_HOST_IA64 ? &xp_arch_ia64 : &xp_arch_x86_64;
}

bool xp_host_apply(struct xp_host *host, const struct xp_fact *fact)
{
	switch (fact->kind) {
	case XP_FACT_HOST:
		host->domain = (uint16_t)fact->host.domain;
		host->cpu_khz = fact->host.cpu_khz;
		host->depth = (unsigned int)fact->host.depth;
		host->flags = (unsigned int)fact->host.flags;
		host->separate = (unsigned int)fact->host.separate;
		COPY_TEXT(host->source_name, fact->texts[0]);
		host->source = source_named(host->source_name);
		COPY_TEXT(host->cpu_model, fact->texts[1]);
		host->unix_time = fact->host.unix_time;
		COPY_TEXT(host->cpu_vendor, fact->texts[2]);
		COPY_TEXT(host->xen_build_id, fact->texts[3]);
		return true;
	case XP_FACT_EVENT:
		if (fact->event.id < XP_MAX_EVENTS)
			apply_event(host, fact);
		return true;
	case XP_FACT_DOMAIN:
		return fact->domain.id > XP_MAX_DOMAIN || apply_domain(host, fact);
	case XP_FACT_COUNTS:
		return fact->counts.cpu >= XP_MAX_CPUS || apply_counts(host, &fact->counts);
	case XP_FACT_NOTE:
		return apply_note(host, fact);
	case XP_FACT_IMAGE_FILTER:
		free(host->image_filter);
		return (host->image_filter = strdup(fact->texts[0]));
	case XP_FACT_GUEST_ROOT:
		return xp_intern(&host->guest_roots, fact->texts[0], strlen(fact->texts[0])) != XP_NONE;
	case XP_FACT_GUEST_ENTRY:
	case XP_FACT_GUEST_ENTRY_GONE:
	case XP_FACT_SNAPSHOT:
		return xp_snapshots_apply(&host->snapshots, &host->processes, fact);
	default:
		return xp_processes_apply(&host->processes, fact);
	}
}

bool xp_host_add_symtab(struct xp_host *host, struct xp_symtab *table)
{
	struct xp_symtab **slot = table ? xp_push(&host->tables) : NULL;

	if (slot)
		*slot = table;
	else
		xp_symtab_free(table);
	return slot;
}

const struct xp_host_domain *xp_host_domain(const struct xp_host *host, uint16_t id)
{
	const uint32_t index = xp_intern_find(&host->domain_ids, &id, sizeof(id));

	return index < host->domains.count ? &host->domains.items[index] : NULL;
}

const struct xp_symtab *xp_host_symtab(const struct xp_host *host, enum xp_symtab_kind kind)
{
	const struct xp_symtab *found = NULL;

	xp_each (table, &host->tables)
		if ((*table)->kind == kind && (!found || ((*table)->flags & XP_SYMTAB_ARCHIVED)))
			found = *table;
	return found;
}

const struct xp_symtab *xp_host_kernel(const struct xp_host *host, uint16_t domain)
{
	const struct xp_host_domain *known = xp_host_domain(host, domain);
	const struct xp_symtab *given = NULL;

	xp_each (table, &host->tables) {
		if ((*table)->kind == XP_SYMTAB_KERNEL_LIVE && (*table)->domain == domain)
			return *table;
		if ((*table)->flags & XP_SYMTAB_ARCHIVED
			    ? (*table)->kind == XP_SYMTAB_KERNEL_FILE && (*table)->domain == domain
			    : known && known->table && (*table)->id == known->table)
			given = *table;
	}
	return given;
}

static bool visit_fact(void *host, const struct xp_fact *fact)
{
	return xp_host_apply(host, fact);
}

static bool visit_symbols(void *host, struct xp_cursor *encoded)
{
	return xp_host_add_symtab(host, xp_symtab_decode(encoded)) || encoded->failed;
}

struct xp_reader_visitor xp_host_visitor(struct xp_host *host)
{
	return (struct xp_reader_visitor){.fact = visit_fact, .symbols = visit_symbols, .context = host};
}

void xp_host_free(struct xp_host *host)
{
	xp_each (domain, &host->domains)
		free(domain->name);
	xp_each (table, &host->tables)
		xp_symtab_free(*table);
	free(host->domains.items);
	free(host->tables.items);
	free(host->cpus.items);
	free(host->image_filter);
	xp_interner_free(&host->domain_ids);
	xp_interner_free(&host->notes);
	xp_interner_free(&host->guest_roots);
	xp_processes_free(&host->processes);
	xp_snapshots_free(&host->snapshots);
	memset(host, 0, sizeof(*host));
}

bool xp_domain_matches(const char *wanted, uint16_t id, const char *name)
{
	uint64_t number;

	if (xp_parse_number(wanted, 10, UINT64_MAX, &number))
		return number == id;
	return name && !strcmp(wanted, name);
}

enum xp_fit xp_kernel_slide(const struct xp_host *host, uint16_t domain, const struct xp_symtab *table, uint64_t *slide)
{
	const struct xp_host_domain *known = xp_host_domain(host, domain);

	*slide = 0;
	if (table->kind == XP_SYMTAB_KERNEL_LIVE)
		return domain != host->domain && known && known->kernel_changed ? XP_FIT_NO_SLIDE : XP_FIT_EXACT;
	if (!known || !known->type || !table->entry_hvm)
		return XP_FIT_UNCHECKED;

	const uint64_t entry = known->type == XENOPROF_TYPE_PV ? table->entry_pv : table->entry_hvm;

	if (!known->syscall_entry || known->kernel_changed || !entry)
		return XP_FIT_NO_SLIDE;
	*slide = known->syscall_entry - entry;
	return *slide % SLIDE_ALIGNMENT ? XP_FIT_MISMATCH : XP_FIT_ENTRY;
}
