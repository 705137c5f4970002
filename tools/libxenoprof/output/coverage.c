// SPDX-License-Identifier: GPL-2.0-or-later
/* How much of a profile has names. */
#include "output/coverage.h"
#include "output/grid.h"

/* Of a domain's samples. Fewer are not worth a hint. */
#define MIN_HINTED_PERCENT 0.5

static void put_guest_kernel_hint(struct xp_buffer *out, const struct xp_profile_domain *domain)
{
	if (domain->is_introspected)
		xp_put_text(out, "BPF programs and padding have none");
	else if (domain->named[XENOPROF_MODE_KERNEL])
		xp_put_text(out, "they lie outside that file; for modules, record with --introspect");
	else
		xp_put_format(out, "record with --introspect, or add --image %u=FILE", domain->id);
}

/* What would name more of a domain's samples in that mode. */
static void put_hint(struct xp_buffer *out, const struct xp_profile *profile, const struct xp_profile_domain *domain,
		     unsigned int mode)
{
	if (profile->is_legacy)
		xp_put_text(out, "add --symfs DIR, with the binaries and their debug files");
	else if (domain->role == XENOPROF_ROLE_UNLISTED && domain->type)
		xp_put_text(out, "add it to --domains");
	else if (mode == XENOPROF_MODE_XEN)
		xp_put_text(out, domain->named[mode] ? "they lie outside Xen's functions" : "add --xen XEN_SYMS");
	else if (domain->is_own && mode == XENOPROF_MODE_USER)
		xp_put_text(out, "install the programs' debug symbols");
	else if (domain->is_own)
		xp_put_text(out, "record as root; BPF programs and padding have none");
	else if (mode == XENOPROF_MODE_KERNEL)
		put_guest_kernel_hint(out, domain);
	else if (domain->is_introspected)
		xp_put_format(out, "add --guest-root %u=DIR", domain->id);
	else
		xp_put_format(out, "record with --introspect, and add --guest-root %u=DIR", domain->id);
}

void xp_write_coverage(const struct xp_profile *profile, FILE *out)
{
	struct xp_buffer text = {0};

	fputs("\nBusy samples that have a function's name:\n", out);
	xp_each (domain, &profile->domains) {
		const uint64_t samples = xp_sum_of_modes(domain->samples);

		if (!samples)
			continue;
		text.size = 0;
		xp_put_domain(&text, domain->id, xp_profile_string(profile, domain->name));
		for (unsigned int mode = 0; mode < XP_COUNT(domain->samples); mode++) {
			const double unnamed = xp_percent(domain->samples[mode] - domain->named[mode], samples);

			if (unnamed < MIN_HINTED_PERCENT)
				continue;
			xp_put_format(&text, "\n%9s%.1f%% more are in %s mode: ", "", unnamed, xp_mode_names[mode]);
			put_hint(&text, profile, domain, mode);
		}
		fprintf(out, "%6.1f%%  %s\n", xp_percent(xp_sum_of_modes(domain->named), samples),
			xp_buffer_text(&text));
	}
	xp_buffer_free(&text);
}
