// SPDX-License-Identifier: GPL-2.0-or-later
/* The first lines of a report: the CPU, the events, and what each column is of. */
#include <inttypes.h>

#include "oprofile/legacy/event_code.h"
#include "oprofile/opreport/layouts.h"

static void write_event(FILE *out, const struct xp_host_event *event)
{
	if (event->source != XENOPROF_SOURCE_PMU) {
		fputs("Profiling through timer interrupt\n", out);
		return;
	}
	fprintf(out, "Counted %s events (event 0x%02x) with a unit mask of 0x%02x (as given) count %" PRIu64 "\n",
		event->name, xp_op_event_number(event->code), xp_op_unit_mask(event->code), event->period);
}

static void write_domain(const struct xp_op_sheet *sheet, uint32_t id)
{
	const char *name = xp_profile_domain_name(sheet->profile, id);

	fprintf(sheet->out, "Samples in domain %u%s%s\n", id, *name ? ", " : "", name);
}

static void write_column(const struct xp_op_sheet *sheet, const struct xp_op_column *column)
{
	switch (sheet->axis->key) {
	case XP_KEY_DOMAIN:
		write_domain(sheet, column->value);
		break;
	case XP_KEY_CPU:
		fprintf(sheet->out, "Samples on CPU %u\n", column->value);
		break;
	case XP_KEY_TID:
		fprintf(sheet->out, "Processes with a thread ID of %u\n", column->value);
		break;
	case XP_KEY_PID:
		fprintf(sheet->out, "Processes with a thread group ID of %u\n", column->value);
		break;
	default:
		write_event(sheet->out, &xp_op_column_event(sheet, column)->event);
		break;
	}
}

void xp_op_write_header(const struct xp_op_sheet *sheet, const char *margin)
{
	const struct xp_profile *profile = sheet->profile;
	const struct xp_profile_event *first = &profile->events.items[xp_event_at(profile, 0)];
	const char *cpu = profile->cpu_model ? xp_profile_string(profile, profile->cpu_model) : "unknown";

	fprintf(sheet->out, "%sCPU: %s, speed %" PRIu64 " MHz (estimated)\n", margin, cpu, profile->cpu_khz / 1000);
	if (sheet->axis->key != XP_KEY_EVENT) {
		fputs(margin, sheet->out);
		write_event(sheet->out, &first->event);
	}
	xp_each (column, &sheet->columns) {
		fputs(margin, sheet->out);
		write_column(sheet, column);
	}
	if (first->idle)
		fprintf(sheet->out, "%sIdle: %" PRIu64 " samples, not part of the percentages\n", margin, first->idle);
}
