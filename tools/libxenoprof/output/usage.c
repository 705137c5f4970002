// SPDX-License-Identifier: GPL-2.0-or-later
/* Words each finding, with the figure that it rests on. */
#include "output/usage.h"

/* What a sentence is made from. */
struct wording {
	struct xp_buffer *out;
	const struct xp_usage *usage;
	const char *about; /* goes before a figure that is estimated */
};

static void put_name(const struct wording *wording, const struct xp_domain_usage *domain)
{
	if (domain->name)
		xp_put_text(wording->out, xp_usage_string(wording->usage, domain->name));
	else
		xp_put_format(wording->out, "domain %u", domain->id);
}

static void put_part_of_run(const struct wording *wording, const struct xp_finding *finding)
{
	xp_put_format(wording->out, "%s%.0f%% of the time", finding->domain->is_estimated ? "about " : "",
		      100 * finding->cpus);
	if (finding->domain->nr_vcpus > 1 && finding->kind != XP_FINDING_PAUSED)
		xp_put_format(wording->out, " (vCPU %u)", finding->vcpu->id);
}

static void put_rival(const struct wording *wording, const struct xp_finding *finding)
{
	if (finding->is_crowded) {
		xp_put_text(wording->out, ", behind many domains");
		return;
	}
	xp_put_format(wording->out, ", %s%.0f%% of that behind ", wording->about, finding->by_percent);
	if (finding->by == finding->domain)
		xp_put_text(wording->out, "its own other vCPUs");
	else
		put_name(wording, finding->by);
}

static void put_wait(const struct wording *wording, const struct xp_finding *finding)
{
	const char *cpus = xp_usage_string(wording->usage, finding->vcpu->cpus);
	struct xp_buffer *out = wording->out;

	xp_put_text(out, " waited for a CPU ");
	put_part_of_run(wording, finding);
	if (!finding->by) {
		xp_put_text(out, ", though one was mostly free");
		return;
	}
	put_rival(wording, finding);
	if (*cpus)
		xp_put_format(out, " on CPU%s %s", strpbrk(cpus, ",-") ? "s" : "", cpus);
	if (finding->cpus_in_turn <= 0)
		return;
	xp_put_text(out, "; ");
	put_name(wording, finding->by);
	xp_put_format(out, " in turn waited %.0f%%", 100 * finding->cpus_in_turn);
}

static void put_finding(const struct wording *wording, const struct xp_finding *finding)
{
	static const char *const backends[XP_NR_BACKENDS] = {
		[XP_BACKEND_DISK] = "disks",
		[XP_BACKEND_NETWORK] = "network",
		[XP_BACKEND_DEVICE_MODEL] = "device model",
		[XP_BACKEND_VCPU] = "exits",
		[XP_BACKEND_VHOST] = "vhost workers",
	};
	struct xp_buffer *out = wording->out;

	put_name(wording, finding->domain);
	switch (finding->kind) {
	case XP_FINDING_WAITED:
		put_wait(wording, finding);
		break;
	case XP_FINDING_CAPPED:
		xp_put_format(out, " is held back by its cap of %u%%: it was kept from running ", finding->vcpu->cap);
		put_part_of_run(wording, finding);
		break;
	case XP_FINDING_PAUSED:
		xp_put_text(out, " was paused ");
		put_part_of_run(wording, finding);
		break;
	case XP_FINDING_STOPPED:
		xp_put_text(out, " was paused, or held back by a cap, ");
		put_part_of_run(wording, finding);
		break;
	case XP_FINDING_BACKENDS:
		xp_put_format(out, " keeps %.2f CPUs busy %s, mostly for its %s", finding->cpus,
			      wording->usage->is_kvm ? "on the host" : "in dom0's back ends",
			      backends[finding->backend]);
		break;
	}
	xp_put_text(out, ".");
}

void xp_put_findings(struct xp_buffer *out, const struct xp_findings *findings, const struct xp_usage *usage,
		     bool is_exact)
{
	const struct wording wording = {.out = out, .usage = usage, .about = is_exact ? "" : "about "};

	for (size_t i = 0; i < findings->count; i++) {
		xp_put_text(out, "Finding: ");
		put_finding(&wording, &findings->items[i]);
		xp_put_text(out, "\n");
	}
	if (findings->count)
		xp_put_text(out, "\n");
}

static void add_finding(json_object *array, const struct wording *wording, const struct xp_finding *finding)
{
	static const char *const kinds[] = {
		[XP_FINDING_WAITED] = "waited",	    [XP_FINDING_CAPPED] = "capped",
		[XP_FINDING_PAUSED] = "paused",	    [XP_FINDING_STOPPED] = "paused-or-capped",
		[XP_FINDING_BACKENDS] = "backends",
	};
	json_object *object = xp_json_add_object(array, NULL);

	wording->out->size = 0;
	put_finding(wording, finding);
	xp_json_add_text(object, "kind", kinds[finding->kind]);
	xp_json_add_number(object, "domain", finding->domain->id);
	xp_json_add_real(object, "cpus", finding->cpus);
	if (finding->by) {
		xp_json_add_number(object, "by", finding->by->id);
		xp_json_add_real(object, "by_percent", finding->by_percent);
	}
	xp_json_add_text(object, "text", xp_buffer_text(wording->out));
}

void xp_json_add_usage(json_object *top, const struct xp_findings *findings, const struct xp_usage *usage,
		       bool is_exact)
{
	struct xp_buffer text = {0};
	const struct wording wording = {.out = &text, .usage = usage, .about = is_exact ? "" : "about "};
	json_object *array = xp_json_add_array(top, "findings");

	for (size_t i = 0; i < findings->count; i++)
		add_finding(array, &wording, &findings->items[i]);
	xp_buffer_free(&text);
	if (!usage->xen.version)
		return;

	json_object *xen = xp_json_add_object(top, "xen");

	xp_json_add_text(xen, "version", xp_usage_string(usage, usage->xen.version));
	xp_json_add_text(xen, "scheduler", xp_usage_string(usage, usage->xen.scheduler));
	xp_json_add_text(xen, "command_line", xp_usage_string(usage, usage->xen.command_line));
	xp_json_add_number(xen, "cpus", usage->xen.nr_cpus);
}

void xp_json_add_settings(json_object *object, const struct xp_usage *usage, const struct xp_domain_usage *domain)
{
	if (!domain || !domain->has_settings)
		return;
	xp_json_add_number(object, "weight", domain->weight);
	xp_json_add_number(object, "cap", domain->cap);
	xp_json_add_text(object, "pinning", xp_usage_string(usage, domain->pinning));
	xp_json_add_number(object, "pool", domain->pool);
	xp_json_add_text(object, "scheduler", xp_usage_string(usage, domain->scheduler));
}
