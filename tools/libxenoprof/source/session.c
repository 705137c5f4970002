// SPDX-License-Identifier: GPL-2.0-or-later
/* Chooses the best source that this host allows. */
#include <unistd.h>

#include "source/xen/device.h"
#include "capture/domains.h"
#include "source/session.h"
#include "source/xentrace/tracer.h"

extern const struct xp_source_ops xp_xen_source, xp_poll_source, xp_linux_source;

#define FEATURE_DOM0 (1U << 11)

bool xp_runs_in_dom0(void)
{
	struct xp_buffer features = {0};
	const bool dom0 = xp_runs_on_xen() && xp_put_path(&features, "/sys/hypervisor/properties/features", 256) &&
			  (strtoull(xp_buffer_text(&features), NULL, 16) & FEATURE_DOM0);

	xp_buffer_free(&features);
	return dom0;
}

bool xp_names_guests(const char *list)
{
	return list && strcmp(list, "0") != 0 && strcmp(list, "all") != 0;
}

bool xp_find_own_image(const struct xp_capture_config *options, uint16_t self, const char **path,
		       struct xp_error *error)
{
	char domain[256];

	*path = options->own_kernel;
	for (const char *const *option = options->domains.kernels; option && *option; option++) {
		if (!xp_split_image_option(XP_OPTION_KERNELS, *option, domain, path, error))
			return false;
		if (!xp_domain_matches(domain, self, NULL))
			return xp_fail(error, XP_ERROR_TODO,
				       "this is domain %u, which sees nothing of domain %s; leave that image out", self,
				       domain);
	}
	return true;
}

static const struct xp_source_ops *choose(const struct xp_capture_config *options, struct xp_sink *output)
{
	const bool needs_guests = xp_names_guests(options->domains.passive) || options->introspect || options->exits;
	struct xenoprof_info info;
	struct xp_error why;

	/* The xen source is also the one to say why a request cannot be met. */
	if (xp_names_guests(options->domains.active))
		return &xp_xen_source;
	if (!xp_runs_on_xen())
		return needs_guests ? &xp_xen_source : &xp_linux_source;

	const int device = xp_device_open(&info, &why);

	if (device >= 0) {
		close(device);
		return &xp_xen_source;
	}
	if (xp_runs_in_dom0() && !geteuid()) {
		xp_emit_notice(output, XP_NOTICE(OTHER), "Polling the guests, because %s", why.message);
		return &xp_poll_source;
	}
	if (needs_guests || (geteuid() && !options->children_only))
		return &xp_xen_source;
	xp_emit_notice(output, XP_NOTICE(OTHER), "Only this domain is sampled, and not Xen, because %s", why.message);
	return &xp_linux_source;
}

static const struct xp_source_ops *choose_source(const struct xp_capture_config *options, struct xp_sink *output,
						 struct xp_error *error)
{
	static const struct xp_source_ops *const sources[] = {[XP_SOURCE_XEN] = &xp_xen_source,
							      [XP_SOURCE_POLL] = &xp_poll_source,
							      [XP_SOURCE_LINUX] = &xp_linux_source};
	const struct xp_source_ops *ops = options->source && options->source < XP_COUNT(sources)
						  ? sources[options->source]
						  : choose(options, output);

	if ((options->introspect || options->exits) &&
	    (ops == &xp_linux_source || (xp_runs_on_xen() && !xp_runs_in_dom0()))) {
		xp_set_error(error, XP_ERROR_TODO,
			     "%s is for dom0 of a Xen host, with the source xen or poll; leave it out here",
			     options->exits ? "--exits" : "--introspect");
		return NULL;
	}
	return ops;
}

static bool add_sources(struct xp_session *session, const struct xp_capture_config *config, struct xp_error *error)
{
	const struct xp_source_ops *sampler = choose_source(config, xp_session_sink(session), error);

	if (!sampler)
		return false;
	if (!xp_session_add_source(session, sampler, config, error))
		return false;
	if (config->exits && !xp_session_add_source(session, &xp_xentrace_source, config, error))
		return false;
	return true;
}

struct xp_session *xp_session_open(const struct xp_session_config *config, const struct xp_notifier *notifier,
				   struct xp_error *error)
{
	struct xp_session *session = xp_session_create(config, notifier, error);

	if (!session)
		return NULL;
	if (!add_sources(session, &config->capture, error) || !xp_session_write_header(session, error)) {
		xp_session_close(session);
		return NULL;
	}
	return session;
}
