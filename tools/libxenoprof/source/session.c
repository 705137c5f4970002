// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the best sources that this host allows, and opens a session with them. */
#include <unistd.h>

#include "capture/platform.h"
#include "source/kvm/process.h"
#include "source/linux/linux.h"
#include "source/livepatch/source.h"
#include "source/poll/poll.h"
#include "source/session.h"
#include "source/xen/device.h"
#include "source/xen/xen.h"
#include "source/xentrace/xentrace.h"

/* Where no source can do what is asked, it gives the xen source, whose refusal says why. */
static const struct xp_source_ops *best_sampler(const struct xp_capture_config *config, struct xp_sink *sink)
{
	const bool needs_guests =
		xp_names_guests(config->domains.passive) || config->introspect || xp_config_traces(config);
	const bool is_root = geteuid() == 0;
	struct xenoprof_info info;
	struct xp_error why;

	if (config->live_patch || xp_names_guests(config->domains.active))
		return &xp_xen_source;
	if (!xp_runs_on_xen())
		return needs_guests && !xp_has_kvm() ? &xp_xen_source : &xp_linux_source;

	const int device = xp_device_open(&info, &why);

	if (device >= 0) {
		close(device);
		return &xp_xen_source;
	}
	if (xp_runs_in_dom0() && is_root && !config->pids) {
		xp_emit_notice(sink, XP_NOTICE(SOURCE_FALLBACK), "Polling the guests, because %s", why.message);
		return &xp_poll_source;
	}
	if (needs_guests || (!is_root && !config->children_only && !config->pids))
		return &xp_xen_source;
	xp_emit_notice(sink, XP_NOTICE(SOURCE_FALLBACK), "Only this domain is sampled, and not Xen, because %s",
		       why.message);
	return &xp_linux_source;
}

static const struct xp_source_ops *choose_sampler(const struct xp_capture_config *config, struct xp_sink *sink)
{
	switch (config->source) {
	case XP_SOURCE_XEN:
		return &xp_xen_source;
	case XP_SOURCE_POLL:
		return &xp_poll_source;
	case XP_SOURCE_LINUX:
		return &xp_linux_source;
	default:
		return best_sampler(config, sink);
	}
}

static bool check_dom0_options(const struct xp_capture_config *config, const struct xp_source_ops *sampler,
			       struct xp_error *error)
{
	enum xp_option option = XP_OPTION_INTROSPECT;

	if (xp_config_traces(config))
		option = config->exits ? XP_OPTION_EXITS : XP_OPTION_WAITS;
	else if (!config->introspect)
		return true;
	if ((sampler == &xp_linux_source && !xp_has_kvm()) || (xp_runs_on_xen() && !xp_runs_in_dom0()))
		return xp_fail_option(error, option,
				      "%s is for dom0 of a Xen host, with the source xen or poll, and for a host of "
				      "KVM; leave it out here",
				      xp_option_name(option));
	if (config->exits && XP_THIS_MACHINE == XP_ARM64)
		return xp_fail_option(
			error, XP_OPTION_EXITS,
			"Xen traces no exits on Arm; leave out %s. Call stacks show the work of each hypercall.",
			xp_option_name(XP_OPTION_EXITS));
	return true;
}

static bool check_pids(const struct xp_capture_config *config, const struct xp_source_ops *sampler,
		       struct xp_error *error)
{
	const char *option = xp_option_name(XP_OPTION_PIDS);
	const struct xp_domain_config *domains = &config->domains;

	if (!config->pids)
		return true;
	if (xp_names_guests(domains->passive) || xp_names_guests(domains->active) || config->introspect ||
	    xp_config_traces(config))
		return xp_fail_option(error, XP_OPTION_PIDS,
				      "%s is for this domain's processes alone. For a guest's, record the guest, and "
				      "choose them in the report.",
				      option);
	if (sampler == &xp_poll_source)
		return xp_fail_option(error, XP_OPTION_PIDS, "%s needs the source xen or linux; polling is for guests",
				      option);
	if (sampler == &xp_xen_source && !xp_has_first_pids())
		return xp_fail_option(error, XP_OPTION_PIDS,
				      "Xen's samples do not have the ids of this PID namespace. For %s, record from "
				      "outside it, or with the source linux.",
				      option);
	return true;
}

static bool add_sources(struct xp_session *session, const struct xp_capture_config *config, struct xp_error *error)
{
	const struct xp_source_ops *sampler = choose_sampler(config, xp_session_sink(session));

	if (!check_pids(config, sampler, error) || !check_dom0_options(config, sampler, error))
		return false;
	if (config->live_patch && sampler != &xp_xen_source)
		return xp_fail_option(error, XP_OPTION_LIVE_PATCH, "%s is for the source xen, and %s needs none",
				      xp_option_name(XP_OPTION_LIVE_PATCH), sampler->name);
	if (config->live_patch && !xp_session_add_source(session, &xp_live_patch_source, config, error))
		return false;
	if (!xp_session_add_source(session, sampler, config, error))
		return false;
	/* The linux source traces KVM by itself. */
	if (!xp_config_traces(config) || sampler == &xp_linux_source)
		return true;
	return xp_session_add_source(session, &xp_xentrace_source, config, error);
}

struct xp_session *xp_session_open(const struct xp_session_config *config, const struct xp_notifier *notifier,
				   struct xp_error *error)
{
	struct xp_session *session = xp_session_create(config, notifier, error);

	if (!session)
		return NULL;
	if (!add_sources(session, &config->capture, error))
		goto fail;
	if (!xp_session_write_header(session, error))
		goto fail;
	return session;

fail:
	xp_session_close(session);
	return NULL;
}
