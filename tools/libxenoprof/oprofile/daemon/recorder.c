// SPDX-License-Identifier: GPL-2.0-or-later
/* Turns the daemon's settings into the config of a recording session. */
#include "oprofile/daemon/recorder.h"
#include "recording/session_dir.h"

/* Images pair up with the passive domains by position, unless they say DOMAIN=FILE. */
static bool put_image_pairs(struct xp_buffer *text, const struct xp_list *domains, const struct xp_list *images,
			    struct xp_error *error)
{
	for (size_t i = 0; i < images->words.count; i++) {
		const char *image = images->words.items[i];

		if (xp_image_prefix_length(image))
			xp_put_format(text, "%s,", image);
		else if (i < domains->words.count && strcmp(domains->words.items[i], "all") != 0)
			xp_put_format(text, "%s=%s,", domains->words.items[i], image);
		else
			return xp_fail(error, XP_ERROR_INVALID,
				       "the image %s has no domain to go with. List one in --passive-domains for each "
				       "image, or write DOMAIN=FILE or all=FILE.",
				       image);
	}
	return true;
}

/* The guests' kernels, each as DOMAIN=FILE, and then NULL. The caller frees the list, even after a failure. */
static bool list_kernels(const struct xp_settings *settings, struct xp_list *kernels, struct xp_error *error)
{
	struct xp_list domains;
	struct xp_list images;
	struct xp_buffer text = {0};

	xp_list_split(&domains, settings->values[XP_SET_PASSIVE]);
	xp_list_split(&images, settings->values[XP_SET_PASSIVE_IMAGES]);

	const bool ok = put_image_pairs(&text, &domains, &images, error);

	xp_list_split(kernels, xp_buffer_text(&text));
	xp_push(&kernels->words);
	xp_list_free(&domains);
	xp_list_free(&images);
	xp_buffer_free(&text);
	if (xp_out_of_memory())
		return xp_no_memory(error);
	return ok;
}

static struct xp_domain_config domain_config(const struct xp_settings *settings, const struct xp_list *kernels)
{
	return (struct xp_domain_config){
		.active = settings->values[XP_SET_ACTIVE],
		.passive = settings->values[XP_SET_PASSIVE],
		.kernels = kernels->words.items,
		.guest_stacks = settings->values[XP_SET_GUEST_STACKS] != NULL,
		.hide_xen = settings->values[XP_SET_HIDE_XEN] != NULL,
	};
}

static struct xp_capture_config capture_config(const struct xp_settings *settings, const struct xp_list *kernels)
{
	return (struct xp_capture_config){
		.hz = xp_settings_number(settings, XP_SET_RATE),
		.events = (const char *const *)settings->events,
		.depth = xp_settings_number(settings, XP_SET_CALLGRAPH),
		.cpu_ring_samples = xp_settings_number(settings, XP_SET_BUFFER_SIZE),
		.vcpu_ring_samples = xp_settings_number(settings, XP_SET_CPU_BUFFER_SIZE),
		.domains = domain_config(settings, kernels),
		.xen_image = xp_settings_image(settings, XP_SET_XEN),
		.own_kernel = xp_settings_image(settings, XP_SET_VMLINUX),
		.introspect = settings->values[XP_SET_INTROSPECT] != NULL,
		.live_patch = settings->values[XP_SET_LIVE_PATCH] != NULL,
		.live_patch_file = settings->values[XP_SET_LIVE_PATCH_FILE],
	};
}

struct xp_session *xp_daemon_open_session(const struct xp_settings *settings, const struct xp_notifier *notifier,
					  struct xp_error *error)
{
	struct xp_session *session = NULL;
	struct xp_list kernels;
	char output[PATH_MAX];

	if (!list_kernels(settings, &kernels, error))
		goto out;
	if (!xp_next_recording(xp_settings_session_dir(settings), output, error))
		goto out;

	const struct xp_session_config config = {
		.output = output,
		.capture = capture_config(settings, &kernels),
		.separate = settings->separate,
		.image_filter = settings->values[XP_SET_IMAGE_FILTER],
	};

	session = xp_session_open(&config, notifier, error);
out:
	xp_list_free(&kernels);
	return session;
}

bool xp_daemon_add_domains(struct xp_session *session, const struct xp_settings *settings, struct xp_error *error)
{
	struct xp_list kernels;

	if (settings->values[XP_SET_RATE] || settings->values[XP_SET_INTROSPECT])
		return xp_fail(error, XP_ERROR_BUSY,
			       "a daemon is running, and --rate and --introspect are for a new one. First run: "
			       "opcontrol --shutdown");

	bool ok = list_kernels(settings, &kernels, error);

	if (ok) {
		const struct xp_domain_config domains = domain_config(settings, &kernels);

		ok = xp_session_add_domains(session, &domains, error);
	}
	xp_list_free(&kernels);
	return ok;
}
