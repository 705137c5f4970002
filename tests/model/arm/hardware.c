// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "hardware.h"

enum { NO_EL1 = 31, NO_EL0 = 30, AT_EL2 = 27, NR_IRQS = 64 };

struct core cores[NR_CPUS];
unsigned int running_cpu, nr_cpu_ids = NR_CPUS;
struct cpuinfo_arm cpu_data[NR_CPUS];
struct dt_device_node dt_host[NR_NODES];
static s_time_t now;

void model_panic(const char *condition, const char *file, int line)
{
	fprintf(stderr, "%s:%d: %s\n", file, line, condition);
	abort();
}

unsigned int smp_processor_id(void)
{
	return running_cpu;
}

s_time_t NOW(void)
{
	return now;
}

void udelay(unsigned int microseconds)
{
	now += MICROSECS(microseconds);
	hardware_count(CYCLES, 2, 1000 * microseconds);
}

static uint32_t counters_below(unsigned int limit)
{
	return ((1U << limit) - 1) | 1U << CYCLE_COUNTER;
}

static uint64_t *place_of(enum system_register name)
{
	struct registers *registers = &cores[running_cpu].registers;
	const uint64_t selected = registers->plain[PMSELR_EL0];

	ASSERT(name != PMXEVCNTR_EL0 || selected < cores[running_cpu].nr_counters);
	switch (name) {
	case PMCCNTR_EL0:
		return &registers->counts[CYCLE_COUNTER];
	case PMXEVCNTR_EL0:
		return &registers->counts[selected];
	case PMXEVTYPER_EL0:
		return &registers->types[selected];
	case PMCNTENCLR_EL0:
	case PMINTENCLR_EL1:
	case PMOVSCLR_EL0:
		return &registers->plain[name + 1];
	default:
		return &registers->plain[name];
	}
}

uint64_t READ_SYSREG(enum system_register name)
{
	return *place_of(name) | (name == PMCR_EL0 ? cores[running_cpu].nr_counters << 11 : 0);
}

void WRITE_SYSREG(uint64_t value, enum system_register name)
{
	uint64_t *place = place_of(name);

	if (name == PMCNTENSET_EL0 || name == PMINTENSET_EL1 || name == PMOVSSET_EL0)
		*place |= value & counters_below(cores[running_cpu].nr_counters);
	else if (name == PMCNTENCLR_EL0 || name == PMINTENCLR_EL1 || name == PMOVSCLR_EL0)
		*place &= ~value;
	else
		*place = name == PMCR_EL0 ? value & 0xff : value;
}

uint32_t hardware_guest_counters(void)
{
	return counters_below(READ_SYSREG(MDCR_EL2) & MDCR_HPMN);
}

/* Each range of counters has its own switch, which also gates its interrupts. */
static uint32_t switched_on(void)
{
	const uint32_t guests = hardware_guest_counters();

	return (READ_SYSREG(PMCR_EL0) & PMCR_E ? guests : 0) | (READ_SYSREG(MDCR_EL2) & MDCR_HPME ? ~guests : 0);
}

bool hardware_line_is_raised(void)
{
	return READ_SYSREG(PMOVSSET_EL0) & READ_SYSREG(PMINTENSET_EL1) & switched_on();
}

static bool passes(uint64_t type, unsigned int level)
{
	return level == 2 ? type >> AT_EL2 & 1 : !(type >> (level ? NO_EL1 : NO_EL0) & 1);
}

void hardware_count(unsigned int event, unsigned int level, uint32_t count)
{
	struct registers *registers = &cores[running_cpu].registers;
	const struct irq_desc *desc = irq_to_desc(cores[running_cpu].irq);
	const uint32_t counting = READ_SYSREG(PMCNTENSET_EL0) & switched_on();

	for (unsigned int i = 0; i < 32; i++) {
		const uint64_t type = registers->types[i], before = registers->counts[i];
		const bool is_long = i == CYCLE_COUNTER && READ_SYSREG(PMCR_EL0) & PMCR_LC;

		if (!(counting >> i & 1) || (i == CYCLE_COUNTER ? CYCLES : type & 0xffff) != event ||
		    !passes(type, level))
			continue;
		registers->counts[i] = is_long ? before + count : (uint32_t)(before + count);
		if (registers->counts[i] < before)
			WRITE_SYSREG(1U << i, PMOVSSET_EL0);
	}
	if (hardware_line_is_raised() && desc->is_enabled && desc->target == running_cpu)
		desc->action->handler(0, NULL, NULL);
}

/* Interrupts */

static void enable(struct irq_desc *desc)
{
	ASSERT(spin_is_locked(&desc->lock));
	desc->is_enabled = true;
}

static void disable(struct irq_desc *desc)
{
	ASSERT(spin_is_locked(&desc->lock));
	desc->is_enabled = false;
}

void spin_lock(spinlock_t *lock)
{
	ASSERT(!lock->holder);
	lock->holder = running_cpu + 1;
}

void spin_unlock(spinlock_t *lock)
{
	lock->holder = 0;
}

struct irq_desc *irq_to_desc(unsigned int irq)
{
	static struct irq_desc descs[NR_CPUS][NR_IRQS];

	return &descs[irq < NR_LOCAL_IRQS ? running_cpu : 0][irq];
}

int setup_irq(unsigned int irq, unsigned int flags, struct irqaction *action)
{
	static const struct irq_controller gic = {enable, disable};
	struct irq_desc *desc = irq_to_desc(irq);

	if (desc->action)
		return -EINVAL;
	*desc = (struct irq_desc){.handler = &gic, .action = action, .is_enabled = true, .target = running_cpu};
	return 0;
}

/* The device tree */

const void *dt_get_property(const struct dt_device_node *node, const char *name, uint32_t *size)
{
	if (!strcmp(name, "interrupt-affinity"))
		return node->cpus[0] ? node->cpus : NULL;
	if (!strcmp(name, "reg")) {
		*size = sizeof(node->reg);
		return &node->reg;
	}
	*size = sizeof(node->compatible);
	return node->compatible;
}

unsigned int dt_number_of_irq(const struct dt_device_node *node)
{
	unsigned int count = 0;

	while (count < NR_CPUS && node->irqs[count])
		count++;
	return count;
}

int dt_device_get_raw_irq(const struct dt_device_node *node, unsigned int index, struct dt_raw_irq *raw)
{
	*raw = (struct dt_raw_irq){.size = 4, .specifier[3] = node->partition};
	return 0;
}
