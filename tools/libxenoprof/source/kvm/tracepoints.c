// SPDX-License-Identifier: GPL-2.0-or-later
/* Has libtraceevent, which is loaded on first use, parse the kernel's description of each tracepoint. */
#include <errno.h>
#include <traceevent/event-parse.h>

#include "base/dynamic.h"
#include "source/kvm/tracepoints.h"

enum { MAX_FORMAT_SIZE = 1 << 20 };

/* clang-format off */
#define TEP_FUNCTIONS(each) \
	each(tep_, alloc) \
	each(tep_, free) \
	each(tep_, parse_format) \
	each(tep_, find_field)
/* clang-format on */

/* The library's functions, without their prefix. */
struct tep {
	TEP_FUNCTIONS(XP_IMPORT_FIELD)
};

static const struct {
	const char *system, *name;
	const char *fields[XP_MAX_FIELDS];
} wanted[XP_NR_TRACEPOINTS] = {
	[XP_ON_SWITCH] = {"sched", "sched_switch", {"prev_pid", "prev_state", "next_pid"}},
	[XP_ON_WAKEUP] = {"sched", "sched_wakeup", {"pid"}},
	[XP_ON_ENTRY] = {"kvm", "kvm_entry", {"vcpu_id"}},
	[XP_ON_EXIT] = {"kvm", "kvm_exit", {"exit_reason", "guest_rip", "isa"}},
	[XP_ON_PORT] = {"kvm", "kvm_pio", {"port", "rw"}},
	[XP_ON_MMIO] = {"kvm", "kvm_mmio", {"gpa", "type"}},
	[XP_ON_FAST_MMIO] = {"kvm", "kvm_fast_mmio", {"gpa"}},
	[XP_ON_MSR] = {"kvm", "kvm_msr", {"ecx", "write"}},
	[XP_ON_HYPERCALL] = {"kvm", "kvm_hypercall", {"nr"}},
};

static const char *load(struct tep *functions)
{
	const struct xp_import imports[] = {TEP_FUNCTIONS(XP_IMPORT)};

	return xp_load_library("libtraceevent.so.1", imports, XP_COUNT(imports));
}

static bool explain_unreadable(const char *root, const char *path, struct xp_error *error)
{
	if (errno == EACCES || errno == EPERM)
		return xp_fail(error, XP_ERROR_PERMISSION,
			       "cannot read %s: %s. Run as root, or with CAP_PERFMON and the right to read %s.", path,
			       strerror(errno), root);
	return xp_fail_errno(error, "cannot read %s: %s. As root, run: mount -t tracefs tracefs %s", path,
			     strerror(errno), root);
}

static bool take_fields(const struct tep *tep, struct tep_event *event, enum xp_tracepoint which,
			struct xp_tracepoint_layout *layout, struct xp_error *error)
{
	*layout = (struct xp_tracepoint_layout){.id = (uint16_t)event->id};
	for (size_t i = 0; i < XP_MAX_FIELDS && wanted[which].fields[i]; i++) {
		const struct tep_format_field *field = tep->find_field(event, wanted[which].fields[i]);

		if (!field || field->offset < 0 || field->size <= 0 || field->size > (int)sizeof(uint64_t))
			return xp_fail(error, XP_ERROR_UNSUPPORTED,
				       "this kernel's tracepoint %s has no number called %s; upgrade xenoprof",
				       wanted[which].name, wanted[which].fields[i]);
		layout->fields[i].offset = (uint32_t)field->offset;
		layout->fields[i].size = (uint32_t)field->size;
	}
	return true;
}

static bool read_layout(const struct tep *tep, struct tep_handle *handle, const char *root, enum xp_tracepoint which,
			struct xp_tracepoint_layout *layout, struct xp_error *error)
{
	struct xp_buffer text = {0};
	struct tep_event *event = NULL;
	char path[PATH_MAX];
	bool ok;

	snprintf(path, sizeof(path), "%s/events/%s/%s/format", root, wanted[which].system, wanted[which].name);
	if (!xp_put_path(&text, path, MAX_FORMAT_SIZE))
		ok = explain_unreadable(root, path, error);
	else if (tep->parse_format(handle, &event, xp_buffer_text(&text), text.size, wanted[which].system) || !event)
		ok = xp_fail(error, XP_ERROR_BAD_DATA, "libtraceevent cannot make sense of %s", path);
	else
		ok = take_fields(tep, event, which, layout, error);
	xp_buffer_free(&text);
	return ok;
}

bool xp_tracepoints_read(struct xp_tracepoints *tracepoints, const char *root, bool with_exits, struct xp_error *error)
{
	struct tep tep;
	const char *failure = load(&tep);
	bool ok = true;

	if (failure)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "cannot read tracepoints: %s. Install libtraceevent1.",
			       failure);

	struct tep_handle *handle = tep.alloc();

	if (!handle)
		return xp_no_memory(error);
	tracepoints->count = with_exits ? XP_NR_TRACEPOINTS : XP_ON_ENTRY;
	for (enum xp_tracepoint which = 0; ok && which < tracepoints->count; which++)
		ok = read_layout(&tep, handle, root, which, &tracepoints->layouts[which], error);
	tep.free(handle);
	return ok;
}

/* Every record begins with its tracepoint's id. */
bool xp_tracepoints_decode(const struct xp_tracepoints *tracepoints, const uint8_t *raw, size_t size,
			   struct xp_kernel_event *event)
{
	const struct xp_tracepoint_layout *layout = tracepoints->layouts;
	const struct xp_tracepoint_layout *end = layout + tracepoints->count;

	if (size < sizeof(layout->id))
		return false;
	while (layout < end && layout->id != xp_load(raw, sizeof(layout->id)))
		layout++;
	if (layout == end)
		return false;
	event->tracepoint = (uint8_t)(layout - tracepoints->layouts);
	for (size_t i = 0; i < XP_MAX_FIELDS; i++) {
		if (layout->fields[i].offset + layout->fields[i].size > size)
			return false;
		event->fields[i] = xp_load(raw + layout->fields[i].offset, layout->fields[i].size);
	}
	return true;
}
