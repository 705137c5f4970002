/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * xenoprof as a live patch: hypercall 31.
 *
 * Xen's dispatchers have no table to add to, and may lack the old xenoprof's
 * entry.  So each is detoured, and gets back every call that is not ours.
 */

#include <xen/multicall.h>
#include <xen/sched.h>
#include <xen/trace.h>

#include <asm/apic.h>
#include <asm/hvm/emulate.h>
#include <asm/hvm/support.h>

#include "livepatch.h"

#define OURS __HYPERVISOR_xenoprof_op

/* Of both syscall and int $0x82. */
#define PV_CALL_SIZE 2

/* What hvm_guest_x86_mode() returns. */
#define MODE_32BIT 4
#define MODE_64BIT 8

static long call_xenoprof(int cmd, unsigned long arg)
{
    return xenoprof_hypercall(cmd, guest_handle_from_ptr(_p(arg), void));
}

/* A continuation needs to know which registers hold the arguments. */
static void set_compat(struct vcpu *curr, bool compat)
{
#ifdef CONFIG_COMPAT
    curr->hcall_compat = compat;
#endif
}

/* Return whether the guest is to make the call again. */
static bool serve_registers(struct cpu_user_regs *regs, bool compat)
{
    struct vcpu *curr = current;

    curr->hcall_preempted = false;
    set_compat(curr, compat);
    if ( compat )
        regs->rax = (uint32_t)call_xenoprof(regs->ebx, regs->ecx);
    else
        regs->rax = call_xenoprof(regs->edi, regs->rsi);
    set_compat(curr, false);

    return curr->hcall_preempted;
}

static void serve_pv(struct cpu_user_regs *regs, bool compat)
{
    if ( unlikely(tb_init_done) )
    {
        /* Xen traces the arguments of a few other calls alone. */
        const unsigned long args[5] = {};

        __trace_hypercall(TRC_PV_HYPERCALL_V2, OURS, args);
    }

    if ( serve_registers(regs, compat) )
        regs->rip -= PV_CALL_SIZE;

    if ( unlikely(tb_init_done) )
        xenoprof_trace_return();
}

/* Unless Xen is tracing, this is a jump, and leaves no frame of ours. */
static always_inline void pass_pv(void (*original)(struct cpu_user_regs *),
                                  struct cpu_user_regs *regs)
{
    if ( likely(!tb_init_done) )
    {
        original(regs);
        return;
    }

    original(regs);
    xenoprof_trace_return();
}

static bool is_our_entry(const struct mc_state *state, bool compat)
{
    const struct compat_multicall_entry *narrow = &state->compat_call;
    const struct multicall_entry *wide = &state->call;

    return (compat ? narrow->op : wide->op) == OURS;
}

static enum mc_disposition serve_entry(struct mc_state *state, bool compat)
{
    struct compat_multicall_entry *narrow = &state->compat_call;
    struct multicall_entry *wide = &state->call;

    if ( compat )
        narrow->result = call_xenoprof(narrow->args[0], narrow->args[1]);
    else
        wide->result = call_xenoprof(wide->args[0], wide->args[1]);

    return mc_continue;
}

static void detour_pv_hypercall(struct cpu_user_regs *regs)
{
    if ( likely(regs->rax != OURS) )
        pass_pv(original_pv_hypercall, regs);
    else
        serve_pv(regs, false);
}
DETOUR(pv_hypercall);

#ifdef CONFIG_PV32
static void detour_do_entry_int82(struct cpu_user_regs *regs)
{
    if ( likely(regs->eax != OURS) )
    {
        pass_pv(original_do_entry_int82, regs);
        return;
    }

    /* As Xen does: a device that a guest owns can raise this vector. */
    if ( unlikely(untrusted_msi) )
        check_for_unexpected_msi((uint8_t)regs->entry_vector);
    serve_pv(regs, true);
}
DETOUR(do_entry_int82);
#endif

static enum mc_disposition detour_pv_do_multicall_call(struct mc_state *state)
{
    bool compat = is_pv_32bit_vcpu(current);

    if ( likely(!is_our_entry(state, compat)) )
        return original_pv_do_multicall_call(state);

    return serve_entry(state, compat);
}
DETOUR(pv_do_multicall_call);

static int detour_hvm_hypercall(struct cpu_user_regs *regs)
{
    struct vcpu *curr = current;
    unsigned int token;
    bool again;
    int mode;

    if ( likely(regs->eax != OURS) )
        return original_hvm_hypercall(regs);

    /* Xen refuses all but a kernel, and knows no call with high bits set. */
    mode = hvm_guest_x86_mode(curr);
    if ( (mode != MODE_32BIT && mode != MODE_64BIT) || hvm_get_cpl(curr) ||
         (mode == MODE_64BIT && regs->rax != OURS) )
        return original_hvm_hypercall(regs);

    /* That cache is only for the emulation of instructions. */
    token = hvmemul_cache_disable(curr);
    again = serve_registers(regs, mode != MODE_64BIT);
    hvmemul_cache_restore(curr, token);

    return again ? HVM_HCALL_preempted : HVM_HCALL_completed;
}
DETOUR(hvm_hypercall);

static enum mc_disposition detour_hvm_do_multicall_call(struct mc_state *state)
{
    bool compat = hvm_guest_x86_mode(current) != MODE_64BIT;

    if ( likely(!is_our_entry(state, compat)) )
        return original_hvm_do_multicall_call(state);

    return serve_entry(state, compat);
}
DETOUR(hvm_do_multicall_call);
