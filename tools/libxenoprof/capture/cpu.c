// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out which CPU this is. */
#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <unistd.h>

#include "capture/cpu.h"

#ifdef __x86_64__
#define LEAF_VENDOR 0U
#define LEAF_SIGNATURE 1U
#define LEAF_EXTENDED 0x80000000U
#define LEAF_BRAND 0x80000002U
#define NR_BRAND_LEAVES 3U

/* What the CPUID instruction gives for one leaf. */
struct cpuid_leaf {
	unsigned int eax, ebx, ecx, edx;
};

static struct cpuid_leaf read_leaf(unsigned int number)
{
	struct cpuid_leaf leaf;

	__cpuid(number, leaf.eax, leaf.ebx, leaf.ecx, leaf.edx);
	return leaf;
}

/* The brand string, less the spaces that pad it at either end. */
static void read_model(struct xp_cpu *cpu)
{
	char brand[NR_BRAND_LEAVES * sizeof(struct cpuid_leaf) + 1] = "";

	if (read_leaf(LEAF_EXTENDED).eax < LEAF_BRAND + NR_BRAND_LEAVES - 1)
		return;
	for (unsigned int i = 0; i < NR_BRAND_LEAVES; i++) {
		const struct cpuid_leaf leaf = read_leaf(LEAF_BRAND + i);

		memcpy(brand + i * sizeof(leaf), &leaf, sizeof(leaf));
	}
	for (size_t length = strlen(brand); length && brand[length - 1] == ' '; length--)
		brand[length - 1] = 0;
	snprintf(cpu->model, sizeof(cpu->model), "%s", brand + strspn(brand, " "));
}

static struct xp_cpu identify_by_cpuid(void)
{
	const struct cpuid_leaf leaf = read_leaf(LEAF_VENDOR);
	const unsigned int vendor[] = {leaf.ebx, leaf.edx, leaf.ecx};
	const unsigned int signature = read_leaf(LEAF_SIGNATURE).eax;
	const unsigned int base_family = signature >> 8 & 0xf;
	const unsigned int extended_family = signature >> 20 & 0xff;
	struct xp_cpu cpu = {.family = base_family + extended_family};

	memcpy(cpu.vendor, vendor, sizeof(vendor));
	read_model(&cpu);
	return cpu;
}
#else
static struct xp_cpu identify_by_cpuid(void)
{
	return (struct xp_cpu){0};
}
#endif

static const char *itanium_model(unsigned int family)
{
	switch (family) {
	case XENOPROF_FAMILY_ITANIUM:
		return "Itanium";
	case XENOPROF_FAMILY_ITANIUM2:
		return "Itanium 2";
	case XENOPROF_FAMILY_MONTECITO:
		return "Itanium 2 (Montecito)";
	default:
		return "IA64";
	}
}

struct xp_cpu xp_cpu_of(const struct xenoprof_info *info)
{
	if (info->machine != XENOPROF_MACHINE_IA64)
		return identify_by_cpuid();

	struct xp_cpu cpu = {.vendor = "GenuineIntel", .family = info->cpu_family, .is_ia64 = true};

	snprintf(cpu.model, sizeof(cpu.model), "%s", itanium_model(cpu.family));
	return cpu;
}

struct xp_cpu xp_this_cpu(void)
{
#ifdef __ia64__
	return xp_cpu_of(&(struct xenoprof_info){.machine = XENOPROF_MACHINE_IA64});
#else
	return identify_by_cpuid();
#endif
}

const struct xp_arch *xp_cpu_arch(const struct xp_cpu *cpu)
{
	return cpu->is_ia64 ? &xp_arch_ia64 : &xp_arch_x86_64;
}

uint64_t xp_cpu_khz(void)
{
	struct xp_buffer text = {0};

	/* A limit of 1 ends it after the first read, which has the first CPU. */
	xp_put_path(&text, "/proc/cpuinfo", 1);

	const char *line = strstr(xp_buffer_text(&text), "cpu MHz");
	const char *colon = line ? strchr(line, ':') : NULL;
	const uint64_t mhz = colon ? strtoull(colon + 1, NULL, 10) : 0;

	xp_buffer_free(&text);
	return mhz * 1000;
}

size_t xp_nr_cpus(void)
{
	const long count = sysconf(_SC_NPROCESSORS_CONF);

	return count > 0 ? (size_t)count : 1;
}
