// SPDX-License-Identifier: GPL-2.0-or-later
/* Writes what the sources capture, and remembers what a later file must be told again. */
#include "capture/kept/kept.h"
#include "capture/sink.h"

/* Whether the recorder needs a fact itself. It needs its own processes only for their stacks and symbols. */
static bool is_needed_here(const struct xp_sink *sink, enum xp_fact_kind kind)
{
	switch (kind) {
	case XP_FACT_TASK:
	case XP_FACT_MAPPING:
	case XP_FACT_TASKS_LOST:
		return sink->host.depth > 0 || sink->kept;
	case XP_FACT_GUEST_ENTRY:
	case XP_FACT_GUEST_ENTRY_GONE:
	case XP_FACT_SNAPSHOT:
	case XP_FACT_GUEST_PROCESS:
	case XP_FACT_GUEST_MAPPING:
	case XP_FACT_THREAD:
	case XP_FACT_GUEST_THREAD:
	case XP_FACT_CODE:
	case XP_FACT_SETTINGS:
	case XP_FACT_AFFINITY:
	case XP_FACT_BACKEND:
		return false;
	default:
		return true;
	}
}

/* An address may now lead to another symbol. */
static void look_up_again(struct xp_sink *sink)
{
	sink->needed.nr_looked_up = 0;
	sink->needed_by_outgoing.nr_looked_up = 0;
}

void xp_emit_fact(struct xp_sink *sink, const struct xp_fact *fact)
{
	if (fact->kind == XP_FACT_DOMAIN)
		look_up_again(sink);
	xp_write_fact(sink->writer, fact);
	if (sink->outgoing)
		xp_write_fact(sink->outgoing, fact);
	if (is_needed_here(sink, fact->kind))
		xp_host_apply(&sink->host, fact);
	if (fact->kind == XP_FACT_TASK || fact->kind == XP_FACT_MAPPING)
		xp_kept_note_change(sink->kept, fact);
}

/* A tick's place in its period is random, and on a quiet host those bits would be most of a file. */
static uint64_t rounded_idle_time(const struct xp_sink *sink, const struct xp_site *site, uint64_t time)
{
	const struct xp_host_event *event = &sink->host.events[site->event];

	if (event->source != XENOPROF_SOURCE_TIMER || !event->period)
		return time;
	return time - time % MIN(event->period, XP_NS_PER_MS);
}

/* The file that samples and trace records go to. */
static struct xp_writer *capturing_file(const struct xp_sink *sink)
{
	return sink->is_before_cut ? sink->outgoing : sink->writer;
}

void xp_emit_measurement(struct xp_sink *sink, const struct xp_fact *fact)
{
	xp_write_fact(capturing_file(sink), fact);
}

uint64_t xp_sink_serial(const struct xp_sink *sink)
{
	return sink->nr_rotations + 1;
}

uint64_t xp_sink_capturing_serial(const struct xp_sink *sink)
{
	return sink->is_before_cut ? sink->nr_rotations : xp_sink_serial(sink);
}

struct xp_writer *xp_sink_writer_of(const struct xp_sink *sink, uint64_t serial)
{
	if (serial == xp_sink_serial(sink))
		return sink->writer;
	return serial == sink->nr_rotations ? sink->outgoing : NULL;
}

bool xp_sink_wants(const struct xp_sink *sink, const struct xp_site *site)
{
	if (xp_follows_all(&sink->followed))
		return true;
	/* A guest of KVM's is a process, and its source has asked whether that is followed. */
	if ((sink->host.flags & XP_HOST_KVM) && site->domain != sink->host.domain)
		return site->mode != XENOPROF_MODE_IDLE;
	if (site->domain != sink->host.domain || !(site->flags & XP_HAS_TASK))
		return false;
	return xp_is_followed(&sink->followed, site->pid);
}

void xp_emit_sample(struct xp_sink *sink, const struct xp_sample *sample, const struct xp_site *site)
{
	struct xp_sample stored = *sample;

	if (!xp_sink_wants(sink, site))
		return;
	if (sink->is_frugal && site->mode == XENOPROF_MODE_IDLE)
		stored.time = rounded_idle_time(sink, site, sample->time);
	else if (sink->is_frugal)
		xp_need_symbols(sink->is_before_cut ? &sink->needed_by_outgoing : &sink->needed,
				xp_host_arch(&sink->host), site);
	xp_kernel_code_note_sample(sink, site, sample->time);
	if (site->domain == sink->host.domain)
		xp_own_code_note_kernel(sink, site, sample->time);
	xp_kept_note_sample(sink->kept, site, sample->time);
	xp_write_sample(capturing_file(sink), &stored, site);
	if (sample->cpu >= sink->written.count && !xp_resize(&sink->written, sample->cpu + 1U))
		return;
	sink->written.items[sample->cpu]++;
}

void xp_emit_trace(struct xp_sink *sink, enum xp_chunk_kind kind, const struct xp_buffer *records)
{
	xp_write_chunk(capturing_file(sink), kind, records);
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

void xp_emit_thread(struct xp_sink *sink, uint32_t pid, uint32_t tid, uint64_t time, const char *name)
{
	const struct xp_fact fact = {
		.kind = XP_FACT_THREAD,
		.thread = {.process = pid, .tid = tid, .time = time},
		.texts = {name},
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

/* The vdso's is tiny, and its addresses are in each process's own place. */
static bool is_written_whole(const struct xp_sink *sink, const struct xp_symtab *table)
{
	return !sink->is_frugal || table->kind == XP_SYMTAB_VDSO;
}

void xp_emit_piece(struct xp_sink *sink, struct xp_symtab *piece)
{
	if (!piece->id)
		piece->id = ++sink->last_table_id;
	piece->flags |= XP_SYMTAB_PARTIAL;
	xp_write_symtab(sink->writer, piece);
	if (sink->outgoing)
		xp_write_symtab(sink->outgoing, piece);
}

uint64_t xp_emit_symtab(struct xp_sink *sink, struct xp_symtab *table)
{
	if (!table)
		return 0;
	table->id = ++sink->last_table_id;
	if (is_written_whole(sink, table)) {
		xp_write_symtab(sink->writer, table);
		if (sink->outgoing)
			xp_write_symtab(sink->outgoing, table);
	}
	xp_host_add_symtab(&sink->host, table);
	look_up_again(sink);
	return sink->last_table_id;
}

void xp_emit_needed_symbols(struct xp_sink *sink)
{
	xp_write_needed_symbols(&sink->needed, &sink->host, sink->writer);
	if (sink->outgoing)
		xp_write_needed_symbols(&sink->needed_by_outgoing, &sink->host, sink->outgoing);
	xp_kept_ask(sink->kept);
}

void xp_sink_set_frugal(struct xp_sink *sink, bool is_frugal)
{
	sink->is_frugal = is_frugal;
	sink->own_code.of_kernel.is_frugal = is_frugal;
	sink->own_code.of_processes.is_frugal = is_frugal;
}

void xp_sink_set_outgoing(struct xp_sink *sink, struct xp_writer *outgoing)
{
	sink->outgoing = outgoing;
	sink->nr_rotations++;
	sink->needed_by_outgoing = sink->needed;
	sink->needed = (struct xp_needed_symbols){0};
}

void xp_sink_close_outgoing(struct xp_sink *sink)
{
	if (sink->outgoing)
		xp_kept_close_outgoing(sink->kept);
	xp_writer_close(sink->outgoing);
	sink->outgoing = NULL;
	xp_needed_symbols_free(&sink->needed_by_outgoing);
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

void xp_emit_again(struct xp_sink *sink)
{
	const struct xp_host *host = &sink->host;

	for (unsigned int id = 0; id < host->nr_events; id++) {
		/* A copy, since the fact overwrites the host's. */
		const struct xp_host_event event = host->events[id];

		xp_emit_event(sink, id, &event);
	}
	xp_each (table, &host->symtabs)
		if (is_written_whole(sink, *table))
			xp_write_symtab(sink->writer, *table);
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
	xp_kept_free(sink->kept);
	sink->kept = NULL;
	xp_kernel_code_free(&sink->kernel_code);
	xp_own_code_clear(&sink->own_code);
	xp_followed_free(&sink->followed);
	xp_sink_close_outgoing(sink);
	xp_writer_close(sink->writer);
	xp_needed_symbols_free(&sink->needed);
	xp_host_free(&sink->host);
	free(sink->written.items);
}
