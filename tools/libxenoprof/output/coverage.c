// SPDX-License-Identifier: GPL-2.0-or-later
/* How much of a profile has names, and why the rest has none. */
#include "output/coverage.h"
#include "output/grid.h"

/* Of a domain's samples. Fewer are not worth a hint. */
#define MIN_HINTED_PERCENT 0.5

/* Those that are the same for every domain and mode. */
static const char *const plain_hints[XP_NR_UNNAMED] = {
	[XP_UNNAMED_UNEXPLAINED] = "the recording does not say why",
	[XP_UNNAMED_NO_ADDRESS] = "they were only counted",
	[XP_UNNAMED_UNLISTED] = "add it to --domains",
	[XP_UNNAMED_WRONG_BUILD] = "only another build of their file was found",
	[XP_UNNAMED_NO_KALLSYMS] = "/proc/kallsyms gave no addresses; see kernel.kptr_restrict",
	[XP_UNNAMED_NOT_ROOT] = "/proc/kallsyms gave no addresses; record as root",
	[XP_UNNAMED_UNPLACED] = "it is not known where that kernel lay",
	[XP_UNNAMED_INTROSPECTION_FAILED] = "the guest could not be introspected",
	[XP_UNNAMED_NO_MAPPING] = "it is not known what was mapped there",
	[XP_UNNAMED_FILE_MISSING] = "their files were not found",
	[XP_UNNAMED_STRIPPED] = "install the programs' debug symbols",
};

static const char *const no_function_hints[XENOPROF_MODE_IDLE] = {
	[XENOPROF_MODE_USER] = "they lie outside the programs' functions",
	[XENOPROF_MODE_KERNEL] = "they lie outside the kernel's functions",
	[XENOPROF_MODE_XEN] = "they lie outside Xen's functions",
};

/* The cause, or what would remove it. */
static void put_hint(struct xp_buffer *out, const struct xp_profile_domain *domain, unsigned int mode,
		     enum xp_unnamed cause)
{
	switch (cause) {
	case XP_UNNAMED_NO_FUNCTION:
		xp_put_text(out, no_function_hints[mode]);
		break;
	case XP_UNNAMED_NO_TABLE:
		if (mode == XENOPROF_MODE_XEN)
			xp_put_text(out, "add --xen XEN_SYMS");
		else
			xp_put_format(out, "add --image %u=FILE", domain->id);
		break;
	case XP_UNNAMED_OUTSIDE_TABLE:
		xp_put_text(out, "they lie outside that file");
		if (domain->could_be_introspected)
			xp_put_text(out, "; for modules, record with --introspect");
		break;
	case XP_UNNAMED_NOT_INTROSPECTED:
		xp_put_text(out, "record with --introspect");
		if (mode == XENOPROF_MODE_KERNEL)
			xp_put_format(out, ", or add --image %u=FILE", domain->id);
		break;
	case XP_UNNAMED_GENERATED:
		xp_put_text(out, "programs generated that code");
		if (domain->is_own)
			xp_put_text(out, ", and no /tmp/perf-PID.map names it");
		break;
	case XP_UNNAMED_NO_GUEST_ROOT:
		xp_put_format(out, "add --guest-root %u=DIR", domain->id);
		break;
	default:
		xp_put_text(out, plain_hints[cause]);
		break;
	}
}

/* Begins a line for so many of a domain's samples, if they are enough. */
static bool begin_hint(struct xp_buffer *out, const struct xp_profile_domain *domain, unsigned int mode,
		       uint64_t samples)
{
	const double percent = xp_percent(samples, xp_sum_of_modes(domain->samples));

	if (percent < MIN_HINTED_PERCENT)
		return false;
	xp_put_format(out, "\n%9s%.1f%% more are in %s mode: ", "", percent, xp_mode_names[mode]);
	return true;
}

static void put_hints(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_profile_domain *domain,
		      unsigned int mode)
{
	/* OProfile's sample files hold no causes, and no symbols. */
	if (profile->is_legacy) {
		if (begin_hint(out, domain, mode, domain->samples[mode] - domain->named[mode]))
			xp_put_text(out, "add --symfs DIR, with the binaries and their debug files");
		return;
	}
	for (enum xp_unnamed cause = 0; cause < XP_NR_UNNAMED; cause++)
		if (begin_hint(out, domain, mode, domain->unnamed[mode][cause]))
			put_hint(out, domain, mode, cause);
}

void xp_write_coverage(const struct xp_profile *profile, const struct xp_shown_domains *domains, FILE *out)
{
	struct xp_buffer text = {0};

	fputs("\nBusy samples that have a function's name:\n", out);
	xp_each (item, domains) {
		const struct xp_profile_domain *domain = *item;
		const uint64_t samples = xp_sum_of_modes(domain->samples);

		if (!samples)
			continue;
		text.size = 0;
		xp_put_domain(&text, domain->id, xp_profile_string(profile, domain->name));
		for (unsigned int mode = 0; mode < XP_COUNT(domain->samples); mode++)
			put_hints(&text, profile, domain, mode);
		fprintf(out, "%6.1f%%  %s\n", xp_percent(xp_sum_of_modes(domain->named), samples),
			xp_buffer_text(&text));
	}
	xp_buffer_free(&text);
}

void xp_write_short_coverage(const struct xp_profile *profile, FILE *out)
{
	uint64_t named = 0;

	xp_each (domain, &profile->domains)
		named += xp_sum_of_modes(domain->named);
	fprintf(out, "\n%.1f%% of the busy samples have a function's name. For more, add --top all.\n",
		xp_percent(named, profile->events.items[0].busy));
}
