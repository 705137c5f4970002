// SPDX-License-Identifier: GPL-2.0-or-later
/* Loads the probe with libbpf, which fits it to the running kernel by BTF. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "base/system.h"
#include "capture/cpu.h"
#include "source/kvm/probe.h"

enum { MAX_LIST_SIZE = 1 << 20 };

extern const char xp_probe_object[] __attribute__((visibility("hidden")));
extern const char xp_probe_object_end[] __attribute__((visibility("hidden")));
__asm__(".pushsection .rodata\n.balign 8\nxp_probe_object:\n.incbin \"" XP_PROBE_OBJECT
	"\"\nxp_probe_object_end:\n.popsection");

/* The loaded object, and the descriptors of its parts. */
struct xp_probe {
	struct bpf_object *object;
	int take_sample, list_machine;
	int machines, per_cpu_bases, rings;
};

bool xp_probe_has_registers(void)
{
	const struct xp_cpu cpu = xp_this_cpu();

	return !strcmp(cpu.vendor, "AuthenticAMD") || !strcmp(cpu.vendor, "HygonGenuine");
}

/* It is shown as Y or as 1. */
static bool has_nested_paging(void)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, "/sys/module/kvm_amd/parameters/npt", XP_PAGE_SIZE);

	const bool is_on = strpbrk(xp_buffer_text(&text), "Y1");

	xp_buffer_free(&text);
	return is_on;
}

bool xp_probe_may_load(struct xp_error *error)
{
	if (!xp_has_first_pids())
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "the recorder is in a PID namespace; record from outside it");
	if (access("/sys/kernel/btf/vmlinux", F_OK))
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"this kernel has no BTF; it needs CONFIG_DEBUG_INFO_BTF_MODULES, and Linux 6.1 or later");
	return true;
}

static bool explain_failure(int cause, struct xp_error *error)
{
	if (cause == EPERM || (cause == EACCES && !xp_is_root()))
		return xp_fail(error, XP_ERROR_PERMISSION,
			       "a BPF program may not be loaded; run as root, or with " XP_PROBE_CAPABILITIES);
	return xp_fail(error, XP_ERROR_UNSUPPORTED,
		       "this kernel refused our BPF program (%s); it needs Linux 6.1 or later, with "
		       "CONFIG_DEBUG_INFO_BTF_MODULES and no lockdown for confidentiality",
		       strerror(cause));
}

static int program_fd(const struct xp_probe *probe, const char *name)
{
	return bpf_program__fd(bpf_object__find_program_by_name(probe->object, name));
}

static bool load(struct xp_probe *probe, struct xp_error *error)
{
	const struct xp_kvm_host host = {.is_amd = xp_probe_has_registers(), .has_nested_paging = has_nested_paging()};

	libbpf_set_print(NULL);
	probe->object = bpf_object__open_mem(xp_probe_object, (size_t)(xp_probe_object_end - xp_probe_object), NULL);
	if (!probe->object)
		return explain_failure(errno, error);
	if (bpf_map__set_initial_value(bpf_object__find_map_by_name(probe->object, ".rodata"), &host, sizeof(host)) ||
	    bpf_object__load(probe->object))
		return explain_failure(errno, error);
	probe->take_sample = program_fd(probe, "take_sample");
	probe->list_machine = program_fd(probe, "list_machine");
	probe->machines = bpf_object__find_map_fd_by_name(probe->object, "machines");
	probe->per_cpu_bases = bpf_object__find_map_fd_by_name(probe->object, "per_cpu_bases");
	probe->rings = bpf_object__find_map_fd_by_name(probe->object, "rings");
	return true;
}

struct xp_probe *xp_probe_load(struct xp_error *error)
{
	if (!xp_probe_may_load(error))
		return NULL;

	struct xp_probe *probe = xp_alloc(sizeof(*probe));

	if (!probe) {
		(void)xp_no_memory(error);
		return NULL;
	}
	if (!load(probe, error)) {
		xp_probe_close(probe);
		return NULL;
	}
	return probe;
}

int xp_probe_attach(const struct xp_probe *probe, int event_fd, unsigned int event)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = event);
	const int link = bpf_link_create(probe->take_sample, event_fd, BPF_PERF_EVENT, &options);

	return link < 0 ? -1 : link;
}

bool xp_probe_set_ring(const struct xp_probe *probe, uint32_t cpu, int event_fd)
{
	return !bpf_map_update_elem(probe->rings, &cpu, &event_fd, BPF_ANY);
}

static bool set_or_remove(int map, const void *key, const void *value)
{
	if (value)
		return !bpf_map_update_elem(map, key, value, BPF_ANY);
	return !bpf_map_delete_elem(map, key) || errno == ENOENT;
}

bool xp_probe_set_orders(const struct xp_probe *probe, uint32_t pid, const struct xp_kvm_orders *orders)
{
	return set_or_remove(probe->machines, &pid, orders);
}

bool xp_probe_set_per_cpu_base(const struct xp_probe *probe, struct xp_kvm_vcpu_key vcpu, uint64_t base)
{
	return set_or_remove(probe->per_cpu_bases, &vcpu, base ? &base : NULL);
}

bool xp_probe_list(const struct xp_probe *probe, uint32_t pid, struct xp_buffer *items)
{
	union bpf_iter_link_info process;

	memset(&process, 0, sizeof(process));
	process.task.pid = pid;

	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &process, .iter_info_len = sizeof(process));
	const int link = bpf_link_create(probe->list_machine, 0, BPF_TRACE_ITER, &options);

	items->size = 0;
	if (link < 0)
		return false;

	const int list = bpf_iter_create(link);
	const bool is_read = list >= 0 && xp_put_file(items, list, MAX_LIST_SIZE);

	if (list >= 0)
		close(list);
	close(link);
	return is_read;
}

void xp_probe_close(struct xp_probe *probe)
{
	if (!probe)
		return;
	bpf_object__close(probe->object);
	free(probe);
}
