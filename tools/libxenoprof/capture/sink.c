// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes what the sources capture, and remembers what a later file must be told again. */
#include "capture/sink.h"

/* Whether the recorder needs a fact itself. It needs its own processes only to unwind their stacks. */
static bool is_needed_here(const struct xp_sink *sink, enum xp_fact_kind kind)
{
	switch (kind) {
	case XP_FACT_TASK:
	case XP_FACT_MAPPING:
	case XP_FACT_TASKS_LOST:
		return sink->host.depth > 0;
	case XP_FACT_GUEST_ENTRY:
	case XP_FACT_GUEST_ENTRY_GONE:
	case XP_FACT_SNAPSHOT:
		return false;
	default:
		return true;
	}
}

void xp_emit_fact(struct xp_sink *sink, const struct xp_fact *fact)
{
	xp_write_fact(sink->writer, fact);
	if (sink->outgoing)
		xp_write_fact(sink->outgoing, fact);
	if (is_needed_here(sink, fact->kind))
		xp_host_apply(&sink->host, fact);
}

void xp_emit_sample(struct xp_sink *sink, const struct xp_sample *sample, const struct xp_site *site)
{
	xp_write_sample(sink->outgoing ? sink->outgoing : sink->writer, sample, site);
	if (sample->cpu >= sink->written.count && !xp_resize(&sink->written, sample->cpu + 1U))
		return;
	sink->written.items[sample->cpu]++;
}

void xp_emit_trace(struct xp_sink *sink, const struct xp_buffer *records)
{
	xp_write_chunk(sink->writer, XP_CHUNK_TRACE, records);
}

void xp_emit_event(struct xp_sink *sink, unsigned int id, const struct xp_host_event *event)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_EVENT,
		.event = {.id = id,
			  .source = event->source,
			  .code = event->code,
			  .period = event->period,
			  .modes = event->modes},
		.texts = {event->name},
	};

	xp_emit_fact(sink, &fact);
}

void xp_emit_domain(struct xp_sink *sink, const struct xenoprof_domain *state, const char *name, uint64_t table)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_DOMAIN,
		.domain = {.id = state->domid,
			   .role = state->role,
			   .type = state->type,
			   .nr_vcpus = state->nr_vcpus,
			   .syscall_entry = state->syscall_entry,
			   .table = table},
		.texts = {name},
	};

	xp_emit_fact(sink, &fact);
}

static void write_symtab(struct xp_sink *sink, const struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	xp_write_chunk(sink->writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

uint64_t xp_emit_symtab(struct xp_sink *sink, struct xp_symtab *table)
{
	const uint64_t id = sink->host.symtabs.count + 1;

	if (!table)
		return 0;
	table->id = id;
	write_symtab(sink, table);
	xp_host_add_symtab(&sink->host, table);
	return id;
}

/* The host keeps one of each notice, so one that does not add to its list has been told. */
static void take_notice(void *context, const struct xp_raw_notice *notice)
{
	struct xp_sink *sink = context;
	const struct xp_fact fact = xp_notice_fact(notice);
	const size_t known = sink->host.notes.entries.count;

	xp_host_apply(&sink->host, &fact);
	if (sink->host.notes.entries.count == known)
		return;
	xp_notify(&sink->notifier, *notice);
	xp_emit_fact(sink, &fact);
}

struct xp_notifier xp_sink_notifier(struct xp_sink *sink)
{
	return (struct xp_notifier){.take = take_notice, .context = sink};
}

void xp_emit_notice(struct xp_sink *sink, struct xp_raw_notice notice, const char *format, ...)
{
	const struct xp_notifier notifier = xp_sink_notifier(sink);
	va_list arguments;

	va_start(arguments, format);
	xp_vnotifyf(&notifier, notice, format, arguments);
	va_end(arguments);
}

/* Whether a table is of a domain's modules, and there is a later one. */
static bool is_outdated(const struct xp_host *host, size_t index)
{
	const struct xp_symtab *table = host->symtabs.items[index];

	if (table->kind != XP_SYMTAB_MODULES)
		return false;
	for (size_t i = index + 1; i < host->symtabs.count; i++) {
		const struct xp_symtab *later = host->symtabs.items[i];

		if (later->kind == XP_SYMTAB_MODULES && later->domain == table->domain)
			return true;
	}
	return false;
}

void xp_emit_again(struct xp_sink *sink)
{
	const struct xp_host *host = &sink->host;

	for (unsigned int id = 0; id < host->nr_events; id++) {
		/* A copy, since the fact overwrites the host's. */
		const struct xp_host_event event = host->events[id];

		xp_emit_event(sink, id, &event);
	}
	for (size_t i = 0; i < host->symtabs.count; i++)
		if (!is_outdated(host, i))
			write_symtab(sink, host->symtabs.items[i]);
	xp_each (symbol, &host->patch_symbols.all) {
		const struct xp_fact fact = xp_patch_symbol_fact(symbol);

		xp_write_fact(sink->writer, &fact);
	}
	for (uint32_t i = 0; i < host->notes.entries.count; i++) {
		const struct xp_raw_notice notice = xp_host_notice(host, i);
		const struct xp_fact fact = xp_notice_fact(&notice);

		xp_write_fact(sink->writer, &fact);
	}
	for (uint32_t i = 0; i < host->guest_roots.entries.count; i++) {
		const char *text = xp_interned_key(&host->guest_roots, i);

		xp_write_fact(sink->writer, &(struct xp_fact){.kind = XP_FACT_GUEST_ROOT, .texts = {text}});
	}
}

uint64_t xp_sink_written(const struct xp_sink *sink, unsigned int cpu)
{
	return cpu < sink->written.count ? sink->written.items[cpu] : 0;
}

void xp_sink_close(struct xp_sink *sink)
{
	xp_writer_close(sink->writer);
	xp_host_free(&sink->host);
	free(sink->written.items);
}
