// SPDX-License-Identifier: GPL-2.0-or-later
/* Opens each input's trace in turn, and finds its clock and the part of it that is wanted. */
#include "analysis/trace/pass.h"

#define ASSUMED_HZ UINT64_C(2400000000)

static bool check_domains(const struct xp_trace_pass *pass, struct xp_error *error)
{
	xp_each (word, &pass->input.domains.list.words) {
		uint64_t id;

		if (!xp_parse_number(*word, 10, UINT64_MAX, &id) && !xp_domain_names_have(pass->names, *word))
			return xp_fail(error, XP_ERROR_NOT_FOUND, "the trace knows no domain '%s'; give its id", *word);
	}
	return true;
}

static uint64_t choose_clock(const struct xp_trace_pass *pass)
{
	const uint64_t hz = pass->given_hz ? pass->given_hz : pass->input.host.cpu_khz * 1000;

	if (pass->file.events->hz)
		return pass->file.events->hz;
	if (hz)
		return hz;
	xp_notify(&pass->query->notifier, XP_NOTICE(CLOCK_ASSUMED));
	return ASSUMED_HZ;
}

/* A trace has a clock of its own. But it begins when its recording's sampling does, and dom0 is in it at once. */
static uint64_t cycles_into_trace(const struct xp_placing *placing, uint64_t time, uint64_t hz)
{
	const unsigned __int128 cycles = (unsigned __int128)xp_rebase(time, placing->start, 0) * hz / XP_NS_PER_SECOND;

	return time == XP_FOREVER ? XP_FOREVER : (uint64_t)MIN(cycles, XP_FOREVER);
}

static bool open_trace(struct xp_trace_pass *pass, struct xp_error *error)
{
	struct xp_input *input = &pass->input;
	struct xp_reader_visitor visitor = xp_host_visitor(&input->host);

	if (!pass->wants_symbols)
		visitor.symbols = NULL;
	if (!xp_trace_file_open(&pass->file, &input->part->recording, &visitor, &pass->query->notifier, error))
		return false;
	return xp_selection_place(&input->selection, input->part, xp_trace_file_summary(&pass->file), &input->placing,
				  error);
}

static bool read_trace(struct xp_trace_pass *pass, xp_trace_reader *read, void *context, struct xp_error *error)
{
	const struct xp_input *input = &pass->input;

	pass->hz = choose_clock(pass);
	pass->window.from = cycles_into_trace(&input->placing, input->placing.filter.from, pass->hz);
	pass->window.until = cycles_into_trace(&input->placing, input->placing.filter.until, pass->hz);
	xp_domain_names_add(pass->names, &input->host);
	if (!read(context, pass, error))
		return false;

	pass->skipped_bytes += pass->file.events->skipped_bytes;
	for (uint32_t i = 0; i < input->host.notes.entries.count; i++)
		if (xp_host_notice(&input->host, i).kind == XP_NOTICE_TRACE_SHARED)
			xp_notify(&pass->query->notifier, xp_host_notice(&input->host, i));
	return true;
}

static bool read_part(struct xp_trace_pass *pass, const struct xp_part *part, xp_trace_reader *read, void *context,
		      struct xp_error *error)
{
	struct xp_input *input = &pass->input;
	struct xp_error cause;

	xp_trace_file_close(&pass->file);
	xp_input_close_recording(input);
	if (!xp_input_enter(input, pass->query, part, error))
		return false;
	if (!open_trace(pass, &cause))
		return xp_selection_skip(&input->selection, part, &cause, error);
	if (!xp_selection_take(&input->selection, xp_trace_file_summary(&pass->file), &input->placing))
		return true;
	return read_trace(pass, read, context, error);
}

static bool read_parts(struct xp_trace_pass *pass, xp_trace_reader *read, void *context, struct xp_error *error)
{
	struct xp_selection *selection = &pass->input.selection;

	if (!xp_input_open(&pass->input, pass->query, error))
		return false;
	for (const struct xp_part *part = xp_selection_next(selection); part; part = xp_selection_next(selection))
		if (!read_part(pass, part, read, context, error))
			return false;
	*pass->provenance = xp_provenance_move(&selection->provenance);
	return check_domains(pass, error);
}

bool xp_run_trace_pass(struct xp_trace_pass *pass, xp_trace_reader *read, void *context, struct xp_error *error)
{
	pass->names->filter = &pass->input.domains;
	pass->names->notifier = pass->query->notifier;

	const bool ok = read_parts(pass, read, context, error);

	pass->names->filter = NULL;
	xp_trace_file_close(&pass->file);
	xp_input_close(&pass->input);
	return ok;
}

void xp_notify_trace_losses(const struct xp_trace_pass *pass, uint64_t gaps, uint64_t lost_records)
{
	if (gaps)
		xp_notify(&pass->query->notifier, XP_NOTICE(TRACE_GAPS, .count = gaps, .total = lost_records));
	if (pass->skipped_bytes)
		xp_notify(&pass->query->notifier, XP_NOTICE(TRACE_CORRUPT, .count = pass->skipped_bytes));
}
