// SPDX-License-Identifier: GPL-2.0-only
#include "hardware.h"

#define WIDTH_MASK ((1UL << 48) - 1)
enum { USR = 1 << 16, OS = 1 << 17, INT = 1 << 20, EN = 1 << 22, FIRST_FIXED = 32 };

struct pmu pmus[NR_CPUS];
struct cpuinfo boot_cpu_data;
unsigned int nmi_watchdog, vpmu_mode, nmi_cpu;
uint8_t nmi_reason;
bool hardware_in_handler;
const char svm_stgi_label[1];

static nmi_callback_t *nmi_callback;
static uint8_t stacks[NR_CPUS][STACK_SIZE] __attribute__((aligned(STACK_SIZE)));

void hardware_choose(enum pmu_kind kind)
{
	boot_cpu_data =
		(struct cpuinfo){kind == INTEL ? X86_VENDOR_INTEL : X86_VENDOR_AMD, kind == INTEL	 ? 6
										    : kind == AMD_LEGACY ? 0x10
													 : 0x19};
	nmi_watchdog = vpmu_mode = 0;
	for (struct pmu *pmu = pmus; pmu < pmus + NR_CPUS; pmu++) {
		*pmu = (struct pmu){.kind = kind,
				    .version = 4,
				    .nr_general = kind == AMD_CORE || kind == AMD_V2 ? 6 : 4,
				    .nr_fixed = kind == INTEL ? 3 : 0};
		pmu->registers.lvtpc = APIC_LVT_MASKED | 0xf7;
		for (unsigned int i = 0; i < pmu->nr_general; i++)
			pmu->registers.select[i] = pmu->registers.counter[i] = 0x1100 + i;
	}
}

void model_arch_boot(void)
{
	ASSERT(!nmi_callback);
	nmi_reason = 0;
	hardware_in_handler = false;
	for (unsigned int cpu = 0; cpu < NR_CPUS; cpu++)
		*hardware_guest_frame(cpu) = (struct cpu_user_regs){0};
}

void model_arch_ipi(unsigned int cpu, void (*function)(void *), void *data)
{
	model_interrupt(cpu, IN_IRQ, function, data);
}

void model_arch_delay(s_time_t ns)
{
	hardware_count(model.cpu, pmus[model.cpu].kind == INTEL ? INTEL_CYCLES : AMD_CYCLES, 2 * (uint64_t)ns, 0);
	hardware_count(model.cpu, INSTRUCTIONS, (uint64_t)ns, 0);
	hardware_count(model.cpu, 0x0300, (uint64_t)ns, 0);
}

struct cpu_user_regs *hardware_guest_frame(unsigned int cpu)
{
	return (struct cpu_user_regs *)(stacks[cpu] + STACK_SIZE) - 1;
}

struct cpu_user_regs *guest_cpu_user_regs(void)
{
	return hardware_guest_frame(model.cpu);
}

unsigned int local_irq_count(unsigned int cpu)
{
	return hardware_in_handler + (model.cpus[cpu].context == IN_IRQ);
}

uint32_t model_cpuid(uint32_t leaf, unsigned int word)
{
	const struct pmu *pmu = &pmus[model.cpu];
	const uint32_t intel[] = {pmu->version | pmu->nr_general << 8 | 48 << 16 | 7 << 24, pmu->missing_events, 0,
				  pmu->nr_fixed | 48 << 5};

	switch (leaf) {
	case 0:
		return 0x20;
	case 0xa:
		return intel[word];
	case 0x1a:
		return pmu->core_kind;
	case 0x80000000:
		return pmu->kind == AMD_V2 ? 0x80000022 : 0x80000008;
	case 0x80000001:
		return pmu->kind == AMD_CORE || pmu->kind == AMD_V2 ? 1 << 23 : 0;
	default:
		ASSERT(leaf == 0x80000022 && pmu->kind == AMD_V2);
		return word ? pmu->nr_general : 1;
	}
}

static uint64_t present(const struct pmu *pmu)
{
	return ((1UL << pmu->nr_general) - 1) | ((1UL << pmu->nr_fixed) - 1) << FIRST_FIXED;
}

/* *writable is the bits that may be set. */
static uint64_t *find_register(struct pmu *pmu, uint32_t msr, uint64_t *writable)
{
	struct pmu_registers *r = &pmu->registers;
	const bool intel = pmu->kind == INTEL, core = pmu->kind == AMD_CORE || pmu->kind == AMD_V2;

	*writable = intel ? UINT32_MAX : 0x30fffffffffUL;
	if (pmu->kind == NO_PMU || pmu->faults)
		return NULL;
	for (uint32_t i = 0; i < pmu->nr_general; i++) {
		if (msr == (intel ? 0x186 + i : core ? 0xc0010200 + 2 * i : 0xc0010000 + i))
			return &r->select[i];
		if (msr == (intel ? 0xc1 + i : core ? 0xc0010201 + 2 * i : 0xc0010004 + i))
			return *writable = WIDTH_MASK, &r->counter[i];
	}
	if (intel && msr - 0x309 < pmu->nr_fixed)
		return *writable = WIDTH_MASK, &r->fixed[msr - 0x309];
	if (intel && msr == 0x38d)
		return *writable = (1UL << 4 * pmu->nr_fixed) - 1, &r->fixed_control;
	*writable = present(pmu);
	if (intel ? msr == 0x38f : pmu->kind == AMD_V2 && msr == 0xc0000301)
		return &r->global_control;
	if (intel ? msr == 0x390 : pmu->kind == AMD_V2 && msr == 0xc0000302)
		return &r->global_status;
	return NULL;
}

bool model_rdmsr(uint32_t msr, uint64_t *value)
{
	uint64_t writable;
	const uint64_t *found = find_register(&pmus[model.cpu], msr, &writable);

	if (msr == MSR_GS_BASE)
		found = &current->arch.gs_base;
	if (msr == MSR_SHADOW_GS_BASE)
		found = &current->arch.hvm.svm.vmcb->kerngsbase;
	model_interleave();
	*value = found ? *found : 0;
	return !found;
}

bool wrmsr_safe(uint32_t msr, uint64_t value)
{
	struct pmu *pmu = &pmus[model.cpu];
	uint64_t writable, *found = find_register(pmu, msr, &writable);

	ASSERT(model.cpus[model.cpu].irqs_off);
	if (!found || (value & ~writable))
		return true;
	if (found == &pmu->registers.global_status)
		value = *found & ~value;
	else if (pmu->kind == INTEL && msr < 0x186)
		value = (uint64_t)(int32_t)value & WIDTH_MASK;
	*found = value;
	pmu->nr_writes++;
	model_interleave();
	return false;
}

uint32_t apic_read(unsigned int reg)
{
	ASSERT(reg == APIC_LVTPC);
	return (uint32_t)pmus[model.cpu].registers.lvtpc;
}

void apic_write(unsigned int reg, uint32_t value)
{
	ASSERT(reg == APIC_LVTPC && ((value & APIC_DM_NMI) || (value & APIC_VECTOR_MASK) >= 16));
	pmus[model.cpu].registers.lvtpc = value;
}

uint8_t inb(unsigned int port)
{
	ASSERT(port == 0x61);
	return nmi_reason;
}

static void advance(struct pmu *pmu, unsigned int slot, uint64_t *counter, uint64_t count, bool interrupts)
{
	struct pmu_registers *r = &pmu->registers;
	const bool global = pmu->kind >= AMD_V2;

	if (pmu->dead || (global && !(r->global_control >> slot & 1)))
		return;
	*counter += count;
	if (*counter <= WIDTH_MASK)
		return;
	*counter &= WIDTH_MASK;
	r->global_status |= (uint64_t)global << slot;
	if (!interrupts || r->lvtpc != APIC_DM_NMI)
		return;
	pmu->nmi_pending = true;
	r->lvtpc |= pmu->kind == INTEL ? APIC_LVT_MASKED : 0;
}

void hardware_count(unsigned int cpu, uint64_t code, uint64_t count, unsigned int ring)
{
	static const uint64_t fixed_events[] = {INSTRUCTIONS, INTEL_CYCLES, 0x0300};
	struct pmu *pmu = &pmus[cpu];
	struct pmu_registers *r = &pmu->registers;

	for (unsigned int i = 0; i < pmu->nr_general; i++)
		if ((r->select[i] & 0xf0000ffffUL) == code && (r->select[i] & EN) && (r->select[i] & (ring ? USR : OS)))
			advance(pmu, i, &r->counter[i], count, r->select[i] & INT);
	for (unsigned int i = 0; i < pmu->nr_fixed && i < ARRAY_SIZE(fixed_events); i++)
		if (fixed_events[i] == code && (r->fixed_control >> 4 * i & (ring ? 2 : 1)))
			advance(pmu, FIRST_FIXED + i, &r->fixed[i], count, r->fixed_control >> 4 * i & 8);
}

nmi_callback_t *set_nmi_callback(nmi_callback_t *callback)
{
	return xchg(&nmi_callback, callback);
}

struct nmi {
	const struct cpu_user_regs *regs;
	bool claimed;
};

static void take_nmi(void *data)
{
	struct nmi *nmi = data;

	nmi->claimed = nmi_callback && nmi_callback(nmi->regs, (int)model.cpu);
}

bool hardware_nmi(unsigned int cpu, const struct cpu_user_regs *regs)
{
	struct nmi nmi = {regs, false};

	pmus[cpu].nmi_pending = false;
	model_interrupt(cpu, IN_NMI, take_nmi, &nmi);
	return nmi.claimed;
}
