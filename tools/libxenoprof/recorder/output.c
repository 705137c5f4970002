// SPDX-License-Identifier: GPL-2.0-or-later
#include "recorder/output.h"

void xp_emit_fact(struct xp_output *output, const struct xp_fact *fact)
{
	const bool of_process =
		fact->kind == XP_FACT_TASK || fact->kind == XP_FACT_MAPPING || fact->kind == XP_FACT_BLIND;

	xp_write_fact(output->writer, fact);
	/* The recorder itself needs processes only to unwind their stacks. */
	if (!of_process || output->host.depth)
		output->out_of_memory |= !xp_host_apply(&output->host, fact);
}

static void write_table(struct xp_output *output, const struct xp_table *table)
{
	struct xp_buffer encoded = {0};

	xp_table_encode(table, &encoded);
	xp_write_symbols(output->writer, &encoded);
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

void xp_emit_again(struct xp_output *output)
{
	xp_each (table, &output->host.tables)
		write_table(output, *table);
	for (uint32_t i = 0; i < output->host.notes.entries.count; i++)
		xp_write_fact(output->writer, &(struct xp_fact){.kind = XP_FACT_NOTE,
								.texts = {xp_interned_key(&output->host.notes, i)}});
}
