// SPDX-License-Identifier: GPL-2.0-only
/* The bit positions here are written out, so that a wrong one in the back end's headers shows. */
#include "hardware.h"

#include "../../../xen/arch/ia64/oprofile/pmu.h"

#define BIT(number) (1UL << (number))

static const struct kind {
	unsigned int family, last_counter, width;
	uint64_t writable;
} kinds[] =
	{
		[ITANIUM] = {0x07, 7, 32, 0x37f7f7f},
		[ITANIUM2] = {0x1f, 7, 47, 0xfffff7f},
		[MONTECITO] = {0x20, 15, 47, 0x7c7fff7f | BIT(25)},
},
  *kind;

struct itanium_cpu itaniums[NR_CPUS];
static struct cpu_user_regs *interrupted[NR_CPUS];

void hardware_choose(enum itanium model_kind)
{
	kind = &kinds[model_kind];
	for (struct itanium_cpu *cpu = itaniums; cpu < itaniums + NR_CPUS; cpu++) {
		*cpu = (struct itanium_cpu){.registers = {.dcr = 0x7f00, .pmv = BIT(16)}};
		for (unsigned int i = 4; i <= kind->last_counter; i++) {
			cpu->registers.pmc[i] = i << 8 | (model_kind == MONTECITO ? BIT(25) : 0);
			cpu->registers.pmd[i] = 1000 + i;
		}
	}
}

void model_arch_boot(void)
{
	ASSERT(kind);
}

static struct itanium_cpu *reading(void)
{
	ASSERT(model.cpus[model.cpu].irqs_off);
	return &itaniums[model.cpu];
}

static struct itanium_cpu *writing(void)
{
	reading()->nr_writes++;
	return reading();
}

static bool counts_at(unsigned long index)
{
	return index >= 4 && index <= kind->last_counter;
}

static uint64_t limit(void)
{
	return BIT(kind->width);
}

uint64_t xenoprof_read_pmc(unsigned long index)
{
	ASSERT(!index || counts_at(index));
	return reading()->registers.pmc[index];
}

void xenoprof_write_pmc(unsigned long index, uint64_t value)
{
	if (index)
		ASSERT(counts_at(index) && !(value & ~kind->writable) &&
		       (kind != &kinds[MONTECITO] || (value >> 24 & 3) == 2));
	else
		ASSERT(!(value & 0xe) && value < BIT(kind->last_counter + 1));
	writing()->registers.pmc[index] = value;
}

/* The bits above the counter read as copies of its top one. */
uint64_t xenoprof_read_pmd(unsigned long index)
{
	ASSERT(counts_at(index));
	return (reading()->registers.pmd[index] ^ limit() / 2) - limit() / 2;
}

void xenoprof_write_pmd(unsigned long index, uint64_t value)
{
	ASSERT(counts_at(index) && value < limit());
	writing()->registers.pmd[index] = value;
}

uint64_t xenoprof_read_cpuid(unsigned long index)
{
	ASSERT(index == 3);
	return 0x0100000104 | (uint64_t)kind->family << 24;
}

uint64_t xenoprof_read_dcr(void)
{
	return reading()->registers.dcr;
}

void xenoprof_write_dcr(uint64_t value)
{
	writing()->registers.dcr = value;
}

uint64_t xenoprof_read_pmv(void)
{
	return reading()->registers.pmv;
}

void xenoprof_write_pmv(uint64_t value)
{
	writing()->registers.pmv = value;
}

uint64_t xenoprof_read_psr(void)
{
	return reading()->psr;
}

void xenoprof_set_psr_pp(void)
{
	writing()->psr |= BIT(21);
}

void xenoprof_clear_psr_pp(void)
{
	writing()->psr &= ~BIT(21);
}

struct cpu_user_regs *get_irq_regs(void)
{
	return interrupted[model.cpu];
}

/* An interruption takes psr.pp from dcr.pp, and its return takes the whole psr from the frame. */
static void take_interruption(unsigned int cpu, struct cpu_user_regs *frame, void (*handler)(void *), void *data)
{
	const uint64_t psr = itaniums[cpu].psr;

	interrupted[cpu] = frame;
	itaniums[cpu].psr = itaniums[cpu].registers.dcr & 1 ? BIT(21) : 0;
	model_interrupt(cpu, IN_IRQ, handler, data);
	itaniums[cpu].psr = psr;
	interrupted[cpu] = NULL;
}

void model_arch_ipi(unsigned int cpu, void (*function)(void *), void *data)
{
	struct cpu_user_regs frame = {.cr_ipsr = itaniums[cpu].psr};

	if (cpu == model.cpu) {
		model_interrupt(cpu, IN_IRQ, function, data);
		return;
	}
	take_interruption(cpu, &frame, function, data);
	itaniums[cpu].psr = frame.cr_ipsr;
}

/* How many cycles make one event on this counter, or 0 if it stands still. */
static unsigned int cycles_per_event(const struct itanium_cpu *cpu, unsigned int counter, uint64_t psr)
{
	const uint64_t *pmc = cpu->registers.pmc, event = pmc[counter] >> 8 & 0xff;

	if (cpu->dead || (pmc[0] & 1) || (kind == &kinds[ITANIUM2] && !(pmc[4] & BIT(23))) ||
	    !(pmc[counter] & BIT(psr >> 32 & 3)) || !(psr & (pmc[counter] & BIT(6) ? BIT(21) : BIT(2))))
		return 0;
	return event == CPU_CYCLES ? 1 : event == INST_RETIRED ? 2 : 0;
}

/* Up to the first overflow. Returns the cycles that have passed. */
static uint64_t count(struct itanium_cpu *cpu, uint64_t psr, uint64_t cycles)
{
	struct itanium_registers *r = &cpu->registers;
	uint64_t status = 0;

	for (unsigned int i = 4; counts_at(i); i++)
		if (cycles_per_event(cpu, i, psr))
			cycles = min(cycles, (limit() - r->pmd[i]) * cycles_per_event(cpu, i, psr));
	for (unsigned int i = 4; counts_at(i); i++) {
		const unsigned int cost = cycles_per_event(cpu, i, psr);

		r->pmd[i] += cost ? cycles / cost : 0;
		if (r->pmd[i] >= limit())
			status |= BIT(i) | !!(r->pmc[i] & BIT(5));
		r->pmd[i] %= limit();
	}
	r->pmc[0] |= status;
	return cycles;
}

void model_arch_delay(s_time_t ns)
{
	count(&itaniums[model.cpu], itaniums[model.cpu].psr, (uint64_t)ns);
}

static void overflow_vector(void *frame)
{
	xenoprof_pmu_interrupt(frame);
}

static void leave_xen(void *frame)
{
	xenoprof_pmu_resume_guest(frame);
}

/* A guest's psr.pp starts clear on each run, as if it tried to hide. */
static struct cpu_user_regs enter(unsigned int cpu, struct place place)
{
	const bool vti = place.vcpu && is_hvm_vcpu(place.vcpu);
	const uint64_t level = place.mode == XENOPROF_MODE_USER		    ? 3
			       : place.mode == XENOPROF_MODE_KERNEL && !vti ? 2
									    : 0;
	struct cpu_user_regs frame = {level << 32 | (uint64_t)place.slot << 41, place.bundle};

	model_schedule(cpu, place.vcpu);
	if (place.mode == XENOPROF_MODE_XEN) {
		frame.cr_ipsr |= place.vcpu ? (itaniums[cpu].registers.dcr & 1) << 21 : itaniums[cpu].psr;
	} else {
		frame.cr_ipsr |= vti ? BIT(46) : 0;
		model_interrupt(cpu, IN_IRQ, leave_xen, &frame);
	}
	return frame;
}

void hardware_run(unsigned int cpu, struct place place, uint64_t cycles)
{
	const struct itanium_registers *r = &itaniums[cpu].registers;
	struct cpu_user_regs frame = enter(cpu, place);

	while (cycles) {
		const bool was_frozen = r->pmc[0] & 1;
		const uint64_t done = count(&itaniums[cpu], frame.cr_ipsr, min(cycles, (uint64_t)XENOPROF_WINDOW));

		cycles -= done;
		model.now += (s_time_t)done;
		if (!was_frozen && (r->pmc[0] & 1) && r->pmv == 0xee)
			take_interruption(cpu, &frame, overflow_vector, &frame);
		model_timer_interrupt(cpu, &frame);
		model_softirqs(cpu, false);
	}
}
