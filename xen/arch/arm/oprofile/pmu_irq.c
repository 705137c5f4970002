/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on Arm: each CPU's interrupt for overflows, from the device tree.
 *
 * A node is for the cores of one kind.  It has one PPI for all of them, or an
 * SPI for each: see Linux's devicetree/bindings/arm/pmu.yaml.
 */

#include <xen/device_tree.h>
#include <xen/smp.h>

#include <asm/processor.h>

#include "pmu.h"

/* The cell of a GICv3's interrupt that may name a set of CPUs. */
#define PARTITION_CELL 3

/* Set at boot.  0 is an SGI, and stands for none. */
static unsigned int irqs[NR_CPUS];

/* Once set up, each stays: release_irq() could wait for the code it stopped. */
static struct irqaction actions[NR_CPUS];

/* Interconnects and caches have nodes that end in "-pmu" too. */
static bool is_core_pmu(const char *compatible)
{
    static const char *const cores[] = {
        "arm,armv8-",        "arm,cortex-",    "arm,neoverse-",
        "arm,c1-",           "apm,potenza-",   "brcm,vulcan-",
        "cavium,thunder-",   "nvidia,carmel-", "nvidia,denver-",
        "samsung,mongoose-",
    };
    unsigned int i;

    for ( i = 0; i < ARRAY_SIZE(cores); i++ )
        if ( !strncmp(compatible, cores[i], strlen(cores[i])) )
            return strstr(compatible, "-pmu");

    return false;
}

static bool is_pmu_node(const struct dt_device_node *node)
{
    uint32_t size = 0, at;
    const char *list = dt_get_property(node, "compatible", &size);

    for ( at = 0; at < size; at += strlen(list + at) + 1 )
        if ( is_core_pmu(list + at) )
            return dt_device_is_available(node);

    return false;
}

static void give_to_cpu(const struct dt_device_node *node, unsigned int irq)
{
    unsigned int cpu;
    uint32_t size = 0;
    const __be32 *reg = dt_get_property(node, "reg", &size);
    uint64_t id = 0;

    for ( ; size >= sizeof(*reg); size -= sizeof(*reg), reg++ )
        id = (id << 32) | be32_to_cpu(*reg);

    for ( cpu = 0; reg && cpu < nr_cpu_ids; cpu++ )
        if ( cpu_logical_map(cpu) == id )
            irqs[cpu] = irq;
}

static void take_ppi(const struct dt_device_node *node, unsigned int irq)
{
    const struct dt_device_node *partition = NULL, *cpu_node;
    struct dt_raw_irq raw;
    unsigned int i;

    if ( !dt_device_get_raw_irq(node, 0, &raw) && raw.size > PARTITION_CELL &&
         raw.specifier[PARTITION_CELL] )
        partition = dt_find_node_by_phandle(raw.specifier[PARTITION_CELL]);

    for ( i = 0; !partition && i < nr_cpu_ids; i++ )
        irqs[i] = irq;
    for ( i = 0;
          partition && (cpu_node = dt_parse_phandle(partition, "affinity", i));
          i++ )
        give_to_cpu(cpu_node, irq);
}

/* With no list of CPUs, the SPIs are in their order. */
static void take_spi(const struct dt_device_node *node, unsigned int index,
                     unsigned int irq)
{
    const struct dt_device_node *cpu_node =
        dt_parse_phandle(node, "interrupt-affinity", index);

    if ( cpu_node )
        give_to_cpu(cpu_node, irq);
    else if ( index < nr_cpu_ids &&
              !dt_get_property(node, "interrupt-affinity", NULL) )
        irqs[index] = irq;
}

static void take_node(struct dt_device_node *node)
{
    unsigned int i;

    /* Xen would give dom0 the SPIs of most such nodes, though no counters. */
    dt_device_set_used_by(node, DOMID_XEN);

    for ( i = 0; i < dt_number_of_irq(node); i++ )
    {
        int irq = platform_get_irq(node, i);

        if ( irq >= NR_LOCAL_IRQS )
            take_spi(node, i, irq);
        else if ( irq > 0 )
            take_ppi(node, irq);
    }
}

/* With ACPI there is no tree, and so only the timer. */
void xenoprof_pmu_find_irqs(void)
{
    struct dt_device_node *node;

    dt_for_each_device_node(dt_host, node) if ( is_pmu_node(node) )
        take_node(node);
}

bool xenoprof_pmu_has_irq(void)
{
    return irqs[smp_processor_id()];
}

#ifdef XENOPROF_TREE_HANDLERS_WITHOUT_REGS
static void handle_irq(int irq, void *unused)
#else
static void handle_irq(int irq, void *unused, struct cpu_user_regs *regs)
#endif
{
    unsigned long flags;

    /* An IPI has a higher priority, and may be the one that stops this CPU. */
    local_irq_save(flags);
    xenoprof_pmu_overflow(get_irq_regs());
    local_irq_restore(flags);
}

/* The set-up also routes an SPI to this CPU. */
bool xenoprof_pmu_open_irq(void)
{
    unsigned int cpu = smp_processor_id();
    struct irq_desc *desc = irq_to_desc(irqs[cpu]);

    if ( desc->action != &actions[cpu] )
    {
        actions[cpu] =
            (struct irqaction){ .handler = handle_irq, .name = "xenoprof" };

        return !setup_irq(irqs[cpu], 0, &actions[cpu]);
    }

    spin_lock(&desc->lock);
    desc->handler->enable(desc);
    spin_unlock(&desc->lock);

    return true;
}

void xenoprof_pmu_close_irq(void)
{
    struct irq_desc *desc = irq_to_desc(irqs[smp_processor_id()]);

    spin_lock(&desc->lock);
    desc->handler->disable(desc);
    spin_unlock(&desc->lock);
}
