// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Event names.
 *   NAME[:UNIT_MASK]...[:u|k|x]...[:period=N]     portable, libpfm4's, or rHEX
 *   NAME:COUNT[:UM[:KERNEL[:USER]]]               OProfile's
 */
#include <ctype.h>
#include <inttypes.h>
#include <strings.h>

#include "capture/events.h"
#include "capture/pfm.h"

#define USER (1U << XENOPROF_MODE_USER)
#define KERNEL (1U << XENOPROF_MODE_KERNEL)
#define XEN (1U << XENOPROF_MODE_XEN)

/* The filter, interrupt and enable bits of an event-select register, which Xen sets. */
#define CONTROL_BITS UINT64_C(0x30000530000)
#define UNIT_MASK_SHIFT 8

/* Above these bits, Xen notes the counter that an ia64 event is on. */
#define IA64_CODE_BITS UINT64_C(0xffffffffff)

/* Codes for Intel, for AMD from family 17h on, for earlier AMD, and for ia64; 0 where there is none. */
static const struct portable_event {
	const char *name, *aliases;
	uint16_t intel, zen, amd, ia64;
	const char *meaning;
} portable_events[] = {
	{"cycles", "CPU_CYCLES cpu-cycles CPU_CLK_UNHALTED", 0x003c, 0x0076, 0x0076, 0x12,
	 "clock cycles while not halted"},
	{"instructions", "IA64_INST_RETIRED INST_RETIRED RETIRED_INSTRUCTIONS", 0x00c0, 0x00c0, 0x00c0, 0x08,
	 "instructions retired"},
	{"cache-references", "LLC_REFS", 0x4f2e, 0xff60, 0x077d, 0, "requests to the last-level cache (on AMD, to L2)"},
	{"cache-misses", "LLC_MISSES", 0x412e, 0x0964, 0x077e, 0, "misses in that cache"},
	{"branches", "branch-instructions BR_INST_RETIRED", 0x00c4, 0x00c2, 0x00c2, 0, "branches retired"},
	{"branch-misses", "BR_MISS_PRED_RETIRED", 0x00c5, 0x00c3, 0x00c3, 0, "mispredicted branches retired"},
	{"ref-cycles", "", 0x0300, 0, 0, 0, "cycles at the nominal clock rate (Intel only)"},
};

static uint64_t portable_code(const struct portable_event *event, const struct xp_cpu *cpu)
{
	if (cpu->is_ia64)
		return event->ia64;
	return !strcmp(cpu->vendor, "GenuineIntel") ? event->intel : cpu->family >= 0x17 ? event->zen : event->amd;
}

static const struct portable_event *find_portable(const char *name)
{
	const size_t length = strlen(name);

	for (const struct portable_event *event = portable_events; event < portable_events + XP_COUNT(portable_events);
	     event++) {
		if (!strcasecmp(name, event->name))
			return event;
		for (const char *alias = event->aliases; *alias; alias += strcspn(alias, " "), alias += *alias == ' ')
			if (strcspn(alias, " ") == length && !strncasecmp(alias, name, length))
				return event;
	}
	return NULL;
}

static bool encode_with_libpfm(const char *name, uint64_t *code, struct xp_error *error)
{
	if (!xp_pfm_encode(name, code, error))
		return false;
	*code &= ~CONTROL_BITS;
	return true;
}

/* The parts of an event's text, with those for libpfm4 joined up again in name. */
struct spec {
	struct xp_buffer name, label;
	uint64_t period, unit_mask;
	unsigned int modes;
};

static bool parse_period(const char *text, struct spec *spec, struct xp_error *error)
{
	return (xp_parse_number(text, 0, UINT64_MAX, &spec->period) && spec->period) ||
	       xp_fail(error, XP_ERROR_TODO, "'%s' is not a period; give a number of events, at least %d", text,
		       XENOPROF_MIN_PERIOD);
}

static bool parse_oprofile_fields(char *rest, struct spec *spec, struct xp_error *error)
{
	const char *count = strsep(&rest, ":"), *mask = strsep(&rest, ":"), *kernel = strsep(&rest, ":"),
		   *user = strsep(&rest, ":");
	uint64_t in_kernel = 1, in_user = 1;

	if (!parse_period(count, spec, error))
		return false;
	if (mask && *mask && !isdigit((unsigned char)*mask))
		xp_put_format(&spec->name, ":%s", mask);
	else if (mask && *mask && !xp_parse_number(mask, 0, UINT8_MAX, &spec->unit_mask))
		return xp_fail(error, XP_ERROR_TODO, "the unit mask '%s' is not a name, or a number up to 0xff", mask);
	if (rest || (kernel && !xp_parse_number(kernel, 10, 1, &in_kernel)) ||
	    (user && !xp_parse_number(user, 10, 1, &in_user)) || !(in_kernel || in_user))
		return xp_fail(error, XP_ERROR_TODO,
			       "in NAME:COUNT:UM:KERNEL:USER, KERNEL and USER are 0 or 1, and not both 0");

	spec->modes = (in_kernel ? KERNEL | XEN : 0) | (in_user ? USER : 0);
	xp_put_format(&spec->label, "%s", xp_buffer_text(&spec->name));
	if (spec->unit_mask)
		xp_put_format(&spec->label, ":0x%02x", (unsigned int)spec->unit_mask);
	if (!in_kernel || !in_user)
		xp_put_format(&spec->label, in_user ? ":u" : ":kx");
	return true;
}

static bool split_spec(char *rest, struct spec *spec, struct xp_error *error)
{
	const char *pmu_end = strstr(rest, "::");
	char *colon = strchr(pmu_end ? pmu_end + 2 : rest, ':');

	xp_put(&spec->name, rest, colon ? (size_t)(colon - rest) : strlen(rest));
	rest = colon ? colon + 1 : NULL;
	if (rest && isdigit((unsigned char)*rest) && strspn(rest, "0123456789abcdefABCDEFxX") == strcspn(rest, ":"))
		return parse_oprofile_fields(rest, spec, error);

	xp_put_format(&spec->label, "%s", xp_buffer_text(&spec->name));
	for (const char *part; (part = strsep(&rest, ":"));) {
		if (!strncmp(part, "period=", 7)) {
			if (!parse_period(part + 7, spec, error))
				return false;
			continue;
		}
		xp_put_format(&spec->label, ":%s", part);
		if (!*part || part[strspn(part, "ukxh")])
			xp_put_format(&spec->name, ":%s", part);
		else
			spec->modes |= (strchr(part, 'u') ? USER : 0) | (strchr(part, 'k') ? KERNEL : 0) |
				       (strpbrk(part, "xh") ? XEN : 0);
	}
	return true;
}

static bool encode(const struct spec *spec, const struct xp_cpu *cpu, struct xenoprof_event *event,
		   enum xp_event_kind *kind, struct xp_error *error)
{
	const char *name = xp_buffer_text(&spec->name);
	const struct portable_event *portable = find_portable(name);

	*kind = XP_EVENT_TIMER;
	if (!strcasecmp(name, "timer") || !strcmp(name, "cpu-clock"))
		return event->modes == (USER | KERNEL | XEN) ||
		       xp_fail(error, XP_ERROR_TODO,
			       "the timer takes no filter; record it whole, and report --by mode");

	if (portable && !(event->code = portable_code(portable, cpu)))
		return xp_fail(error, XP_ERROR_TODO, "this CPU has no event '%s'; see 'xenoprof list'", name);
	if (!portable && !(name[0] == 'r' && xp_parse_number(name + 1, 16, UINT64_MAX, &event->code))) {
		struct xp_buffer masked = {0};

		if (cpu->is_ia64)
			return xp_fail(error, XP_ERROR_TODO,
				       "unknown event '%s'. On ia64 there are CPU_CYCLES, IA64_INST_RETIRED and raw "
				       "codes, such as r12.",
				       name);

		/* libpfm4 refuses an event that needs a unit mask unless it is shown one. */
		xp_put_format(&masked, spec->unit_mask ? "%s:0x%x" : "%s", name, (unsigned int)spec->unit_mask);

		const bool ok = encode_with_libpfm(xp_buffer_text(&masked), &event->code, error) ||
				(spec->unit_mask && encode_with_libpfm(name, &event->code, error));

		xp_buffer_free(&masked);
		if (!ok)
			return false;
	}
	if (spec->unit_mask)
		event->code = (event->code & ~((uint64_t)UINT8_MAX << UNIT_MASK_SHIFT)) | spec->unit_mask
												  << UNIT_MASK_SHIFT;
	*kind = event->code == portable_code(&portable_events[0], cpu) ? XP_EVENT_CYCLES : XP_EVENT_OTHER;
	return true;
}

bool xp_wants_default_event(const struct xp_capture_config *options)
{
	const char *const *names = options->events;

	return !names || !names[0] || (!names[1] && !strcmp(names[0], "default"));
}

bool xp_parse_event(const char *text, const struct xp_cpu *cpu, struct xenoprof_event *event, enum xp_event_kind *kind,
		    struct xp_error *error)
{
	struct spec spec = {0};
	char *copy = strdup(text);
	bool ok = copy ? split_spec(copy, &spec, error) : xp_no_memory(error);

	*event = (struct xenoprof_event){.period = spec.period, .modes = spec.modes ? spec.modes : USER | KERNEL | XEN};
	snprintf(event->name, sizeof(event->name), "%s", xp_buffer_text(&spec.label));
	ok = ok && encode(&spec, cpu, event, kind, error);
	xp_buffer_free(&spec.name);
	xp_buffer_free(&spec.label);
	free(copy);
	return ok;
}

/* By the first alias, which is Intel's name for it. */
void xp_name_ia64_event(struct xenoprof_event *event)
{
	const uint64_t code = event->code & IA64_CODE_BITS;
	char *end = event->name + sprintf(event->name, "r%" PRIx64, code);

	for (const struct portable_event *known = portable_events; known < portable_events + XP_COUNT(portable_events);
	     known++)
		if (code && code == known->ia64)
			end = event->name +
			      sprintf(event->name, "%.*s", (int)strcspn(known->aliases, " "), known->aliases);
	if (event->modes != (USER | KERNEL | XEN))
		sprintf(end, ":%s%s%s", event->modes & USER ? "u" : "", event->modes & KERNEL ? "k" : "",
			event->modes & XEN ? "x" : "");
}

void xp_write_event_list(FILE *out)
{
	const struct xp_cpu cpu = xp_this_cpu();

	fprintf(out,
		"CPU: %s\n\n"
		"An event is NAME[:UNIT_MASK]...[:MODES][:period=N], or NAME:COUNT[:UM[:KERNEL[:USER]]].\n"
		"MODES is any of u (user), k (kernel) and x (Xen). The least period is %d.\n\n"
		"Portable events:\n  %-18s%s\n",
		cpu.model, XENOPROF_MIN_PERIOD, "timer", "time, with no need of counters");
	for (size_t i = 0; i < XP_COUNT(portable_events); i++)
		if (portable_code(&portable_events[i], &cpu))
			fprintf(out, "  %-18s%s\n", portable_events[i].name, portable_events[i].meaning);
	fprintf(out, "  %-18s%s\n", "rHEX", "a raw event-select code, such as r412e");
	xp_pfm_write_events(out);
}
