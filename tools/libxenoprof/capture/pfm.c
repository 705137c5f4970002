// SPDX-License-Identifier: GPL-2.0-or-later
/* Asks libpfm4, which is loaded on first use: relocating its tables would be half the cost of starting any command. */
#include <perfmon/pfmlib.h>

#include "base/dynamic.h"
#include "capture/pfm.h"

#ifndef PFM_LIBRARY
#define PFM_LIBRARY "libpfm.so.4"
#endif

/* clang-format off */
#define PFM_FUNCTIONS(each) \
	each(pfm_, initialize) \
	each(pfm_, strerror) \
	each(pfm_, get_os_event_encoding) \
	each(pfm_, get_event_info) \
	each(pfm_, get_event_attr_info) \
	each(pfm_, get_event_next) \
	each(pfm_, get_pmu_info)
/* clang-format on */

/* The library's functions, without their prefix. */
struct pfm {
	PFM_FUNCTIONS(XP_IMPORT_FIELD)
};

static const char *load(struct pfm *functions)
{
	const struct xp_import imports[] = {PFM_FUNCTIONS(XP_IMPORT)};

	return xp_load_library(PFM_LIBRARY, imports, XP_COUNT(imports));
}

static bool is_core_event(const struct pfm *pfm, int index)
{
	pfm_event_info_t event = {.size = sizeof(event)};
	pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

	if (pfm->get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
		return false;
	if (pfm->get_pmu_info(event.pmu, &pmu) != PFM_SUCCESS)
		return false;
	return pmu.type == PFM_PMU_TYPE_CORE;
}

bool xp_pfm_encode(const char *name, uint64_t *code, struct xp_error *error)
{
	pfm_pmu_encode_arg_t encoding = {.size = sizeof(encoding)};
	struct pfm pfm;
	const char *failure = load(&pfm);

	if (failure)
		return xp_fail(error, XP_ERROR_UNSUPPORTED, "cannot look up the event '%s': %s. Install libpfm4.", name,
			       failure);

	int result = pfm.initialize();

	if (result == PFM_SUCCESS)
		result = pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);
	if (result == PFM_ERR_NOMEM)
		xp_mark_out_of_memory();
	if (result != PFM_SUCCESS)
		return xp_fail(error, XP_ERROR_NOT_FOUND,
			       "unknown event '%s' (%s). 'xenoprof list' shows this CPU's events.", name,
			       pfm.strerror(result));

	*code = encoding.codes[0];
	free(encoding.codes);
	if (encoding.count != 1 || !is_core_event(&pfm, encoding.idx))
		return xp_fail(
			error, XP_ERROR_UNSUPPORTED,
			"the event '%s' needs more than a core counter, which is all that Xen drives; choose another",
			name);
	return true;
}

static void write_pmu_events(const struct pfm *pfm, const pfm_pmu_info_t *pmu, FILE *out)
{
	fprintf(out, "\nEvents of %s, from libpfm4:\n", pmu->desc);
	for (int index = pmu->first_event; index >= 0; index = pfm->get_event_next(index)) {
		pfm_event_info_t event = {.size = sizeof(event)};

		if (pfm->get_event_info(index, PFM_OS_NONE, &event) != PFM_SUCCESS)
			continue;
		fprintf(out, "  %s\n      %s\n", event.name, event.desc);
		for (int i = 0; i < event.nattrs; i++) {
			pfm_event_attr_info_t mask = {.size = sizeof(mask)};

			if (pfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS)
				continue;
			if (mask.type == PFM_ATTR_UMASK)
				fprintf(out, "      :%s (0x%02x) %s\n", mask.name, (unsigned int)mask.code, mask.desc);
		}
	}
}

/* False if the library knows no PMU of this CPU's cores. */
static bool write_core_events(const struct pfm *pfm, FILE *out)
{
	bool found = false;

	if (pfm->initialize() != PFM_SUCCESS)
		return false;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

		if (pfm->get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS)
			continue;
		if (pmu.is_present && pmu.type == PFM_PMU_TYPE_CORE) {
			write_pmu_events(pfm, &pmu, out);
			found = true;
		}
	}
	return found;
}

void xp_pfm_write_events(FILE *out)
{
	struct pfm pfm;
	const char *failure = load(&pfm);

	if (failure)
		fprintf(out, "\nFor this CPU's own events, install libpfm4 (%s).\n", failure);
	else if (!write_core_events(&pfm, out))
		fputs("\nlibpfm4 does not know this CPU, so other events need their raw codes.\n", out);
}
