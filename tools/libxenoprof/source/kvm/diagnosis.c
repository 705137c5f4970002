// SPDX-License-Identifier: GPL-2.0-or-later
/* Tries what a recorder would need. The probe is loaded only if there is a guest to try it on. */
#include "source/kvm/diagnosis.h"
#include "source/kvm/memory.h"
#include "source/kvm/probe.h"
#include "source/kvm/process.h"
#include "source/kvm/tracer.h"
#include "source/perf/perf_events.h"

/* So many are named. */
enum { MAX_SHOWN = 8 };

static void write_guests(const struct xp_pids *guests, FILE *out)
{
	char name[XP_DOMAIN_NAME_SIZE], safe[XP_DOMAIN_NAME_SIZE];

	if (!guests->count) {
		fprintf(out, "KVM guests:    %s\n",
			xp_kvm_is_in_use() ? "some are running, but only root and their owner can tell which"
					   : "none was found; those that start during a recording are included");
		return;
	}
	fprintf(out, "KVM guests:    %zu:", guests->count);
	for (size_t i = 0; i < MIN(guests->count, MAX_SHOWN); i++) {
		const struct xp_proc_entry entry = xp_proc_entry_at((uint32_t)guests->items[i]);

		xp_copy_safe(safe, sizeof(safe), xp_read_machine_name(&entry, name) ? name : "?");
		fprintf(out, "%s %s", i ? "," : "", safe);
	}
	fputs(guests->count > MAX_SHOWN ? ", ...\n" : "\n", out);
}

/* 0, or the errno with which a guest's memory was refused. */
static int try_memory(const struct xp_probe *probe, uint32_t pid)
{
	struct xp_kvm_memory memory = {.pid = pid};
	struct xp_buffer items = {0};

	if (xp_probe_list(probe, pid, &items))
		xp_kvm_memory_update(&memory, &items);
	xp_kvm_memory_free(&memory);
	xp_buffer_free(&items);
	return memory.refusal;
}

static bool try_introspection(const struct xp_pids *guests, struct xp_error *why)
{
	if (!guests->count && !xp_is_root())
		return xp_fail(why, XP_ERROR_PERMISSION, "that needs root, or " XP_PROBE_CAPABILITIES);
	if (!guests->count)
		return xp_probe_may_load(why);

	struct xp_probe *probe = xp_probe_load(why);

	if (!probe)
		return false;

	const int refusal = try_memory(probe, (uint32_t)guests->items[0]);

	xp_probe_close(probe);
	return !refusal || xp_fail(why, XP_ERROR_PERMISSION, "their memory cannot be read: %s. " XP_MEMORY_ADVICE,
				   strerror(refusal));
}

static void diagnose_names(const struct xp_pids *guests, FILE *out)
{
	struct xp_error why;

	if (!try_introspection(guests, &why)) {
		fprintf(out,
			"Their names:   only with --image DOMAIN=FILE, of their kallsyms or without KASLR, because %s\n"
			"Their stacks:  no, for the same reason\n",
			why.message);
		return;
	}
	fprintf(out, "Their names:   with xenoprof record --introspect, or --image DOMAIN=FILE%s\n",
		guests->count ? "" : "; not tried, for want of a guest");
	fprintf(out, "Their stacks:  %s\n",
		xp_probe_has_registers() ? "with xenoprof record --guest-stacks"
					 : "no: on Intel, KVM does not fetch a guest's stack pointer at a sample");
}

void xp_diagnose_kvm(FILE *out)
{
	const struct xp_pids guests = xp_list_kvm_processes();
	struct xp_error why;

	write_guests(&guests, out);
	fprintf(out, "Their samples: %s\n",
		xp_try_perf_timer(false, true)
			? "no: that needs root, CAP_PERFMON, or kernel.perf_event_paranoid at 0 or less"
			: "work");
	diagnose_names(&guests, out);
	if (xp_try_tracing(&why))
		fputs("Their exits:   with xenoprof record --exits, or --waits\n", out);
	else
		fprintf(out, "Their exits:   no --exits or --waits: %s\n", why.message);
	free(guests.items);
}
