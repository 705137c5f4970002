// SPDX-License-Identifier: GPL-2.0-or-later
/* Drives the census, the probe, introspection and the tracer, as the linux source is driven. */
#include "capture/poll_set.h"
#include "source/kvm/arrivals.h"
#include "source/kvm/private.h"

/* How long a collection may serve the guests' readers, which would otherwise wake it for each page. */
enum { SERVE_MS = 5 };

static bool has_guest_image(const struct xp_domain_config *domains)
{
	for (const char *const *kernel = domains->kernels; kernel && *kernel; kernel++)
		if (!xp_is_own_image(*kernel, 0))
			return true;
	return domains->guest_roots && *domains->guest_roots;
}

static bool asks_for_guests(const struct xp_capture_config *config)
{
	const struct xp_domain_config *domains = &config->domains;

	return config->introspect || xp_config_traces(config) || domains->guest_stacks ||
	       xp_names_guests(domains->passive) || has_guest_image(domains);
}

static void add_cpu(void *context, unsigned int cpu)
{
	struct xp_kvm *kvm = context;

	xp_probe_cpu(kvm, cpu);
	xp_tracer_add_cpu(kvm->tracer, cpu);
}

struct xp_kvm *xp_kvm_new(struct xp_sampler *sampler, struct xp_capture_config *config, struct xp_error *error)
{
	struct xp_kvm *kvm = xp_alloc(sizeof(*kvm));

	if (!kvm) {
		(void)xp_no_memory(error);
		return NULL;
	}
	/* As under Xen, a command then only says for how long. */
	if (!config->pids && asks_for_guests(config))
		config->children_only = false;
	*kvm = (struct xp_kvm){
		.sink = sampler->sink,
		.sampler = sampler,
		.sees_all = !config->children_only && !config->pids,
		.machines = {.sink = sampler->sink, .proc = xp_look_at_proc()},
		.arrivals = -1,
	};
	sampler->guests = (struct xp_sampler_guests){.take = xp_take_bare_sample, .add_cpu = add_cpu, .context = kvm};

	config->avoids_ticks = kvm->sees_all;
	if (kvm->sees_all && xp_has_first_pids())
		kvm->arrivals = xp_arrivals_open(sampler->epoll);
	if (kvm->sees_all)
		xp_find_machines(kvm);
	/* Later, it would make the sampler read the kernel's symbols again. */
	xp_probe_if_needed(kvm);
	if (kvm->machines.last_domain || asks_for_guests(config))
		sampler->nr_other_users = xp_config_traces(config) ? 2 : 1;
	return kvm;
}

bool xp_kvm_add_domains(struct xp_kvm *kvm, const struct xp_domain_config *domains, struct xp_error *error)
{
	XP_VECTOR(const char *) kernels = {0};
	struct xp_domain_config guests = *domains;

	if (xp_names_guests(domains->active))
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "only Xen has active domains; list KVM's guests among those to sample");
	/* The sampler has read the host's own. */
	for (const char *const *kernel = domains->kernels; kernel && *kernel; kernel++) {
		const char **slot = xp_is_own_image(*kernel, 0) ? NULL : xp_push(&kernels);

		if (slot)
			*slot = *kernel;
	}
	guests.active = NULL;
	guests.kernels = xp_push(&kernels) ? kernels.items : NULL;

	const bool ok = xp_domain_list_add(&kvm->list, &guests, error);
	const struct xp_listed_domain *host = xp_domain_list_find(&kvm->list, 0);

	free((void *)kernels.items);
	if (!ok)
		return false;
	kvm->sampler->is_unlisted = host && host->state.role == XENOPROF_ROLE_UNLISTED;
	xp_domain_list_load_images(&kvm->list, kvm->sampler->unwinder);
	xp_take_census(kvm, true);
	return true;
}

static bool open_tracer(struct xp_kvm *kvm, bool with_exits, struct xp_error *error)
{
	const size_t pages = kvm->spare_pages / 2;

	kvm->spare_pages -= pages;
	kvm->tracer = xp_tracer_open(&kvm->machines, with_exits, kvm->sampler->epoll, pages, error);
	return kvm->tracer;
}

bool xp_kvm_open(struct xp_kvm *kvm, const struct xp_capture_config *config, struct xp_error *error)
{
	kvm->spare_pages = xp_sampler_spare_pages(kvm->sampler);
	kvm->list = (struct xp_domain_list){
		.ops = &xp_kvm_domain_ops,
		.context = kvm,
		.sink = kvm->sink,
		.samples_self = !config->domains.omit_self || !xp_names_guests(config->domains.passive),
		.own_table = kvm->sampler->symbols.kernel,
		.samples_all = !kvm->sees_all,
	};
	if (kvm->sees_all)
		kvm->accounts = xp_accounts_open(&kvm->list);
	else if (!config->pids && xp_kvm_is_in_use())
		xp_notifyf(
			&kvm->sink->notifier, XP_NOTICE(KVM_GUESTS),
			"Only the command is sampled. For the KVM guests that are running, sample the whole machine.");
	if (xp_config_traces(config) && !open_tracer(kvm, config->exits, error))
		return false;
	if (!xp_kvm_add_domains(kvm, &config->domains, error))
		return false;
	/* Last, since no guest may be watched before the host has been described. */
	if (config->introspect)
		kvm->list.introspector = xp_kvm_open_introspector(kvm, error);
	return !config->introspect || kvm->list.introspector;
}

void xp_kvm_prepare(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_kvm_notice_arrivals(kvm);
	xp_take_census(kvm, true);
	xp_introspector_start(kvm->list.introspector, 0);
}

bool xp_kvm_start(struct xp_kvm *kvm, struct xp_error *error)
{
	return !kvm || xp_tracer_start(kvm->tracer, error);
}

void xp_kvm_notice_arrivals(struct xp_kvm *kvm)
{
	const uint64_t now = xp_monotonic_ns();

	if (!kvm)
		return;
	for (uint32_t pid = xp_next_arrival(kvm->arrivals); pid; pid = xp_next_arrival(kvm->arrivals)) {
		struct xp_machine *machine = xp_machines_add(&kvm->machines, pid, now);

		/* It may be the process's second. */
		if (machine) {
			machine->descriptor = -1;
			machine->looked_at = 0;
		}
	}

	const bool is_rescan_due = now - kvm->rescanned_at >= XP_RESCAN_INTERVAL_NS;

	if (is_rescan_due)
		kvm->rescanned_at = now;
	if (kvm->machines.last_domain)
		xp_take_census(kvm, is_rescan_due);
}

void xp_kvm_collect(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_drain_probe(kvm);
	xp_tracer_collect(kvm->tracer);
	if (kvm->sampler->sampling)
		xp_introspector_serve(kvm->list.introspector, 0, SERVE_MS);
	xp_take_kvm_backlog(kvm, false);
}

void xp_kvm_stop_tracing(struct xp_kvm *kvm)
{
	if (kvm)
		xp_tracer_stop(kvm->tracer);
}

void xp_kvm_stop(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_drain_probe(kvm);
	xp_take_census(kvm, true);
}

void xp_kvm_sync(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_introspector_sync(kvm->list.introspector, 0);
	xp_take_kvm_backlog(kvm, true);
	xp_introspector_flush(kvm->list.introspector);
}

void xp_kvm_describe(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_domain_list_describe(&kvm->list);
	xp_machines_describe(&kvm->machines);
	xp_emit_affinities(&kvm->machines, xp_monotonic_ns(), true);
}

void xp_kvm_forget(struct xp_kvm *kvm)
{
	if (kvm)
		xp_domain_list_forget(&kvm->list, kvm->sampler->unwinder);
}

void xp_kvm_mark(struct xp_kvm *kvm)
{
	if (kvm)
		xp_tracer_mark(kvm->tracer);
}

void xp_kvm_cut(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_drain_probe(kvm);
	xp_tracer_cut(kvm->tracer);
	xp_take_kvm_backlog(kvm, true);
	xp_introspector_cut(kvm->list.introspector);
}

bool xp_kvm_is_catching_up(const struct xp_kvm *kvm)
{
	return kvm && xp_introspector_is_behind(kvm->list.introspector);
}

/* Until there is a guest the counters are only noted, so that a host without any has no accounts, as any Linux. */
void xp_kvm_account(struct xp_kvm *kvm, enum xp_account_step step, uint64_t time)
{
	if (!kvm || !kvm->accounts)
		return;
	if (!kvm->machines.last_domain && step == XP_ACCOUNT_GO_ON)
		return;
	xp_read_host_times(&kvm->host_times);
	xp_accounts_update(kvm->accounts, kvm->machines.last_domain ? step : XP_ACCOUNT_BEGIN, time);
	xp_emit_affinities(&kvm->machines, time, false);
}

/* Linux does not say what its tracepoints take. */
void xp_kvm_get_cost(const struct xp_kvm *kvm, struct xp_cost *cost)
{
	if (kvm && kvm->tracer)
		cost->measured &= ~(1U << XP_COST_TRACING);
}

uint64_t xp_kvm_lost(const struct xp_kvm *kvm, unsigned int cpu)
{
	return kvm && cpu < kvm->cpus.count ? kvm->cpus.items[cpu].lost + kvm->cpus.items[cpu].lost_earlier : 0;
}

void xp_kvm_write_status(struct xp_kvm *kvm, FILE *out)
{
	struct xp_listed_domain *host = kvm ? xp_domain_list_find(&kvm->list, 0) : NULL;

	if (!host || !kvm->machines.last_domain)
		return;
	host->samples = kvm->sampler->samples;
	xp_domain_list_write_status(&kvm->list, out);
}

/* The list goes first, since its introspector withdraws its reads from the probe. */
void xp_kvm_close(struct xp_kvm *kvm)
{
	if (!kvm)
		return;
	xp_accounts_close(kvm->accounts);
	xp_domain_list_close(&kvm->list);
	xp_tracer_close(kvm->tracer);
	xp_unprobe_cpus(kvm);
	xp_probe_close(kvm->probe);
	xp_machines_free(&kvm->machines);
	xp_close_fd(kvm->arrivals);
	xp_buffer_free(&kvm->items);
	xp_buffer_free(&kvm->backlog);
	free(kvm->host_times.items);
	free(kvm);
}
