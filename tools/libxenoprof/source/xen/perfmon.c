// SPDX-License-Identifier: GPL-2.0-or-later
/* Sends perfmon's commands to Xen. */
#include "capture/event_spec.h"
#include "source/xen/device.h"
#include "source/xen/perfmon.h"

enum { FIRST_COUNTER = 4, MAJOR_VERSION_SHIFT = 16 };

/* The fields of a PMC register. Xen runs at privilege level 0, the kernels at 1 and 2, and programs at 3. */
enum {
	PMC_LEVEL_0 = 1 << 0,
	PMC_LEVELS_1_AND_2 = 3 << 1,
	PMC_LEVEL_3 = 1 << 3,
	PMC_INTERRUPT = 1 << 5,
	PMC_PRIVILEGED = 1 << 6,
	PMC_CODE_SHIFT = 8,
};

bool xp_uses_perfmon(const struct xp_cpu *cpu, const struct xenoprof_config *config)
{
	return cpu->machine == XP_IA64 && config->source == XENOPROF_SOURCE_PMU;
}

static bool send_command(int device, uint32_t command, uint32_t count, struct xenoprof_ioc_call *call,
			 struct xp_error *error)
{
	call->op.u.perfmon = (struct xenoprof_perfmon){.command = command, .count = count};
	return xp_device_call(device, XENOPROF_OP_arch, call, error);
}

bool xp_perfmon_switch(int device, bool on, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	return send_command(device, on ? XENOPROF_PFM_START : XENOPROF_PFM_STOP, 0, &call, error);
}

static uint64_t pmc_value(const struct xenoprof_event *event)
{
	uint64_t value = event->code << PMC_CODE_SHIFT | PMC_INTERRUPT | PMC_PRIVILEGED;

	if (event->modes & XP_COUNT_USER)
		value |= PMC_LEVEL_3;
	if (event->modes & XP_COUNT_KERNEL)
		value |= PMC_LEVELS_1_AND_2;
	if (event->modes & XP_COUNT_XEN)
		value |= PMC_LEVEL_0;
	return value;
}

static bool write_pmcs(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	for (uint32_t i = 0; i < count; i++) {
		if ((events[i].modes & XP_COUNT_XEN) && !(events[i].modes & XP_COUNT_KERNEL))
			return xp_fail(error, XP_ERROR_UNSUPPORTED,
				       "on ia64 Xen is counted together with the kernels; ask for kx in '%s', and "
				       "report --by mode",
				       events[i].name);
		call.pfm_regs[i] = (struct xenoprof_pfm_reg){
			.number = FIRST_COUNTER + i,
			.value = pmc_value(&events[i]),
			.event_id = i,
		};
	}
	return send_command(device, XENOPROF_PFM_WRITE_PMCS, count, &call, error);
}

/* A counter counts up, and overflows after one period. */
static bool write_pmds(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	for (uint32_t i = 0; i < count; i++)
		call.pfm_regs[i] = (struct xenoprof_pfm_reg){
			.number = FIRST_COUNTER + i,
			.value = -events[i].period,
			.short_reset = -events[i].period,
		};
	return send_command(device, XENOPROF_PFM_WRITE_PMDS, count, &call, error);
}

bool xp_perfmon_load(int device, const struct xenoprof_event *events, uint32_t count, struct xp_error *error)
{
	struct xenoprof_ioc_call call = {0};

	if (!send_command(device, XENOPROF_PFM_GET_FEATURES, 1, &call, error))
		return false;

	const uint32_t major = call.pfm_features.version >> MAJOR_VERSION_SHIFT;

	if (major != XENOPROF_PFM_VERSION >> MAJOR_VERSION_SHIFT)
		return xp_fail(error, XP_ERROR_UNSUPPORTED,
			       "Xen has version %u of perfmon, and these tools need version 2; install a matching pair",
			       major);

	call.pfm_context = (struct xenoprof_pfm_context){.format_uuid = XENOPROF_PFM_FORMAT_UUID,
							 .flags = XENOPROF_PFM_SYSTEM_WIDE};
	if (!send_command(device, XENOPROF_PFM_CREATE_CONTEXT, 1, &call, error))
		return false;
	if (!write_pmcs(device, events, count, error))
		return false;
	if (!write_pmds(device, events, count, error))
		return false;
	return send_command(device, XENOPROF_PFM_LOAD_CONTEXT, 1, &(struct xenoprof_ioc_call){0}, error);
}
