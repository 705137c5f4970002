// SPDX-License-Identifier: GPL-2.0-or-later
/* libpfm4 is loaded on first use: relocating its tables would be half the cost of starting any command. */
#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#include "capture/pfm.h"

#define LIBRARY "libpfm.so.4"

/* clang-format off */
#define CALLS(each) \
	each(initialize) \
	each(strerror) \
	each(get_os_event_encoding) \
	each(get_event_info) \
	each(get_event_attr_info) \
	each(get_event_next) \
	each(get_pmu_info)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DECLARE(name) __typeof__(pfm_##name) *name;
#define FIND(name) &&(pfm->name = dlsym(library, "pfm_" #name))
/* NOLINTEND(bugprone-macro-parentheses) */

struct pfm {
	CALLS(DECLARE)
};

/* It stays loaded, so a second call is cheap. */
static bool load(struct pfm *pfm)
{
	void *const library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	return library CALLS(FIND);
}

bool xp_pfm_encode(const char *name, uint64_t *code, struct xp_error *error)
{
	pfm_pmu_encode_arg_t encoding = {.size = sizeof(encoding)};
	pfm_event_info_t event = {.size = sizeof(event)};
	pfm_pmu_info_t pmu = {.size = sizeof(pmu)};
	struct pfm pfm;

	if (!load(&pfm))
		return xp_fail(error, XP_ERROR_TODO, "cannot look up the event '%s': %s. Install libpfm4.", name,
			       dlerror());

	int result = pfm.initialize();

	if (result == PFM_SUCCESS)
		result = pfm.get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &encoding);
	if (result != PFM_SUCCESS)
		return xp_fail(error, XP_ERROR_TODO,
			       "unknown event '%s' (%s). 'xenoprof list' shows this CPU's events.", name,
			       pfm.strerror(result));

	const bool core = !pfm.get_event_info(encoding.idx, PFM_OS_NONE, &event) &&
			  !pfm.get_pmu_info(event.pmu, &pmu) && pmu.type == PFM_PMU_TYPE_CORE;

	*code = encoding.codes[0];
	free(encoding.codes);
	return (core && encoding.count == 1) ||
	       xp_fail(error, XP_ERROR_TODO,
		       "the event '%s' needs more than a core counter, which is all that Xen drives; choose another",
		       name);
}

static void write_pmu_events(const struct pfm *pfm, const pfm_pmu_info_t *pmu, FILE *out)
{
	fprintf(out, "\nEvents of %s, from libpfm4:\n", pmu->desc);
	for (int index = pmu->first_event; index >= 0; index = pfm->get_event_next(index)) {
		pfm_event_info_t event = {.size = sizeof(event)};

		if (pfm->get_event_info(index, PFM_OS_NONE, &event))
			continue;
		fprintf(out, "  %s\n      %s\n", event.name, event.desc);
		for (int i = 0; i < event.nattrs; i++) {
			pfm_event_attr_info_t mask = {.size = sizeof(mask)};

			if (!pfm->get_event_attr_info(index, i, PFM_OS_NONE, &mask) && mask.type == PFM_ATTR_UMASK)
				fprintf(out, "      :%s (0x%02x) %s\n", mask.name, (unsigned int)mask.code, mask.desc);
		}
	}
}

void xp_pfm_write_events(FILE *out)
{
	struct pfm pfm;
	bool known = false;

	if (!load(&pfm)) {
		fprintf(out, "\nFor this CPU's own events, install libpfm4 (%s).\n", dlerror());
		return;
	}
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX && pfm.initialize() == PFM_SUCCESS; id++) {
		pfm_pmu_info_t pmu = {.size = sizeof(pmu)};

		if (!pfm.get_pmu_info((pfm_pmu_t)id, &pmu) && pmu.is_present && pmu.type == PFM_PMU_TYPE_CORE) {
			write_pmu_events(&pfm, &pmu, out);
			known = true;
		}
	}
	if (!known)
		fputs("\nlibpfm4 does not know this CPU, so other events need their raw codes.\n", out);
}
