/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof on x86: what an interrupt or NMI frame says of who was running.
 * No lock is taken here, and no memory is read but Xen's own.
 */

#include <xen/sched.h>

#include <asm/hardirq.h>
#include <asm/hvm/nestedhvm.h>
#include <asm/irq.h>
#include <asm/regs.h>

#include "guest.h"
#include "xen_stack.h"

#define FIRST_INTERRUPT 0x20
#define LAST_INTERRUPT  0xff
#define INT_SYSCALL     0x80
#define INT_HYPERCALL   0x82

/* Where SVM lets in the interrupt or NMI that made the guest exit. */
extern const char svm_stgi_label[];

static always_inline bool is_svm_vcpu(const struct vcpu *v)
{
    return is_hvm_vcpu(v) && uses_svm();
}

static bool svm_exited_for_interrupt(const struct vcpu *v)
{
    uint64_t exitcode = v->arch.hvm.svm.vmcb->exitcode;

    return exitcode == VMEXIT_INTR || exitcode == VMEXIT_NMI;
}

uint64_t xenoprof_guest_root(const struct vcpu *curr)
{
    if ( !is_hvm_vcpu(curr) )
        return pagetable_get_paddr(curr->arch.guest_table);

    /* Under SVM, Xen's copy is not yet up to date at svm_stgi_label. */
    if ( uses_svm() && paging_mode_hap(curr->domain) )
        return vmcb_get_cr3(curr->arch.hvm.svm.vmcb) & X86_CR3_ADDR_MASK;

    return curr->arch.hvm.guest_cr[3] & X86_CR3_ADDR_MASK;
}

/* VMX keeps its exit reason in the VMCS, which an NMI may not rely on. */
static bool entered_by_interrupt(const struct vcpu *curr,
                                 const struct cpu_user_regs *guest)
{
    unsigned int vector = guest->entry_vector;

    if ( is_hvm_vcpu(curr) )
        return uses_svm() && svm_exited_for_interrupt(curr);

    return vector == X86_EXC_NMI ||
           (vector >= FIRST_INTERRUPT && vector <= LAST_INTERRUPT &&
            vector != INT_SYSCALL && vector != INT_HYPERCALL);
}

/* An NMI can come while entry code, or a context switch, fills that frame. */
static struct xenoprof_place guest_place(const struct vcpu *curr,
                                         const struct cpu_user_regs *regs)
{
    const struct cpu_user_regs *guest = guest_cpu_user_regs();
    bool may_be_saving =
        regs->rsp == (unsigned long)guest && !(regs->rflags & X86_EFLAGS_IF);

    if ( !on_own_stack(regs->rsp) || regs->rsp > (unsigned long)guest ||
         this_cpu(curr_vcpu) != curr )
        return (struct xenoprof_place){ .sp = guest->rsp };

    return (struct xenoprof_place){
        .pc = guest->rip,
        .sp = guest->rsp,
        .fp = may_be_saving ? 0 : guest->rbp,
    };
}

static void capture_xen(const struct vcpu *curr,
                        const struct cpu_user_regs *regs,
                        struct xenoprof_capture *cap, unsigned int depth)
{
    const struct cpu_user_regs *guest = guest_cpu_user_regs();

    cap->mode = XENOPROF_MODE_XEN;
    cap->pc = regs->rip;
    cap->guest = guest_place(curr, regs);

    /* A timer tick is itself one level of interrupt; an NMI is none. */
    cap->for_others =
        local_irq_count(smp_processor_id()) > (xenoprof_timer_on ? 1u : 0u) ||
        entered_by_interrupt(curr, guest);

    if ( depth && !xenoprof_walk_xen_stack(
                      regs, cap, min(depth, XENOPROF_MAX_XEN_FRAMES + 0u)) )
        cap->flags |= XENOPROF_SAMPLE_XEN_CUT;
}

static void capture_guest(struct xenoprof_capture *cap, uint64_t pc,
                          uint64_t sp, bool kernel)
{
    cap->mode = kernel ? XENOPROF_MODE_KERNEL : XENOPROF_MODE_USER;
    cap->pc = pc;
    cap->guest.sp = sp;
}

void arch_xenoprof_capture(const struct cpu_user_regs *regs,
                           struct xenoprof_capture *cap, unsigned int depth)
{
    struct vcpu *curr = current;

    if ( is_svm_vcpu(curr) && regs->rip == (unsigned long)svm_stgi_label &&
         svm_exited_for_interrupt(curr) )
    {
        /* The guest frame still holds the rip of the last VM entry. */
        const struct vmcb_struct *vmcb = curr->arch.hvm.svm.vmcb;

        capture_guest(cap, vmcb->rip, vmcb->rsp, vmcb_get_cpl(vmcb) != 3);
    }
    else if ( !guest_mode(regs) )
        capture_xen(curr, regs, cap, depth);
    else if ( is_hvm_vcpu(curr) )
        /* VMX hands over the guest frame, whose cs means nothing. */
        capture_guest(cap, regs->rip, regs->rsp, hvm_get_cpl(curr) != 3);
    else
        /* A 64-bit PV kernel runs in ring 3, like its programs. */
        capture_guest(cap, regs->rip, regs->rsp, guest_kernel_mode(curr, regs));

    if ( is_idle_vcpu(curr) )
        return;

    if ( !is_hvm_vcpu(curr) || !nestedhvm_vcpu_in_guestmode(curr) )
        cap->root = xenoprof_guest_root(curr);
    else if ( cap->mode != XENOPROF_MODE_XEN )
    {
        /* The address is a nested guest's, and would get the wrong name. */
        cap->pc = 0;
        cap->flags |= XENOPROF_SAMPLE_NO_ADDRESS;
    }
}

/*
 * Under VMX a guest changes its root with no exit, and Xen learns of it only
 * some way into the next one.  An NMI before that point has seen the old root.
 */
uint64_t arch_xenoprof_settled_root(const struct xenoprof_capture *cap)
{
    struct vcpu *curr = current;
    bool may_be_old = cap->mode == XENOPROF_MODE_XEN && cap->root &&
                      is_hvm_vcpu(curr) && !uses_svm() &&
                      paging_mode_hap(curr->domain);

    if ( !may_be_old || nestedhvm_vcpu_in_guestmode(curr) )
        return cap->root;

    return xenoprof_guest_root(curr);
}

void arch_xenoprof_describe(const struct domain *d,
                            struct xenoprof_domain *info)
{
    const struct vcpu *v = d->vcpu[0];

    if ( !is_hvm_domain(d) )
    {
        info->type = XENOPROF_TYPE_PV;
        info->paging = XENOPROF_PAGING_DIRECT;
        info->syscall_entry = v->arch.pv.syscall_callback_eip;
        info->root = xenoprof_guest_root(v);
        return;
    }

    info->type = XENOPROF_TYPE_HVM;
    info->paging =
        paging_mode_hap(d) ? XENOPROF_PAGING_HAP : XENOPROF_PAGING_SHADOW;

    info->root = v->arch.hvm.guest_cr[3] & X86_CR3_ADDR_MASK;

    /* A nested guest swaps the VMCB; SVM updates it when the vCPU sleeps. */
    if ( !uses_svm() )
        info->syscall_entry = v->arch.hvm.vmx.lstar;
    else if ( !nestedhvm_enabled(d) )
        info->syscall_entry = v->arch.hvm.svm.vmcb->lstar;
}
