// SPDX-License-Identifier: GPL-2.0-or-later
/* On ia64 the counters are set up through perfmon's commands: one context, for all CPUs. */
#include "capture/events.h"

enum { FIRST_COUNTER = 4, CODE_SHIFT = 8 };
enum { LEVEL_0 = 1 << 0, LEVELS_1_AND_2 = 3 << 1, LEVEL_3 = 1 << 3, INTERRUPT = 1 << 5, PRIVILEGED = 1 << 6 };

static bool send_command(int device, uint32_t command, uint32_t count, struct xenoprof_ioc_call *call,
			 struct xp_error *error)
{
	call->op.u.perfmon = (struct xenoprof_perfmon){command, count};
	return xp_device_call(device, XENOPROF_OP_arch, call, error);
}

bool xp_perfmon_switch(int device, bool on, struct xp_error *error)
{
	return send_command(device, on ? XENOPROF_PFM_START : XENOPROF_PFM_STOP, 0, &(struct xenoprof_ioc_call){0},
			    error);
}

static bool write_pmcs(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	for (uint32_t i = 0; i < count; i++) {
		const bool xen = events[i].modes & 1U << XENOPROF_MODE_XEN,
			   kernel = events[i].modes & 1U << XENOPROF_MODE_KERNEL;
		const uint64_t levels = (events[i].modes & 1U << XENOPROF_MODE_USER ? LEVEL_3 : 0) |
					(kernel ? LEVELS_1_AND_2 : 0) | (xen ? LEVEL_0 : 0);

		if (xen && !kernel)
			return xp_fail(error, XP_ERROR_TODO,
				       "on ia64 Xen is counted together with the kernels; ask for kx in '%s', and "
				       "report --by mode",
				       events[i].name);
		call.pfm_regs[i] = (struct xenoprof_pfm_reg){
			.number = FIRST_COUNTER + i,
			.value = events[i].code << CODE_SHIFT | levels | INTERRUPT | PRIVILEGED,
			.event_id = i,
		};
	}
	return send_command(device, XENOPROF_PFM_WRITE_PMCS, count, &call, error);
}

static bool write_pmds(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	for (uint32_t i = 0; i < count; i++)
		call.pfm_regs[i] = (struct xenoprof_pfm_reg){
			.number = FIRST_COUNTER + i, .value = -events[i].period, .short_reset = -events[i].period};
	return send_command(device, XENOPROF_PFM_WRITE_PMDS, count, &call, error);
}

/* On failure the context stays, until closing the device destroys it. */
bool xp_perfmon_load(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (!send_command(device, XENOPROF_PFM_GET_FEATURES, 1, &call, error))
		return false;
	if (call.pfm_features.version >> 16 != XENOPROF_PFM_VERSION >> 16)
		return xp_fail(error, XP_ERROR_TODO,
			       "Xen has version %u of perfmon, and these tools need version 2; install a matching pair",
			       call.pfm_features.version >> 16);

	call.pfm_context = (struct xenoprof_pfm_context){.format_uuid = XENOPROF_PFM_FORMAT_UUID,
							 .flags = XENOPROF_PFM_SYSTEM_WIDE};
	return send_command(device, XENOPROF_PFM_CREATE_CONTEXT, 1, &call, error) &&
	       write_pmcs(device, events, count, error) && write_pmds(device, events, count, error) &&
	       send_command(device, XENOPROF_PFM_LOAD_CONTEXT, 1, &(struct xenoprof_ioc_call){0}, error);
}
