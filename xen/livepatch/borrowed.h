/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof as a live patch: what it uses of Xen's with no header's word for it.
 *
 * The build compiles this behind each file that is named here, and refuses
 * unless xen_NAME and original_NAME have the type that NAME has there.
 */
#ifndef __XENOPROF_LIVEPATCH_BORROWED_H__
#define __XENOPROF_LIVEPATCH_BORROWED_H__

#include <xen/multicall.h>
#include <xen/notifier.h>
#include <xen/sched.h>
#include <xen/softirq.h>
#include <xen/xenoprof_tree.h>

#include <asm/nmi.h>

/* It is that static of Xen's. */
#define XEN_STATIC(file, name) asm("\"" file "#" #name "\"")
/* It carries on with that function, after a detour.  The build writes it. */
#define XEN_ORIGINAL(file, name)

#ifdef XENOPROF_TREE_VECTORS_WITHOUT_REGS
typedef void vector_handler_t(void);
#else
typedef void vector_handler_t(struct cpu_user_regs *regs);
#endif

extern vector_handler_t *
    xen_direct_apic_vector[] XEN_STATIC("arch/x86/irq.c", direct_apic_vector);
extern softirq_handler xen_softirq_handlers[] XEN_STATIC("common/softirq.c",
                                                         softirq_handlers);
extern struct notifier_head xen_cpu_chain XEN_STATIC("common/cpu.c", cpu_chain);
extern unsigned int xen_opt_vpmu_enabled XEN_STATIC("arch/x86/cpu/vpmu.c",
                                                    opt_vpmu_enabled);
/* The patcher borrows the NMI callback, and puts this back afterwards. */
extern nmi_callback_t *xen_saved_nmi_callback XEN_STATIC("arch/x86/livepatch.c",
                                                         saved_nmi_callback);

int original_domain_teardown(struct domain *d)
    XEN_ORIGINAL("common/domain.c", domain_teardown);
int original_domain_shutdown(struct domain *d, uint8_t reason)
    XEN_ORIGINAL("common/domain.c", domain_shutdown);
int original_arch_domain_soft_reset(struct domain *d)
    XEN_ORIGINAL("arch/x86/domain.c", arch_domain_soft_reset);

int original_stop_machine_run(int (*fn)(void *), void *data, unsigned int cpu)
    XEN_ORIGINAL("common/stop_machine.c", stop_machine_run);

void original_pv_hypercall(struct cpu_user_regs *regs)
    XEN_ORIGINAL("arch/x86/pv/hypercall.c", pv_hypercall);
void original_do_entry_int82(struct cpu_user_regs *regs)
    XEN_ORIGINAL("arch/x86/pv/hypercall.c", do_entry_int82);
enum mc_disposition original_pv_do_multicall_call(struct mc_state *state)
    XEN_ORIGINAL("arch/x86/pv/hypercall.c", pv_do_multicall_call);
int original_hvm_hypercall(struct cpu_user_regs *regs)
    XEN_ORIGINAL("arch/x86/hvm/hypercall.c", hvm_hypercall);
enum mc_disposition original_hvm_do_multicall_call(struct mc_state *state)
    XEN_ORIGINAL("arch/x86/hvm/hypercall.c", hvm_do_multicall_call);

#endif /* __XENOPROF_LIVEPATCH_BORROWED_H__ */
