// SPDX-License-Identifier: GPL-2.0-or-later
/* Finds out which CPU this is. */
#ifdef __x86_64__
#include <cpuid.h>
#endif
#include <unistd.h>

#include "capture/cpu.h"
#include "recording/facts.h"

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

static struct xp_cpu identify(void)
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
#elif defined(__aarch64__)
#define MIDR_PATH "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1"

enum { MAKER_SHIFT = 24, MAKER_ARM = 0x41, PART_SHIFT = 4, PART_MASK = 0xfff };

/* Arm's own cores, by the part number in MIDR_EL1. */
static const struct {
	uint16_t part;
	const char *name;
} arm_cores[] = {
	{0xd03, "Cortex-A53"},	{0xd04, "Cortex-A35"},	{0xd05, "Cortex-A55"}, {0xd07, "Cortex-A57"},
	{0xd08, "Cortex-A72"},	{0xd09, "Cortex-A73"},	{0xd0a, "Cortex-A75"}, {0xd0b, "Cortex-A76"},
	{0xd0c, "Neoverse N1"}, {0xd40, "Neoverse V1"}, {0xd41, "Cortex-A78"}, {0xd42, "Cortex-A78AE"},
	{0xd49, "Neoverse N2"}, {0xd4f, "Neoverse V2"},
};

static struct xp_cpu identify(void)
{
	struct xp_cpu cpu = {.vendor = "ARM", .machine = XP_ARM64};
	struct xp_buffer text = {0};

	xp_put_path(&text, MIDR_PATH, XP_PAGE_SIZE);

	const uint32_t midr = (uint32_t)strtoull(xp_buffer_text(&text), NULL, 16);
	const unsigned int part = midr >> PART_SHIFT & PART_MASK;

	xp_buffer_free(&text);
	snprintf(cpu.model, sizeof(cpu.model), "arm64, maker 0x%02x, part 0x%03x", midr >> MAKER_SHIFT, part);
	for (size_t i = 0; i < XP_COUNT(arm_cores); i++)
		if (midr >> MAKER_SHIFT == MAKER_ARM && part == arm_cores[i].part)
			snprintf(cpu.model, sizeof(cpu.model), "Arm %s", arm_cores[i].name);
	return cpu;
}
#else
static struct xp_cpu identify(void)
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
		return identify();

	struct xp_cpu cpu = {.vendor = "GenuineIntel", .family = info->cpu_family, .machine = XP_IA64};

	snprintf(cpu.model, sizeof(cpu.model), "%s", itanium_model(cpu.family));
	return cpu;
}

struct xp_cpu xp_this_cpu(void)
{
#ifdef __ia64__
	return xp_cpu_of(&(struct xenoprof_info){.machine = XENOPROF_MACHINE_IA64});
#else
	return identify();
#endif
}

const struct xp_arch *xp_cpu_arch(const struct xp_cpu *cpu)
{
	static const struct xp_arch *const tables[] = {
		[XP_X86] = &xp_arch_x86_64, [XP_ARM64] = &xp_arch_arm64, [XP_IA64] = &xp_arch_ia64};

	return tables[cpu->machine];
}

unsigned int xp_cpu_host_flag(const struct xp_cpu *cpu)
{
	static const unsigned int flags[] = {[XP_X86] = 0, [XP_ARM64] = XP_HOST_ARM64, [XP_IA64] = XP_HOST_IA64};

	return flags[cpu->machine];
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
