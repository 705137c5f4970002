// SPDX-License-Identifier: GPL-2.0-or-later
/* Which CPU this is. */
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "capture/events.h"

static struct xp_cpu ask_cpuid(void)
{
	struct xp_cpu cpu = {0};
#ifdef __x86_64__
	unsigned int words[12], highest, signature;

	__cpuid(0, highest, words[0], words[2], words[1]);
	memcpy(cpu.vendor, words, 12);
	__cpuid(1, signature, words[0], words[1], words[2]);
	cpu.family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
	highest = __get_cpuid_max(0x80000000, NULL);
	if (highest >= 0x80000004) {
		char model[sizeof(words) + 1] = "";

		for (size_t i = 0; i < 3; i++)
			__cpuid(0x80000002 + i, words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
		memcpy(model, words, sizeof(words));
		for (char *end = strchr(model, 0); end > model && end[-1] == ' ';)
			*--end = 0;
		snprintf(cpu.model, sizeof(cpu.model), "%s", model + strspn(model, " "));
	}
#endif
	return cpu;
}

struct xp_cpu xp_cpu_of(const struct xenoprof_info *info)
{
	if (info->machine != XENOPROF_MACHINE_IA64)
		return ask_cpuid();

	struct xp_cpu cpu = {.vendor = "GenuineIntel", .family = info->cpu_family, .is_ia64 = true};

	snprintf(cpu.model, sizeof(cpu.model), "%s",
		 cpu.family == XENOPROF_FAMILY_ITANIUM	   ? "Itanium"
		 : cpu.family == XENOPROF_FAMILY_ITANIUM2  ? "Itanium 2"
		 : cpu.family == XENOPROF_FAMILY_MONTECITO ? "Itanium 2 (Montecito)"
							   : "IA64");
	return cpu;
}

struct xp_cpu xp_this_cpu(void)
{
#ifdef __ia64__
	return xp_cpu_of(&(struct xenoprof_info){.machine = XENOPROF_MACHINE_IA64});
#else
	return ask_cpuid();
#endif
}

uint64_t xp_cpu_khz(void)
{
	struct xp_buffer text = {0};

	xp_put_path(&text, "/proc/cpuinfo", 1);

	const char *line = strstr(xp_buffer_text(&text), "cpu MHz"), *colon = line ? strchr(line, ':') : NULL;
	const uint64_t khz = colon ? strtoull(colon + 1, NULL, 10) * 1000 : 0;

	xp_buffer_free(&text);
	return khz;
}
