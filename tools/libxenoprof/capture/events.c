// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds an event's code: in the table of portable events, in its own text, or through libpfm4. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <strings.h>

#include "capture/events.h"
#include "capture/pfm.h"

/* The filter, interrupt and enable bits of an event-select register, which Xen sets. */
#define CONTROL_BITS UINT64_C(0x30000530000)
#define USER_BIT (UINT64_C(1) << 16)
#define KERNEL_BIT (UINT64_C(1) << 17)
#define GUEST_AND_HOST_BITS (UINT64_C(3) << 40)
#define EVENT_NUMBER_BITS UINT64_C(0xf000000ff)
#define UNIT_MASK_SHIFT 8
#define UNIT_MASK_BITS ((uint64_t)UINT8_MAX << UNIT_MASK_SHIFT)

/* In the type of an Arm counter. */
#define ARM_CODE_BITS UINT64_C(0xffff)
#define ARM_NO_USER_BIT (UINT64_C(1) << 30)
#define ARM_NO_KERNEL_BIT (UINT64_C(1) << 31)

/* Above these bits, Xen notes the counter that an ia64 event is on. */
#define IA64_CODE_BITS UINT64_C(0xffffffffff)

enum { MAX_ALIASES = 3, FIRST_ZEN_FAMILY = 0x17, ZEN_FLOPS = 0x003 };

/* An event that has one name on every CPU. A code is 0 where that kind of CPU has no such event. */
struct portable_event {
	const char *name;
	const char *aliases[MAX_ALIASES]; /* the first is ia64's name, if it has the event */
	uint16_t intel, zen, older_amd, arm64, ia64;
	enum perf_hw_id generic;
	const char *meaning;
};

static const struct portable_event portable_events[] = {
	{
		.name = "cycles",
		.aliases = {"CPU_CYCLES", "cpu-cycles", "CPU_CLK_UNHALTED"},
		.intel = 0x003c,
		.zen = 0x0076,
		.older_amd = 0x0076,
		.ia64 = 0x12,
		.arm64 = 0x11,
		.generic = PERF_COUNT_HW_CPU_CYCLES,
		.meaning = "clock cycles while not halted",
	},
	{
		.name = "instructions",
		.aliases = {"IA64_INST_RETIRED", "INST_RETIRED", "RETIRED_INSTRUCTIONS"},
		.intel = 0x00c0,
		.zen = 0x00c0,
		.older_amd = 0x00c0,
		.ia64 = 0x08,
		.arm64 = 0x08,
		.generic = PERF_COUNT_HW_INSTRUCTIONS,
		.meaning = "instructions retired",
	},
	{
		.name = "cache-references",
		.aliases = {"LLC_REFS"},
		.intel = 0x4f2e,
		.zen = 0xff60,
		.older_amd = 0x077d,
		.arm64 = 0x04,
		.generic = PERF_COUNT_HW_CACHE_REFERENCES,
		.meaning = "requests to the last-level cache (on AMD, to L2; on Arm, to L1 for data)",
	},
	{
		.name = "cache-misses",
		.aliases = {"LLC_MISSES"},
		.intel = 0x412e,
		.zen = 0x0964,
		.older_amd = 0x077e,
		.arm64 = 0x03,
		.generic = PERF_COUNT_HW_CACHE_MISSES,
		.meaning = "misses in that cache",
	},
	{
		.name = "branches",
		.aliases = {"branch-instructions", "BR_INST_RETIRED"},
		.intel = 0x00c4,
		.zen = 0x00c2,
		.older_amd = 0x00c2,
		.arm64 = 0x21,
		.generic = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
		.meaning = "branches retired",
	},
	{
		.name = "branch-misses",
		.aliases = {"BR_MISS_PRED_RETIRED"},
		.intel = 0x00c5,
		.zen = 0x00c3,
		.older_amd = 0x00c3,
		.arm64 = 0x10,
		.generic = PERF_COUNT_HW_BRANCH_MISSES,
		.meaning = "mispredicted branches retired",
	},
	{
		.name = "ref-cycles",
		.intel = 0x0300,
		.generic = PERF_COUNT_HW_REF_CPU_CYCLES,
		.meaning = "cycles at the nominal clock rate (Intel only)",
	},
};

static const struct portable_event *const cycles = &portable_events[0];

/* Intel's tables give a fixed counter's event a code that no counter takes. Its twin counts the same. */
static const struct twin {
	uint16_t stand_in, code;
} intel_twins[] = {
	{.stand_in = 0x0100, .code = 0x00c0}, /* instructions */
	{.stand_in = 0x0200, .code = 0x003c}, /* cycles */
	{.stand_in = 0x0400, .code = 0x01a4}, /* top-down slots */
};

static bool is_intel(const struct xp_cpu *cpu)
{
	return cpu->machine == XP_X86 && !strcmp(cpu->vendor, "GenuineIntel");
}

static uint64_t portable_code(const struct portable_event *event, const struct xp_cpu *cpu)
{
	if (cpu->machine == XP_IA64)
		return event->ia64;
	if (cpu->machine == XP_ARM64)
		return event->arm64;
	if (is_intel(cpu))
		return event->intel;
	return cpu->family >= FIRST_ZEN_FAMILY ? event->zen : event->older_amd;
}

static bool is_called(const struct portable_event *event, const char *name)
{
	for (size_t i = 0; i < MAX_ALIASES && event->aliases[i]; i++)
		if (!strcasecmp(name, event->aliases[i]))
			return true;
	return !strcasecmp(name, event->name);
}

static const struct portable_event *find_portable(const char *name)
{
	for (size_t i = 0; i < XP_COUNT(portable_events); i++)
		if (is_called(&portable_events[i], name))
			return &portable_events[i];
	return NULL;
}

/* libpfm4 refuses an event that needs a unit mask unless it is shown one, and refuses a mask that it does not know. */
static bool look_up_with_libpfm(const struct xp_event_spec *spec, uint64_t *code, struct xp_error *error)
{
	const char *name = xp_buffer_text(&spec->name);

	if (spec->unit_mask) {
		char *with_mask = xp_asprintf("%s:0x%x", name, (unsigned int)spec->unit_mask);

		if (!with_mask)
			return xp_no_memory(error);

		const bool is_known = xp_pfm_encode(with_mask, code, NULL);

		free(with_mask);
		if (is_known)
			return true;
	}
	return xp_pfm_encode(name, code, error);
}

/* libpfm4 has filters of its own, such as :k=1:u=0, which it gives as bits of the code. */
static bool take_filter(const struct xp_event_spec *spec, const struct xp_cpu *cpu, struct xenoprof_event *event,
			struct xp_error *error)
{
	const bool is_arm = cpu->machine == XP_ARM64;
	const bool in_user = is_arm ? !(event->code & ARM_NO_USER_BIT) : event->code & USER_BIT;
	const bool in_kernel = is_arm ? !(event->code & ARM_NO_KERNEL_BIT) : event->code & KERNEL_BIT;

	if (event->code & GUEST_AND_HOST_BITS)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "'%s' has a filter for guests or the host; record it whole, and report --by domain,mode",
			       event->name);
	if (!in_user && !in_kernel)
		return xp_fail(error, XP_ERROR_INVALID, "'%s' leaves out every mode; filter with :u, :k or :x",
			       event->name);
	if (in_user != in_kernel)
		event->modes = spec->modes | (in_user ? XP_COUNT_USER : XP_COUNT_KERNEL);
	event->code &= is_arm ? ARM_CODE_BITS : ~CONTROL_BITS;
	return true;
}

static bool find_code(const struct xp_event_spec *spec, const struct xp_cpu *cpu, struct xenoprof_event *event,
		      struct xp_error *error)
{
	uint64_t *code = &event->code;
	const char *name = xp_buffer_text(&spec->name);
	const struct portable_event *portable = find_portable(name);

	if (portable) {
		*code = portable_code(portable, cpu);
		if (!*code)
			return xp_fail(error, XP_ERROR_UNSUPPORTED, "this CPU has no event '%s'; see 'xenoprof list'",
				       name);
		return true;
	}
	if (name[0] == 'r' && xp_parse_number(name + 1, 16, UINT64_MAX, code))
		return true;
	if (cpu->machine == XP_IA64)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "unknown event '%s'. On ia64 there are CPU_CYCLES, IA64_INST_RETIRED and raw "
			       "codes, such as r12.",
			       name);
	if (!look_up_with_libpfm(spec, code, error))
		return false;
	return take_filter(spec, cpu, event, error);
}

static uint64_t intel_twin_of(uint64_t code)
{
	for (size_t i = 0; i < XP_COUNT(intel_twins); i++)
		if ((uint16_t)code == intel_twins[i].stand_in)
			return code - intel_twins[i].stand_in + intel_twins[i].code;
	return code;
}

static bool encode(const struct xp_event_spec *spec, const struct xp_cpu *cpu, struct xenoprof_event *event,
		   enum xp_event_kind *kind, struct xp_error *error)
{
	const char *name = xp_buffer_text(&spec->name);

	*event = (struct xenoprof_event){.period = spec->period, .modes = spec->modes ? spec->modes : XP_COUNT_ALL};
	snprintf(event->name, sizeof(event->name), "%s", xp_buffer_text(&spec->label));
	if (!strcasecmp(name, "timer") || !strcmp(name, "cpu-clock")) {
		*kind = XP_EVENT_TIMER;
		if (event->modes != XP_COUNT_ALL)
			return xp_fail(error, XP_ERROR_INVALID,
				       "the timer takes no filter; record it whole, and report --by mode");
		return true;
	}
	if (!find_code(spec, cpu, event, error))
		return false;
	if (spec->unit_mask && cpu->machine == XP_ARM64)
		return xp_fail(error, XP_ERROR_INVALID, "Arm's events have no unit mask; leave it out of '%s'",
			       event->name);
	if (spec->unit_mask)
		event->code = (event->code & ~UNIT_MASK_BITS) | spec->unit_mask << UNIT_MASK_SHIFT;
	if (is_intel(cpu))
		event->code = intel_twin_of(event->code);
	*kind = event->code == portable_code(cycles, cpu) ? XP_EVENT_CYCLES : XP_EVENT_OTHER;
	return true;
}

bool xp_parse_event(const char *text, const struct xp_cpu *cpu, struct xenoprof_event *event, enum xp_event_kind *kind,
		    struct xp_error *error)
{
	struct xp_event_spec spec;
	bool ok = xp_event_spec_parse(&spec, text, error);

	if (ok)
		ok = encode(&spec, cpu, event, kind, error);
	xp_event_spec_free(&spec);
	return ok;
}

bool xp_find_generic_event(const struct xp_cpu *cpu, uint64_t code, uint64_t *id)
{
	for (size_t i = 0; i < XP_COUNT(portable_events); i++) {
		if (code && code == portable_code(&portable_events[i], cpu)) {
			*id = portable_events[i].generic;
			return true;
		}
	}
	return false;
}

bool xp_check_for_one_counter(const struct xenoprof_event *event, const struct xp_cpu *cpu, struct xp_error *error)
{
	const uint64_t number = event->code & EVENT_NUMBER_BITS;
	uint64_t generic;

	if (is_intel(cpu) && !number && !xp_find_generic_event(cpu, event->code, &generic))
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"'%s' needs a fixed counter that Xen does not drive; choose another from 'xenoprof list'",
			event->name);
	if (cpu->machine == XP_X86 && !is_intel(cpu) && cpu->family >= FIRST_ZEN_FAMILY && number == ZEN_FLOPS)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "'%s' needs a pair of counters, and one alone would count too few; choose another from "
			       "'xenoprof list'",
			       event->name);
	return true;
}

void xp_name_ia64_event(struct xenoprof_event *event)
{
	const uint64_t code = event->code & IA64_CODE_BITS;
	char raw[24];
	const char *name = raw;

	snprintf(raw, sizeof(raw), "r%" PRIx64, code);
	for (size_t i = 0; i < XP_COUNT(portable_events); i++)
		if (code && code == portable_events[i].ia64)
			name = portable_events[i].aliases[0];
	if (event->modes == XP_COUNT_ALL)
		snprintf(event->name, sizeof(event->name), "%s", name);
	else
		snprintf(event->name, sizeof(event->name), "%s:%s%s%s", name, event->modes & XP_COUNT_USER ? "u" : "",
			 event->modes & XP_COUNT_KERNEL ? "k" : "", event->modes & XP_COUNT_XEN ? "x" : "");
}

static void write_event(FILE *out, const char *name, const char *meaning)
{
	fprintf(out, "  %-18s%s\n", name, meaning);
}

void xp_write_events(const struct xp_cpu *cpu, FILE *out)
{
	fprintf(out,
		"CPU: %s\n\n"
		"An event is NAME[:UNIT_MASK]...[:MODES][:period=N], or NAME:COUNT[:UM[:KERNEL[:USER]]].\n"
		"MODES is any of u (user), k (kernel) and x (Xen). The least period is %d.\n\n"
		"Portable events:\n",
		cpu->model, XENOPROF_MIN_PERIOD);
	write_event(out, "timer", "time, with no need of counters");
	for (size_t i = 0; i < XP_COUNT(portable_events); i++)
		if (portable_code(&portable_events[i], cpu))
			write_event(out, portable_events[i].name, portable_events[i].meaning);
	write_event(out, "rHEX",
		    cpu->machine == XP_ARM64 ? "an event's number, such as r17"
					     : "a raw event-select code, such as r412e");
	xp_pfm_write_events(out);
}
