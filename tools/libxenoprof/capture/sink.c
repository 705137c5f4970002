// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/sink.h"

void xp_emit_fact(struct xp_sink *output, const struct xp_fact *fact)
{
	const bool of_process =
		fact->kind == XP_FACT_TASK || fact->kind == XP_FACT_MAPPING || fact->kind == XP_FACT_TASKS_LOST;
	const bool of_guest = fact->kind == XP_FACT_GUEST_ENTRY || fact->kind == XP_FACT_GUEST_ENTRY_GONE ||
			      fact->kind == XP_FACT_SNAPSHOT;

	xp_write_fact(output->writer, fact);
	if (output->outgoing)
		xp_write_fact(output->outgoing, fact);
	/* The recorder itself needs processes only to unwind their stacks. */
	if (!of_guest && (!of_process || output->host.depth))
		output->out_of_memory |= !xp_host_apply(&output->host, fact);
}

void xp_emit_sample(struct xp_sink *output, const struct xp_sample *sample, const struct xp_site *site)
{
	xp_write_sample(output->outgoing ? output->outgoing : output->writer, sample, site);
	if (sample->cpu < output->written.count || xp_resize(&output->written, sample->cpu + 1U))
		output->written.items[sample->cpu]++;
	else
		output->out_of_memory = true;
}

void xp_emit_event(struct xp_sink *output, unsigned int id, const struct xp_host_event *event)
{
	xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_EVENT,
					       .texts = {event->name},
					       .event = {id, event->source, event->code, event->period, event->modes}});
}

static void write_table(struct xp_sink *output, const struct xp_symtab *table)
{
	struct xp_buffer encoded = {0};

	xp_symtab_encode(table, &encoded);
	xp_write_chunk(output->writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

uint64_t xp_emit_symtab(struct xp_sink *output, struct xp_symtab *table)
{
	if (!table)
		return 0;

	const uint64_t id = table->id = output->host.tables.count + 1;

	write_table(output, table);
	output->out_of_memory |= !xp_host_add_symtab(&output->host, table);
	return id;
}

/* Each is told once. */
static void take_notice(void *context, const struct xp_raw_notice *notice)
{
	struct xp_sink *output = context;
	const struct xp_fact fact = xp_notice_fact(notice);
	const size_t known = output->host.notes.entries.count;

	xp_host_apply(&output->host, &fact);
	if (output->host.notes.entries.count == known)
		return;
	xp_notify(&output->notifier, *notice);
	xp_emit_fact(output, &fact);
}

struct xp_notifier xp_sink_notifier(struct xp_sink *output)
{
	return (struct xp_notifier){.take = take_notice, .context = output};
}

void xp_emit_notice(struct xp_sink *output, struct xp_raw_notice notice, const char *format, ...)
{
	char text[XP_MESSAGE_SIZE];
	va_list arguments;

	va_start(arguments, format);
	xp_format_message(text, format, arguments);
	va_end(arguments);
	notice.text = text;
	take_notice(output, &notice);
}

static void write_texts(struct xp_sink *output, enum xp_fact_kind kind, const struct xp_interner *texts)
{
	for (uint32_t i = 0; i < texts->entries.count; i++)
		xp_write_fact(output->writer, &(struct xp_fact){.kind = kind, .texts = {xp_interned_key(texts, i)}});
}

static bool is_outdated(const struct xp_host *host, struct xp_symtab *const *table)
{
	for (struct xp_symtab *const *later = table + 1;
	     (*table)->kind == XP_SYMTAB_MODULES && later < host->tables.items + host->tables.count; later++)
		if ((*later)->kind == XP_SYMTAB_MODULES && (*later)->domain == (*table)->domain)
			return true;
	return false;
}

void xp_emit_again(struct xp_sink *output)
{
	for (unsigned int id = 0; id < output->host.nr_events; id++) {
		const struct xp_host_event event = output->host.events[id];

		xp_emit_event(output, id, &event);
	}
	xp_each (table, &output->host.tables)
		if (!is_outdated(&output->host, table))
			write_table(output, *table);
	for (uint32_t i = 0; i < output->host.notes.entries.count; i++) {
		const struct xp_raw_notice notice = xp_host_notice(&output->host, i);
		const struct xp_fact fact = xp_notice_fact(&notice);

		xp_write_fact(output->writer, &fact);
	}
	write_texts(output, XP_FACT_GUEST_ROOT, &output->host.guest_roots);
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
