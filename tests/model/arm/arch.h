/* SPDX-License-Identifier: GPL-2.0-only */
/* The Arm part of the stand-in for Xen's headers: what the counters and the page walk need. */
#ifndef MODEL_ARM_ARCH_H
#define MODEL_ARM_ARCH_H

struct cpu_user_regs {
	uint64_t cpsr, sp_el0, sp_el1;
};
enum { PSR_MODE_EL1h = 5, PSR_MODE_MASK = 0x1f, XEN_DOMCTL_CDF_vpmu = 1 << 7, DOMID_XEN = 0x7ff2 };

struct arch_vcpu {
	char nothing;
};
#define is_64bit_domain(d) true
#define get_irq_regs() NULL
#define local_irq_save(flags) ((flags) = 0)
#define local_irq_restore(flags) ((void)(flags))
#define hweight32(word) hweight64(word)
#define fls(word) (32 - __builtin_clz(word))
#define for_each_online_cpu(cpu) for ((cpu) = 0; (cpu) < nr_cpu_ids; (cpu)++)

enum system_register {
	ID_AA64DFR0_EL1,
	MDCR_EL2,
	PMCCNTR_EL0,
	PMCEID0_EL0,
	PMCEID1_EL0,
	PMCNTENCLR_EL0,
	PMCNTENSET_EL0,
	PMCR_EL0,
	PMINTENCLR_EL1,
	PMINTENSET_EL1,
	PMOVSCLR_EL0,
	PMOVSSET_EL0,
	PMSELR_EL0,
	PMXEVCNTR_EL0,
	PMXEVTYPER_EL0,
	MAIR_EL1,
	SCTLR_EL1,
	TCR_EL1,
	TTBR0_EL1,
	NR_SYSTEM_REGISTERS
};
uint64_t READ_SYSREG(enum system_register name);
void WRITE_SYSREG(uint64_t value, enum system_register name);
#define READ_SYSREG64 READ_SYSREG
#define WRITE_SYSREG64 WRITE_SYSREG
#define isb() ((void)0)

extern struct cpuinfo_arm {
	struct {
		uint64_t bits;
	} midr;
} cpu_data[NR_CPUS];
#define current_cpu_data cpu_data[smp_processor_id()]
/* A CPU's number in the device tree is not Xen's. */
#define cpu_logical_map(cpu) (0x100 * (uint64_t)(cpu))

/* Interrupts */
enum { NR_LOCAL_IRQS = 32 };
struct irqaction {
	void (*handler)(int irq, void *device, struct cpu_user_regs *regs);
	const char *name;
};
struct irq_desc {
	const struct irq_controller {
		void (*enable)(struct irq_desc *desc), (*disable)(struct irq_desc *desc);
	} *handler;
	struct irqaction *action;
	spinlock_t lock;
	bool is_enabled;
	unsigned int target;
};
struct irq_desc *irq_to_desc(unsigned int irq);
int setup_irq(unsigned int irq, unsigned int flags, struct irqaction *action);

/* The device tree. A phandle is an index of dt_host. */
typedef uint32_t __be32; /* NOLINT(bugprone-reserved-identifier) */
struct dt_device_node {
	char compatible[64];
	__be32 reg;
	unsigned int irqs[NR_CPUS], cpus[NR_CPUS], partition; /* each list ends at a 0 */
	bool is_disabled;
	domid_t used_by;
};
struct dt_raw_irq {
	uint32_t size, specifier[4];
};
enum { NR_NODES = 12 };
extern struct dt_device_node dt_host[NR_NODES];
#define dt_for_each_device_node(root, node) for ((node) = (root); (node) < (root) + NR_NODES; (node)++)
#define dt_device_is_available(node) (!(node)->is_disabled)
#define dt_device_set_used_by(node, domain) ((node)->used_by = (domain))
#define dt_find_node_by_phandle(phandle) (&dt_host[phandle])
#define dt_parse_phandle(node, name, index) \
	((index) < NR_CPUS && (node)->cpus[index] ? &dt_host[(node)->cpus[index]] : NULL)
#define be32_to_cpu(cell) (cell)
#define platform_get_irq(node, index) ((int)(node)->irqs[index])
const void *dt_get_property(const struct dt_device_node *node, const char *name, uint32_t *size);
unsigned int dt_number_of_irq(const struct dt_device_node *node);
int dt_device_get_raw_irq(const struct dt_device_node *node, unsigned int index, struct dt_raw_irq *raw);

#endif
