// SPDX-License-Identifier: GPL-2.0-or-later
/* Uses the live patch for as long as a session is open. */
#include "source/livepatch/source.h"
#include "source/livepatch/loader.h"

static bool patch_open(void *state, const struct xp_capture_config *config, struct xp_sink *sink,
		       struct xp_error *error)
{
	return xp_patch_use_begin(state, config->live_patch_file, &sink->notifier, error);
}

/* For start and stop: the patch stays between two runs. */
static bool patch_carry_on(void *state, struct xp_error *error)
{
	(void)state;
	(void)error;
	return true;
}

static void patch_collect(void *state)
{
	(void)state;
}

static void patch_close(void *state)
{
	xp_patch_use_end(state);
}

const struct xp_source_ops xp_live_patch_source = {
	.name = "live-patch",
	.collect_interval_ms = XP_COLLECT_INTERVAL_MS,
	.state_size = sizeof(struct xp_patch_use),
	.open = patch_open,
	.start = patch_carry_on,
	.collect = patch_collect,
	.stop = patch_carry_on,
	.close = patch_close,
};
