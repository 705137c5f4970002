// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/sink.h"

void xp_emit_fact(struct xp_output *output, const struct xp_fact *fact)
{
	const bool of_process =
		fact->kind == XP_FACT_TASK || fact->kind == XP_FACT_MAPPING || fact->kind == XP_FACT_BLIND;
	const bool of_guest =
		fact->kind == XP_FACT_SEEN || fact->kind == XP_FACT_UNSEEN || fact->kind == XP_FACT_LOOKED;

	xp_write_fact(output->writer, fact);
	if (output->outgoing)
		xp_write_fact(output->outgoing, fact);
	/* The recorder itself needs processes only to unwind their stacks. */
	if (!of_guest && (!of_process || output->host.depth))
		output->out_of_memory |= !xp_host_apply(&output->host, fact);
}

void xp_emit_sample(struct xp_output *output, const struct xp_sample *sample, const struct xp_site *site)
{
	xp_write_sample(output->outgoing ? output->outgoing : output->writer, sample, site);
	if (sample->cpu < output->written.count || xp_resize(&output->written, sample->cpu + 1U))
		output->written.items[sample->cpu]++;
	else
		output->out_of_memory = true;
}

void xp_emit_event(struct xp_output *output, unsigned int id, const struct xp_host_event *event)
{
	xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_EVENT,
					       .texts = {event->name},
					       .event = {id, event->source, event->code, event->period, event->modes}});
}

static void write_table(struct xp_output *output, const struct xp_table *table)
{
	struct xp_buffer encoded = {0};

	xp_table_encode(table, &encoded);
	xp_write_chunk(output->writer, XP_CHUNK_SYMBOLS, &encoded);
	xp_buffer_free(&encoded);
}

uint64_t xp_emit_table(struct xp_output *output, struct xp_table *table)
{
	if (!table)
		return 0;

	const uint64_t id = table->id = output->host.tables.count + 1;

	write_table(output, table);
	output->out_of_memory |= !xp_host_add_table(&output->host, table);
	return id;
}

void xp_emit_note(struct xp_output *output, const char *format, ...)
{
	struct xp_error line;
	va_list arguments;

	va_start(arguments, format);
	xp_set_error_v(&line, format, arguments);
	va_end(arguments);
	if (xp_intern_find(&output->host.notes, line.message, strlen(line.message)) != XP_NONE)
		return;
	xp_notify(&output->listener, "%s", line.message);
	xp_emit_fact(output, &(struct xp_fact){.kind = XP_FACT_NOTE, .texts = {line.message}});
}

static void write_texts(struct xp_output *output, enum xp_fact_kind kind, const struct xp_interner *texts)
{
	for (uint32_t i = 0; i < texts->entries.count; i++)
		xp_write_fact(output->writer, &(struct xp_fact){.kind = kind, .texts = {xp_interned_key(texts, i)}});
}

static bool is_outdated(const struct xp_host *host, struct xp_table *const *table)
{
	for (struct xp_table *const *later = table + 1;
	     (*table)->kind == XP_TABLE_MODULES && later < host->tables.items + host->tables.count; later++)
		if ((*later)->kind == XP_TABLE_MODULES && (*later)->domain == (*table)->domain)
			return true;
	return false;
}

void xp_emit_again(struct xp_output *output)
{
	for (unsigned int id = 0; id < output->host.nr_events; id++) {
		const struct xp_host_event event = output->host.events[id];

		xp_emit_event(output, id, &event);
	}
	xp_each (table, &output->host.tables)
		if (!is_outdated(&output->host, table))
			write_table(output, *table);
	write_texts(output, XP_FACT_NOTE, &output->host.notes);
	write_texts(output, XP_FACT_GUEST_ROOT, &output->host.guest_roots);
	if (output->host.image_filter)
		xp_write_fact(output->writer,
			      &(struct xp_fact){.kind = XP_FACT_IMAGE_FILTER, .texts = {output->host.image_filter}});
}
